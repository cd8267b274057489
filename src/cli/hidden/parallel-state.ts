// A hidden command: performs one `parallel` state for the run that started it, from stdin to stdout.
import { readFileSync, writeFileSync } from "node:fs";
import { masterConfig } from "../../config/master.ts";
import { minionConfig } from "../../config/minion.ts";
import { type Context, silentJob } from "../../declare/context.ts";
import { siteFor } from "../../minion/site.ts";
import { createContext } from "../../modules/context.ts";
import { registryWithExtensions } from "../../modules/extensions/registry.ts";
import { masterContext } from "../../modules/master-site.ts";
import { withinRun } from "../../state/lock.ts";
import { decodeRequest, encodeReply } from "../../state/run/parallel-message.ts";
import { Performance } from "../../state/run/perform.ts";
import { stateNameOf } from "../../state/signature.ts";
import { Failure } from "../../value/failure.ts";
import { defineCommand } from "../flags.ts";
import { openLog } from "../settings.ts";
import { STDOUT } from "../stdio.ts";

const STDIN = 0;

export default defineCommand({
  summary: "Perform one state of a run that is in progress.",
  flags: {},
  examples: [],
  run() {
    const { task, jid, isOnMaster, options, grains, pillar } = decodeRequest(readFileSync(STDIN));
    const config = minionConfig(options);
    const [job, log] = [silentJob(jid), openLog(config, "warning")];
    const site = isOnMaster ? masterContext(masterConfig(options), job, log).site : siteFor(config);
    const parts = { config, grains, site, job, log };
    const registry = registryWithExtensions(config);
    const context: Context = { ...createContext({ ...parts, registry }), pillar: () => pillar, caller: "state" };
    const definition = context.registry.findState(stateNameOf(task.chunk));
    if (!definition) throw new Failure(`There is no state '${stateNameOf(task.chunk)}'.`);
    const startMs = performance.now();
    const report = withinRun(() => new Performance(task, definition, context).run());
    writeFileSync(STDOUT, encodeReply({ report, durationMs: performance.now() - startMs }));
    return 0;
  },
});
