// Runners that run states on the master. Each is a function of the `state` module, called in the master's context.
import { masterId } from "../config/master.ts";
import { callFunction } from "../declare/function.ts";
import { exclude, idleQueue, mods, snapshotArgs, test } from "../modules/state/args.ts";
import { arg } from "../value/arg.ts";
import { type Dict, dict, type Value } from "../value/value.ts";
import { defineRunner, type RunnerContext } from "./declare.ts";
import { hostContext } from "./host-context.ts";

const { saltenv, pillar, pillarenv, pillar_enc } = snapshotArgs;

/** Orchestrations take no turns: they spend their time waiting for hosts, which keep their own runs apart. */
function onMaster(context: RunnerContext, fun: string, keywords: Dict): Value {
  // `state.event` is loaded with this file, and needs no addon.
  const { withinRun }: typeof import("../state/lock.ts") = require("../state/lock.ts");
  const value = withinRun(() => callFunction(hostContext(context), fun, [], keywords));
  context.retcode = Number(context.job.retcode !== 0);
  return value;
}

const byMasterId = (context: RunnerContext, fun: string, keywords: Dict): Dict =>
  new Map([[masterId(context.config), onMaster(context, fun, keywords)]]);

export const orchestrate = defineRunner({
  doc: "Run SLS files on the master. Their salt.* states are steps that run jobs on minions, in order.",
  example: "deploy pillar='{version: 1.4}'",
  outputter: "highstate",
  args: {
    mods,
    saltenv,
    test,
    exclude,
    pillar,
    pillarenv,
    pillar_enc,
    orchestration_jid: arg.unsupported("An orchestration has the jid of its job.", null),
  },
  run: async ({ mods, saltenv, test, exclude, pillar, pillarenv }, context) =>
    onMaster(context, "state.orchestrate", dict({ mods, saltenv, test, exclude: [...exclude], pillar, pillarenv })),
});

export const orch = orchestrate;
export const sls = orchestrate;

export const orchestrate_single = defineRunner({
  doc: "Run one state on the master, built from the arguments.",
  example: "salt.function name=test.ping tgt='web*'",
  outputter: "highstate",
  args: {
    fun: arg.string("The state, such as salt.state."),
    name: arg.string("Its name and ID."),
    test,
    queue: idleQueue,
    pillar,
    kwargs: arg.extra("The state's own arguments."),
  },
  run: async ({ fun, name, test, pillar, kwargs }, context) =>
    byMasterId(context, "state.single", new Map([...kwargs, ...dict({ fun, name, test, pillar })])),
});

export const orchestrate_high = defineRunner({
  doc: "Run states given as high data on the master.",
  example: "'{ping: {salt.function: [name: test.ping, tgt: web1]}}'",
  outputter: "highstate",
  args: { data: arg.dict("States by ID, as in an SLS file."), test, queue: idleQueue, pillar, saltenv, pillarenv },
  run: async ({ data, test, pillar, saltenv, pillarenv }, context) =>
    byMasterId(context, "state.high", dict({ data, test, pillar, saltenv, pillarenv })),
});

export const orchestrate_show_sls = defineRunner({
  doc: "Show an orchestration's SLS files as high data, and run nothing.",
  example: "deploy",
  args: { mods, saltenv, test, queue: idleQueue, pillar, pillarenv, pillar_enc },
  run: async ({ mods, saltenv, test, pillar, pillarenv }, context) =>
    byMasterId(context, "state.show_sls", dict({ mods, saltenv, test, pillar, pillarenv })),
});

export const orch_show_sls = orchestrate_show_sls;
