// The files of one job in a daemon's journal, which the daemon and the job process share.
//
//   JID.job       The order and all that the job needs. It is durable before the job starts, and locked while it runs.
//                 Emptied, it is the memory of a job that is done, kept until its modification time.
//   JID.progress  The job's process id, then each state as it finishes, then the end of its command's output so far
//                 or the step that an orchestration is at.
//   JID.log       The job's stderr.
//   JID.stop      Why the daemon is ending the job, as text. It is written before the signal, and is empty on a full disk.
//   JID.return    The outcome and its body. It appears whole, by a rename.
import { join } from "node:path";
import { Failure } from "../value/failure.ts";
import { type Frame, pack, unpack, withLength } from "../wire/frame.ts";
import type { Outcome } from "../wire/messages.ts";
import type { Order } from "./order.ts";

export const JOURNAL_FORMAT = 1;

export type JobFile = "job" | "progress" | "log" | "stop" | "return" | "return.part";

export const journalFolder = (dataDir: string): string => join(dataDir, "jobs");

/** A jid is 20 digits, which the link has checked, so it is safe in a path. */
export const jobPath = (folder: string, jid: string, file: JobFile): string => join(folder, `${jid}.${file}`);

/** Body: a mapping of `call`, `options` and `grains`. */
export interface JobHeader {
  readonly format: number;
  readonly order: Order;
}

export type ProgressHeader =
  { readonly pid: number } | { readonly tag: string } | { readonly output: string } | { readonly step: string };

/** In the return file, the body follows this record bare, so that it can be sent from disk piece by piece. */
export interface ReturnHeader {
  readonly format: number;
  readonly outcome: Outcome;
}

export const record = (header: object, body?: Uint8Array): Uint8Array => Buffer.concat(withLength(pack(header, body)));

export const returnRecord = (outcome: Outcome): Uint8Array =>
  record({ format: JOURNAL_FORMAT, outcome } satisfies ReturnHeader);

/** Stops at a record that a crash cut short. `end` is the offset of what follows a record. */
export function* records<Header>(bytes: Buffer): Generator<Frame<Header> & { readonly end: number }> {
  for (let start = 0; start + 4 <= bytes.length; ) {
    const end = start + 4 + bytes.readUInt32BE(start);
    let frame: Frame;
    try {
      frame = unpack(bytes.subarray(start + 4, end));
    } catch {
      return;
    }
    yield { ...(frame as Frame<Header>), end };
    start = end;
  }
}

export function checkFormat(format: number, path: string): void {
  if (format <= JOURNAL_FORMAT) return;
  throw new Failure(`${path} has format ${format}, from a newer saltbox; this one reads ${JOURNAL_FORMAT}.`);
}
