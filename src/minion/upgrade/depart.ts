// Tries the program that is to follow this minion, and then has the daemon make way for it.
import { basename } from "node:path";
import { limits } from "../../config/limits.ts";
import type { MinionConfig } from "../../config/minion.ts";
import { bind } from "../../declare/bind.ts";
import { askHandOver } from "../../host/hand-over.ts";
import type { Logger } from "../../host/log.ts";
import { isSameFile, type ProgramSwap } from "../../host/program-swap.ts";
import { arg } from "../../value/arg.ts";
import { Failure } from "../../value/failure.ts";
import type { Dict } from "../../value/value.ts";
import { type GuardPlan, ownCode } from "./guard.ts";
import { tryProgram } from "./trial.ts";

interface DepartureParts {
  readonly config: MinionConfig;
  readonly log: Logger;
  readonly swap: ProgramSwap;
  isClosed(): boolean;
}

const args = {
  id: arg.string("Names this request."),
  cause: arg.oneOf("An upgrade starts the staged program, and a restart the installed one.", ["upgrade", "restart"]),
  keeps_previous: arg.boolean("Whether the installed file is worth keeping.").default(false),
  timeout: arg.number("Seconds to connect in."),
  settle: arg.number("Seconds to stay up for."),
};

/** Resolves to the next program's version. If it rejects, the minion carries on. */
export async function depart(request: Dict, { config, log, swap, isClosed }: DepartureParts): Promise<string> {
  const { id, cause, keeps_previous, timeout, settle } = bind(args, [], request);
  const words = process.argv.slice(2);
  const argv = [process.argv0, ...words];
  const flags = basename(process.argv0) === "salt-minion" ? words : words.slice(1);
  const candidate = cause === "upgrade" ? swap.staged : swap.program;
  const isNew = !isSameFile(candidate, "/proc/self/exe");

  // The way back is a start too, and the configuration may have been edited since the last.
  const own = await tryProgram("/proc/self/exe", flags, "The minion could not start again as it is");
  const next = isNew ? await tryProgram(candidate, flags, "The new program failed its trial") : own;
  if (next.sockDir !== config.sock_dir || next.dataDir !== config.data_dir)
    throw new Failure("The minion's folders have changed in its configuration. Restart its service first.");
  if (isClosed()) throw new Failure("The minion is stopping.");

  const plan: GuardPlan = {
    arrival: { id, cause },
    argv,
    candidate,
    program: swap.program,
    dataDir: config.data_dir,
    sockDir: config.sock_dir,
    keepsPrevious: keeps_previous,
    needsLink: config.master_type !== "disable",
    timeoutMs: timeout * 1000,
    settleMs: settle * 1000,
  };
  log.info(`Stopping for ${cause === "upgrade" ? "an upgrade" : "a restart"}.`, { to: next.version });
  const successor = isNew
    ? { path: ownCode(swap.program), argv: ["saltbox", "upgrade-guard", "watch"], note: plan }
    : { path: candidate, argv, note: plan.arrival };
  const backWithinMs = (isNew ? Math.ceil(plan.timeoutMs + plan.settleMs) : 0) + limits.upgradeReturnMsMax;
  // After the answer has left.
  setImmediate(() => isClosed() || askHandOver(successor, backWithinMs));
  return next.version;
}
