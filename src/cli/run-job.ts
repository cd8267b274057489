// Shows a job to the operator while it runs: progress, live output, and a way out by Ctrl-C.
import { isatty } from "node:tty";
import type { OutputSettings } from "../config/output.ts";
import type { HostRecord } from "../store/records.ts";
import type { Value } from "../value/value.ts";
import { followJob } from "../wire/follow-job.ts";
import { hostValue } from "../wire/host-result.ts";
import type { MasterClient } from "../wire/master-client.ts";
import { createPrinter, type Printer } from "./output/index.ts";
import { ProgressLine } from "./progress.ts";
import { printNotice, STDOUT, writeNotice } from "./stdio.ts";

/** Prints one document a host. Indented JSON documents in a row are no use to a script, so it gets one a line. */
export function streamPrinter(settings: OutputSettings): Printer {
  const isJsonLines = settings.output === "json" && settings.output_indent === undefined && !isatty(STDOUT);
  return createPrinter(isJsonLines ? { ...settings, output_indent: -1 } : settings);
}

export interface Attendance {
  readonly timeoutMs: number;
  readonly showsProgress: boolean;
  /** `value` is the host's return, or the text that says why there is none. */
  onResult(host: HostRecord, value: Value): void;
}

/** False if the operator detached with Ctrl-C, which leaves the job running. */
export async function attendJob(
  master: MasterClient,
  jid: string,
  { timeoutMs, showsProgress, onResult }: Attendance,
): Promise<boolean> {
  using progress = new ProgressLine(showsProgress);
  const live = new LiveOutput();
  const interrupted = new AbortController();
  const detach = () => interrupted.abort();
  process.once("SIGINT", detach);
  const erased =
    <Args extends unknown[]>(print: (...args: Args) => void) =>
    (...args: Args) => {
      progress.erase();
      print(...args);
    };
  try {
    await followJob(master, jid, {
      timeoutMs,
      signal: interrupted.signal,
      onStatus: (host) => progress.update(host),
      onOutput: erased((minion, text) => live.add(minion, text)),
      onNotice: erased(printNotice),
      onResult: erased((host, body) => {
        live.finish(host.minion);
        onResult(host, hostValue(jid, host, body));
      }),
    });
  } catch (error) {
    erased(printNotice)(`Job ${jid} may still be running. See: saltbox runner jobs.status ${jid}`);
    throw error;
  } finally {
    process.off("SIGINT", detach);
  }
  if (interrupted.signal.aborted) erased(printNotice)(detachedText(jid));
  return !interrupted.signal.aborted;
}

export const detachedText = (jid: string) => `
Detached. Job ${jid} carries on.
  Follow it:    saltbox runner jobs.watch ${jid}
  Look it up:   saltbox runner jobs.lookup_jid ${jid}
  Cancel it:    saltbox runner jobs.cancel ${jid}`;

/** A line that has not ended by this length is shown as it is. */
const LINE_LENGTH_MAX = 4096;

/** Whole lines, each under its host's name, so that the output of several hosts does not interleave. */
class LiveOutput {
  private readonly partial = new Map<string, string>();

  add(minion: string, bytes: Uint8Array): void {
    const lines = `${this.partial.get(minion) ?? ""}${Buffer.from(bytes)}`.split("\n");
    this.partial.set(minion, (lines.at(-1)?.length ?? 0) < LINE_LENGTH_MAX ? (lines.pop() ?? "") : "");
    writeNotice(lines.map((line) => `${minion}: ${line}\n`).join(""));
  }

  finish(minion: string): void {
    if (this.partial.get(minion)) this.add(minion, Buffer.from("\n"));
    this.partial.delete(minion);
  }
}
