// From the master: has each Salt minion run saltbox, which compares there. No template is rendered on the master.

import { dirname, join } from "node:path";
import * as v from "valibot";
import { limits } from "../../../config/limits.ts";
import type { MasterConfig } from "../../../config/master.ts";
import { silentJob } from "../../../declare/context.ts";
import { quoteShellWord } from "../../../formats/shell-words.ts";
import { Logger } from "../../../host/log.ts";
import type { RunnerContext } from "../../../runners/declare.ts";
import { unattendedContext } from "../../../runners/execute.ts";
import { architectureOf, deliver, type Program, programFinder } from "../../../runners/migrate/deliver.ts";
import { MovingHost } from "../../../runners/migrate/host.ts";
import { Failure } from "../../../value/failure.ts";
import { str } from "../../../value/repr.ts";
import { asDict } from "../../../value/value.ts";
import { MasterClient } from "../../../wire/master-client.ts";
import type { Params } from "../../../wire/operations.ts";
import { type Outcome, outcomeOf, outcomeSchema } from "./outcome.ts";

export interface FleetRequest {
  readonly target: Params<"targets.resolve">;
  readonly source: string;
  readonly sourceHash: string | undefined;
  readonly saltCall: string | undefined;
  notice(text: string): void;
}

/** By id. One host's failure is its own outcome. */
export async function compareFleet(config: MasterConfig, request: FleetRequest): Promise<Outcome[]> {
  const contextWith = (master: MasterClient): RunnerContext =>
    unattendedContext({ config, master, job: silentJob(""), log: new Logger("error"), notice: request.notice });
  using master = new MasterClient(config.sock_dir);
  const programFor = programFinder(contextWith(master), request.source, request.sourceHash, "base");
  const { result } = await master.call("targets.resolve", request.target);
  for (const warning of result.warnings) request.notice(warning);
  if (result.minions.length === 0) throw new Failure("No minion matched the target.");

  const outcomes: Outcome[] = [];
  const waiting = result.minions.values();
  async function workThrough(): Promise<void> {
    for (const id of waiting) {
      // Giving up on a host closes the connection that follows its job.
      using own = new MasterClient(config.sock_dir);
      const host = new MovingHost(id, contextWith(own), limits.compareReceiptMsMax);
      outcomes.push(
        await compareOn(host, programFor, request.saltCall).catch((error) => {
          if (!(error instanceof Failure)) throw error;
          return outcomeOf(id, "error", { error: error.message });
        }),
      );
    }
  }
  await Promise.all(Array.from({ length: limits.comparesAtOnceMax }, workThrough));
  return outcomes.sort((a, b) => (a.id < b.id ? -1 : 1));
}

const printedSchema = v.pipe(v.string(), v.parseJson(), v.object({ hosts: v.tuple([outcomeSchema]) }));

async function compareOn(
  host: MovingHost,
  programFor: (architecture: string) => Program,
  saltCall: string | undefined,
): Promise<Outcome> {
  const { salt, saltbox, isExpected } = await host.look();
  if (!salt.hasKey || (saltbox.isConnected && !salt.isConnected)) return outcomeOf(host.id, "moved");
  if (!salt.isConnected && !isExpected) throw new Failure("The host is not connected.");
  const program = programFor(await architectureOf(host));
  const configDir = dirname(str(await host.call("salt", "config.get", ["conf_file"])));
  const flags = [`--from=${configDir}`, `--salt-call=${saltCall ?? (await saltCallOn(host))}`, "--out=json"];
  const command = [await deliver(host, program), "migrate", "compare", ...flags].map(quoteShellWord).join(" ");
  // Salt would log the output of a command that fails, and differences may hold secrets.
  const quiet = { output_loglevel: "quiet", ignore_retcode: true };
  const done = asDict(await host.call("salt", "cmd.run_all", [command], { python_shell: false, cwd: "/", ...quiet }));
  const { success, output } = v.safeParse(printedSchema, done.get("stdout"));
  if (!success) {
    const said = str(done.get("stderr") ?? "") || `It ended with status ${str(done.get("retcode") ?? null)}.`;
    throw new Failure(`${program.url} gave no comparison. ${said}`);
  }
  const [outcome] = output.hosts;
  if (outcome.result !== "error" && outcome.id !== host.id)
    throw new Failure(`With the settings in ${configDir}, salt-call takes the host for '${outcome.id}'.`);
  return { ...outcome, id: host.id };
}

/** A host may have several installations, so the one beside the minion's own Python comes before the PATH. */
async function saltCallOn(host: MovingHost): Promise<string> {
  const folder = dirname(str(await host.call("salt", "grains.get", ["pythonexecutable"])));
  const candidates = [join(folder, "salt-call"), join(folder, "../salt-call")];
  const found = await host.call("salt", "cmd.which_bin", [candidates]);
  return typeof found === "string" ? found : "salt-call";
}
