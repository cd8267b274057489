// The programs that an install runs: systemd's, and saltbox itself.
import { limits } from "../../config/limits.ts";
import { entryBehind } from "../../host/entry.ts";
import { findProgram } from "../../host/program-path.ts";
import { errorCode, Failure, messageOf } from "../../value/failure.ts";
import type { Layout } from "./layout.ts";

const LOG_LINES = 8;

/** What it printed. Any failure, to start or to succeed, is a `Failure`. */
export function outputOf(argv: readonly string[], timeout: number = limits.installCommandMsMax): string {
  const [name = "", ...words] = argv;
  let fault: string;
  try {
    const done = Bun.spawnSync([findProgram(name) ?? name, ...words], { timeout, killSignal: "SIGKILL" });
    if (done.success) return done.stdout.toString();
    fault = done.exitedDueToTimeout
      ? `it did not finish in ${timeout / 1000} s`
      : done.stderr.toString().trim() || `it ended with ${done.signalCode ?? `status ${done.exitCode}`}`;
  } catch (error) {
    fault = errorCode(error) ?? messageOf(error);
  }
  throw new Failure(`'${argv.join(" ")}' failed: ${fault}`);
}

export function outputIfAny(argv: readonly string[]): string | undefined {
  try {
    return outputOf(argv);
  } catch {
    return undefined;
  }
}

export const systemctl = (...words: string[]): string =>
  outputOf(["systemctl", "--no-ask-password", ...words], limits.serviceStartMsMax + limits.installCommandMsMax);

export type ServiceState = "unmanaged" | "stopped" | "starting" | "running";

/** `unmanaged` where systemd is not the init, and under a scratch root. */
export function serviceState({ root, unitName }: Layout): ServiceState {
  if (root !== "/" || entryBehind("/run/systemd/system")?.kind !== "directory") return "unmanaged";
  const state = outputOf(["systemctl", "show", "--property=ActiveState", unitName]);
  if (/=(active|reloading)$/m.test(state)) return "running";
  return /=(inactive|failed)$/m.test(state) ? "stopped" : "starting";
}

/** What the daemon itself has logged since then, or failing that, what systemd has logged about it. */
export function logSince(unit: string, sinceMs: number): string {
  outputIfAny(["journalctl", "--sync"]);
  const since = `--since=@${Math.floor(sinceMs / 1000)}`;
  const lines = (outputIfAny(["journalctl", "--quiet", "--output=cat", `--unit=${unit}`, since]) ?? "").split("\n");
  const own = lines.filter((line) => / (ERROR|CRITICAL) |^saltbox \w+: /.test(line));
  return (own.length > 0 ? own : lines.filter(Boolean)).slice(-LOG_LINES).join("\n");
}
