// What every job process does around its work: it reads its job file, notes its progress and spools its return.
import {
  closeSync,
  fdatasyncSync,
  fstatSync,
  openSync,
  readSync,
  renameSync,
  rmSync,
  writeFileSync,
  writeSync,
} from "node:fs";
import { limits } from "../config/limits.ts";
import type { JobReporter } from "../declare/context.ts";
import { CHILD_FD } from "../host/child.ts";
import { Logger, type LogLevel } from "../host/log.ts";
import { addon } from "../host/native/load.ts";
import { syncFolder } from "../host/private-files.ts";
import { decodeDict, encode } from "../value/codec.ts";
import { Failure } from "../value/failure.ts";
import { asDict, type Dict, type Value } from "../value/value.ts";
import { NO_BODY } from "../wire/frame.ts";
import { type JobHeader, jobPath, type ProgressHeader, record, records, returnRecord } from "./files.ts";
import type { Order } from "./order.ts";
import type { Performed } from "./perform.ts";

export interface JobInput {
  readonly order: Order;
  readonly call: Dict;
  readonly options: Dict;
  readonly grains: Dict;
}

export function readJob(): JobInput {
  const bytes = Buffer.allocUnsafe(fstatSync(CHILD_FD).size);
  readSync(CHILD_FD, bytes, 0, bytes.length, 0);
  const [job] = records<JobHeader>(bytes);
  if (!job) throw new Failure("The job's file is damaged.");
  const parts = decodeDict(job.body);
  const part = (name: string) => asDict(parts.get(name));
  return { order: job.message.order, call: part("call"), options: part("options"), grains: part("grains") };
}

export const jobLog = (level: LogLevel = "info"): Logger =>
  new Logger(level, "json", (line) => bestEffort(() => writeSync(2, line)));

/** The daemon has checked too, but either process may have been held up since. */
export function expiry({ startByMs }: Order): Performed | undefined {
  if (addon().bootClockMs() < startByMs) return undefined;
  const { unfinished }: typeof import("../wire/messages.ts") = require("../wire/messages.ts");
  return { outcome: unfinished("expired", "The job expired while its process was starting."), body: NO_BODY };
}

/** A full disk may cost a job its log and its progress, but must not stop its work. */
function bestEffort(write: () => unknown): boolean {
  try {
    write();
    return true;
  } catch {
    return false;
  }
}

export function reporterFor(
  { jid, fun, follow }: Order,
  folder: string,
  sendOutput: (text: string) => void,
): JobReporter {
  let fd: number;
  let end = 0;
  // Nothing is added after a failed write, which may have left half a record.
  let isSound = bestEffort(() => (fd = openSync(jobPath(folder, jid, "progress"), "w", 0o600)));
  const note = (header: ProgressHeader, value?: Value) => {
    if (!isSound) return;
    isSound = bestEffort(() => {
      const bytes = record(header, value === undefined ? undefined : encode(value));
      if (writeSync(fd, bytes, 0, bytes.length, end) < bytes.length) throw new Failure("The disk is full.");
      // Output and steps do not pile up: each record of them is written over by the next.
      if ("pid" in header || "tag" in header) end += bytes.length;
    });
  };
  note({ pid: process.pid });
  // Only output that would have been the return is kept. A command in a template may print a secret.
  const keepsOutput = fun.startsWith("cmd.");
  let tail = "";
  return {
    jid,
    isFollowed: follow || keepsOutput,
    retcode: 0,
    output(text) {
      tail = (tail + text).slice(-limits.stderrTailBytes);
      if (keepsOutput) note({ output: tail });
      if (follow) sendOutput(text);
    },
    ...(fun.startsWith("runner.") ? { stateStarted: (step: string) => note({ step }) } : {}),
    stateFinished: (tag, result) => note({ tag }, result),
  };
}

/** The work is done, so a full disk is waited out: the job shows as running until its return is safe. */
export function spool(folder: string, jid: string, { outcome, body }: Performed): void {
  const partPath = jobPath(folder, jid, "return.part");
  for (const deadline = performance.now() + limits.spoolRetryMsMax; ; Bun.sleepSync(limits.storeRetryMs)) {
    try {
      const fd = openSync(partPath, "w", 0o600);
      try {
        writeFileSync(fd, returnRecord(outcome));
        writeFileSync(fd, body);
        fdatasyncSync(fd);
      } finally {
        closeSync(fd);
      }
      renameSync(partPath, jobPath(folder, jid, "return"));
      syncFolder(folder);
      return;
    } catch (error) {
      rmSync(partPath, { force: true });
      // A journal that is gone, with its folder, will not come back.
      if (performance.now() > deadline || fstatSync(CHILD_FD).nlink === 0) throw error;
    }
  }
}
