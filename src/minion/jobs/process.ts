// A job process: it reads its job file, runs the function, and leaves the return in the spool. It needs its minion
// only for files, pillar and live output, so it outlives a restart of the minion.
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
import { limits } from "../../config/limits.ts";
import { minionConfig } from "../../config/minion.ts";
import type { JobReporter } from "../../declare/context.ts";
import { CHILD_FD } from "../../host/child.ts";
import { Logger } from "../../host/log.ts";
import { addon } from "../../host/native/load.ts";
import { syncFolder } from "../../host/private-files.ts";
import { createContext } from "../../modules/context.ts";
import { registryWithExtensions } from "../../modules/extensions/registry.ts";
import { decodeDict, encode } from "../../value/codec.ts";
import { Failure } from "../../value/failure.ts";
import { asDict, type Value } from "../../value/value.ts";
import { NO_BODY } from "../../wire/frame.ts";
import { type JobOrder, unfinished } from "../../wire/messages.ts";
import { remoteSite } from "../site.ts";
import { type JobHeader, jobPath, journalFolder, type ProgressHeader, record, records, returnRecord } from "./files.ts";
import { type Performed, perform } from "./perform.ts";

export function runJob(): void {
  const bytes = Buffer.allocUnsafe(fstatSync(CHILD_FD).size);
  readSync(CHILD_FD, bytes, 0, bytes.length, 0);
  const [job] = records<JobHeader>(bytes);
  if (!job) throw new Failure("The job's file is damaged.");
  const { order } = job.message;
  const parts = decodeDict(job.body);
  const config = minionConfig(asDict(parts.get("options")));
  const folder = journalFolder(config.data_dir);
  const site = remoteSite(config);
  const reporter = reporterFor(order, folder, (text) => site.sendOutput(order.jid, text));
  const log = new Logger(config.log_level ?? "info", "json", (line) => bestEffort(() => writeSync(2, line)));
  const registry = registryWithExtensions(config);
  const context = createContext({ config, grains: asDict(parts.get("grains")), registry, site, job: reporter, log });
  // The minion has checked too, but either process may have been held up since.
  const isLate = addon().bootClockMs() >= order.startByMs;
  const late = { outcome: unfinished("expired", "The job expired while its process was starting."), body: NO_BODY };
  spool(folder, order.jid, isLate ? late : perform(order.fun, asDict(parts.get("call")), context));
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

function reporterFor({ jid, fun, follow }: JobOrder, folder: string, sendOutput: (text: string) => void): JobReporter {
  let fd: number;
  let end = 0;
  // Nothing is added after a failed write, which may have left half a record.
  let isSound = bestEffort(() => (fd = openSync(jobPath(folder, jid, "progress"), "w", 0o600)));
  const note = (header: ProgressHeader, value?: Value) => {
    if (!isSound) return;
    isSound = bestEffort(() => {
      const bytes = record(header, value === undefined ? undefined : encode(value));
      if (writeSync(fd, bytes, 0, bytes.length, end) < bytes.length) throw new Failure("The disk is full.");
      // Output does not pile up: each record of it takes the place of the last.
      if (!("output" in header)) end += bytes.length;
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
    stateFinished: (tag, result) => note({ tag }, result),
  };
}

/** The work is done, so a full disk is waited out: the job shows as running until its return is safe. */
function spool(folder: string, jid: string, { outcome, body }: Performed): void {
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
