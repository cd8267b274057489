// Runs a runner as a job of the master, and shows what comes of it.
import { isatty } from "node:tty";
import type { Arguments } from "../formats/arguments.ts";
import { toArgList } from "../formats/call.ts";
import { encode } from "../value/codec.ts";
import { str } from "../value/repr.ts";
import { dict, Float } from "../value/value.ts";
import { followJob, submitJob } from "../wire/follow-job.ts";
import { hostValue } from "../wire/host-result.ts";
import type { MasterClient } from "../wire/master-client.ts";
import type { Printer } from "./output/index.ts";
import { detachedText } from "./run-job.ts";
import { printLine, printNotice, STDERR, writeNotice } from "./stdio.ts";

interface JobFlags {
  readonly async: boolean;
  readonly follow: boolean;
  readonly isQuiet: boolean;
  /** Seconds, in place of the master's own setting. */
  readonly timeout: number | undefined;
}

const STATUS_MAX = 255;

/** As in Salt, the runner ends with its command unless it was started with `--async`, or from another host. */
export async function runAsJob(
  master: MasterClient,
  fun: string,
  given: Arguments,
  printer: Printer,
  flags: JobFlags,
): Promise<number> {
  const metadata = flags.timeout === undefined ? undefined : dict({ runner_timeout: new Float(flags.timeout) });
  const body = encode(dict({ arg: toArgList(given), metadata }));
  const { jid = "" } = await submitJob(master, { fun, follow: flags.follow || isatty(STDERR), body }, printNotice);
  if (flags.async) {
    // Salt's words, which scripts look for.
    printNotice(`This execution is running under tag salt/${fun.startsWith("wheel.") ? "wheel" : "run"}/${jid}`);
    printLine(`Executed command with job ID: ${jid}`);
    return 0;
  }
  const interrupted = new AbortController();
  process.once("SIGINT", () => interrupted.abort());
  let status = 1;
  await followJob(master, jid, {
    timeoutMs: Number.POSITIVE_INFINITY,
    isAttached: !master.isRemote,
    signal: interrupted.signal,
    onNotice: printNotice,
    onOutput: (_, text) => writeNotice(Buffer.from(text).toString()),
    onResult(host, body) {
      const value = hostValue(jid, host, body);
      const { outputter = "nested", retcode = 1 } = host;
      const isHiddenError = flags.isQuiet && retcode !== 0 && typeof value === "string";
      if (host.status === "returned" && !isHiddenError) printer.print(value, { outputter, retcode });
      else printNotice(str(value));
      status = retcode >= 0 && retcode <= STATUS_MAX ? retcode : 1;
    },
  });
  if (!interrupted.signal.aborted) return status;
  printNotice(
    master.isRemote
      ? detachedText(jid)
      : `\nJob ${jid} stops here. Hosts finish what they have begun, unless you run: saltbox runner jobs.cancel ${jid}`,
  );
  return 1;
}
