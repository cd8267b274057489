// Runs a package manager: waiting its turn for the lock, and out of reach of a restart of the minion.
import { existsSync } from "node:fs";
import { limits } from "../../config/limits.ts";
import type { Context } from "../../declare/context.ts";
import { callFunction } from "../../declare/function.ts";
import { runTool, type ToolOptions } from "../../host/query.ts";
import { Failure } from "../../value/failure.ts";
import { str } from "../../value/repr.ts";
import { type Dict, isTruthy } from "../../value/value.ts";

/** How apt, dpkg, dnf and yum say that another process has the lock. */
const LOCKED = /Could not get lock|(lock was|is|already) locked by|holding the yum lock/;
const RETRY_MS = 500;

/** The tool's output. It is started again for as long as it finds the lock taken. */
export function runWhenUnlocked(
  argv: readonly string[],
  options: ToolOptions = {},
  waitMsMax = limits.packageLockMsMax,
): string {
  const deadline = performance.now() + waitMsMax;
  for (;;) {
    try {
      return runTool(argv, options).stdout;
    } catch (error) {
      if (!(error instanceof Failure && LOCKED.test(error.message))) throw error;
      if (performance.now() >= deadline) {
        throw new Failure(`The package lock was still taken after ${waitMsMax / 1000} seconds. ${error.message}`);
      }
      Bun.sleepSync(RETRY_MS);
    }
  }
}

/** A package's script may restart the minion's unit, which would kill a transaction that was still inside it. */
export function inOwnScope(argv: readonly string[], context: Context): readonly string[] {
  const hasScopes = process.geteuid?.() === 0 && existsSync("/run/systemd/system");
  if (!hasScopes || !isTruthy(callFunction(context, "config.get", ["systemd.scope", true]))) return argv;
  return ["systemd-run", "--scope", "--quiet", "--description=saltbox package transaction", "--", ...argv];
}

export const variablesOf = (env: Dict | undefined): Record<string, string> =>
  Object.fromEntries(Array.from(env ?? [], ([name, value]) => [str(name), str(value)]));

/** The words, if the condition holds. */
export const when = (condition: unknown, ...words: string[]): string[] => (condition ? words : []);
