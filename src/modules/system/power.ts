// Stopping and restarting the host.
import { limits } from "../../config/limits.ts";
import { defineFunction } from "../../declare/function.ts";
import { ownIds } from "../../host/accounts.ts";
import { findProgram } from "../../host/program-path.ts";
import { operand, runTool } from "../../host/query.ts";
import { startDetached } from "../../host/run.ts";
import { arg } from "../../value/arg.ts";
import { Failure, Missing } from "../../value/failure.ts";

const UNTESTED = "Not yet tested against the real shutdown programs.";
const SOON = `in ${limits.powerDelayMs / 1000} seconds, which lets the job return first`;

/** Nobody hears how the program ends, so what can be checked is checked beforehand. */
function runAfterReturning(name: string, ...words: string[]): string {
  const program = findProgram(name);
  if (!program) throw new Missing(`Cannot run '${name}': there is no such program on the PATH.`);
  if (ownIds().uid !== 0) throw new Failure("Only root can stop or restart the host.");
  const seconds = String(limits.powerDelayMs / 1000);
  startDetached(["/bin/sh", "-c", 'sleep "$0"; exec "$@"', seconds, program, ...words], { cwd: "/" });
  return "";
}

const throughShutdown = (action: string, flag: string) =>
  defineFunction({
    doc: `${action} ${SOON}, or at a later time. ${UNTESTED}`,
    example: "5",
    args: { at_time: arg.string("Minutes from now, or a time as hh:mm.").default("now") },
    run({ at_time }) {
      if (/^(now|\+?0+|False|)$/.test(at_time)) return runAfterReturning("shutdown", flag, "now");
      const { stdout, stderr } = runTool(["shutdown", flag, operand("a time", at_time)]);
      return stdout || stderr;
    },
  });

const throughOwnProgram = (action: string, name: string) =>
  defineFunction({ doc: `${action} ${SOON}. ${UNTESTED}`, args: {}, run: () => runAfterReturning(name) });

export const reboot = throughShutdown("Restart the host", "-r");
export const shutdown = throughShutdown("Shut the host down", "-h");
export const poweroff = throughOwnProgram("Switch the host off", "poweroff");
export const halt = throughOwnProgram("Halt the host", "halt");
