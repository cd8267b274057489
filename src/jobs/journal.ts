// The daemon's side of the journal and spool. All of its disk work is asynchronous.
import { constants } from "node:fs";
import {
  type FileHandle,
  open,
  readdir,
  readFile,
  rename,
  rm,
  stat,
  truncate,
  utimes,
  writeFile,
} from "node:fs/promises";
import { join } from "node:path";
import { limits } from "../config/limits.ts";
import { addon } from "../host/native/load.ts";
import { createPrivateFile } from "../host/private-files.ts";
import { Encoded } from "../value/codec.ts";
import { errorCode } from "../value/failure.ts";
import type { Dict } from "../value/value.ts";
import type { Frame } from "../wire/frame.ts";
import {
  checkFormat,
  JOURNAL_FORMAT,
  type JobFile,
  type JobHeader,
  jobPath,
  type ProgressHeader,
  type ReturnHeader,
  record,
  records,
  returnRecord,
} from "./files.ts";
import type { Order } from "./order.ts";
import type { Finished } from "./table.ts";

/** Holds any return's header, and with it a body that is small enough to go inline. */
const HEAD_BYTES = 8192 + limits.inlineBodyBytesMax;
const LOG_TAIL_BYTES = 64 * 1024;
/** Of the states that a dead job had finished, this much is reported. */
const PROGRESS_BYTES_MAX = 32 * 1024 * 1024;
const REMAINS: readonly JobFile[] = ["return", "return.part", "progress", "log", "stop"];

export interface Progress {
  pid?: number;
  output?: string;
  /** The tag of the state that was running. */
  step?: string;
  readonly states: Dict;
}

const ignoreMissing = (error: unknown): undefined => {
  if (errorCode(error) !== "ENOENT") throw error;
};

export class Journal {
  private constructor(
    private readonly folder: string,
    private readonly folderHandle: FileHandle,
    /** New whenever the folder is, which tells the master that this minion's memory of past jobs is gone. */
    readonly id: string,
  ) {}

  static async open(folder: string): Promise<Journal> {
    const idPath = join(folder, "id");
    if (!(await stat(idPath).catch(ignoreMissing))) createPrivateFile(idPath, `${crypto.randomUUID()}\n`);
    const id = (await readFile(idPath, "utf8")).trim().slice(0, 64);
    return new Journal(folder, await open(folder, constants.O_RDONLY | constants.O_DIRECTORY), id);
  }

  path(jid: string, file: JobFile): string {
    return jobPath(this.folder, jid, file);
  }

  /** The job's file, durable and locked, for its process to inherit. Undefined if the job was journaled before. */
  async create(order: Order, body: Uint8Array): Promise<FileHandle | undefined> {
    const file = await open(this.path(order.jid, "job"), "wx+", 0o600).catch((error) => {
      if (errorCode(error) !== "EEXIST") throw error;
    });
    if (!file) return undefined;
    try {
      addon().tryLock(file.fd);
      await file.writeFile(record({ format: JOURNAL_FORMAT, order } satisfies JobHeader, body));
      await Promise.all([file.datasync(), this.folderHandle.sync()]);
      return file;
    } catch (error) {
      await file.close();
      await this.discard(order.jid);
      throw error;
    }
  }

  /** For a job that cannot come again, or certainly never started. */
  async discard(jid: string): Promise<void> {
    await Promise.all([this.removeRemains(jid), rm(this.path(jid, "job"), { force: true })]);
  }

  /** The job stays known until `forgetAt`, after which no master would send it again. */
  async retire(jid: string, forgetAt: Date): Promise<void> {
    const path = this.path(jid, "job");
    await truncate(path).catch(ignoreMissing);
    await Promise.all([utimes(path, forgetAt, forgetAt).catch(ignoreMissing), this.removeRemains(jid)]);
  }

  /** Reads the jobs that are not done, and forgets those that have been done for long enough. */
  async *scan(isHeld: (jid: string) => boolean): AsyncGenerator<Frame<JobHeader>> {
    const names = new Set(await readdir(this.folder));
    for (const name of [...names].sort()) {
      const [, jid, file] = /^(\d{20})\.(.*)$/.exec(name) ?? [];
      if (jid === undefined || isHeld(jid)) continue;
      // A crash can leave the outcome of a job that was not yet journaled.
      if (!names.has(`${jid}.job`)) await this.removeRemains(jid);
      if (file !== "job") continue;
      const path = this.path(jid, "job");
      const status = await stat(path).catch(ignoreMissing);
      const [job] = status?.size ? records<JobHeader>(await readFile(path)) : [];
      if (job) {
        checkFormat(job.message.format, path);
        yield job;
      } else if (status && status.mtimeMs + limits.tombstoneMs < Date.now()) {
        await this.discard(jid);
      } else if (REMAINS.some((remain) => names.has(`${jid}.${remain}`))) {
        await this.removeRemains(jid);
      }
    }
  }

  /** The lock ends with the job's process, so unlike a process id it cannot be mistaken for another's. */
  async isRunning(jid: string): Promise<boolean> {
    await using file = await open(this.path(jid, "job"), "r").catch(ignoreMissing);
    return file !== undefined && !addon().tryLock(file.fd);
  }

  async readReturn(jid: string): Promise<Finished | undefined> {
    const path = this.path(jid, "return");
    const head = await readPart(path, 0, HEAD_BYTES).catch(ignoreMissing);
    const [first] = head ? records<ReturnHeader>(head.bytes) : [];
    if (!head || !first) return undefined;
    checkFormat(first.message.format, path);
    const { outcome } = first.message;
    if (head.bytes.length === head.size) return { outcome, body: head.bytes.subarray(first.end) };
    async function read(offset: number, length: number) {
      const { bytes } = await readPart(path, (first?.end ?? 0) + offset, length);
      if (bytes.length < length) throw new Error(`${path} has shrunk`);
      return bytes;
    }
    return { outcome, body: { length: head.size - first.end, read } };
  }

  /** For an outcome that the minion itself establishes, so that it survives the minion. */
  async writeReturn(jid: string, { outcome, body }: Finished & { body: Uint8Array }): Promise<void> {
    const partPath = this.path(jid, "return.part");
    try {
      await writeFile(partPath, Buffer.concat([returnRecord(outcome), body]), { mode: 0o600, flush: true });
      await rename(partPath, this.path(jid, "return"));
    } catch (error) {
      await rm(partPath, { force: true });
      throw error;
    }
  }

  async readProgress(jid: string): Promise<Progress> {
    const part = await readPart(this.path(jid, "progress"), 0, PROGRESS_BYTES_MAX).catch(ignoreMissing);
    const progress: Progress = { states: new Map() };
    for (const { message, body } of part ? records<ProgressHeader>(part.bytes) : []) {
      // What follows either of these is only the rest of an earlier, longer record.
      if ("output" in message) return { ...progress, output: message.output };
      if ("step" in message) return { ...progress, step: message.step };
      if ("pid" in message) progress.pid = message.pid;
      else progress.states.set(message.tag, new Encoded(body));
    }
    return progress;
  }

  /** For a daemon that is restarted before it has seen the job end. */
  async noteStop(jid: string, cause: string): Promise<void> {
    await writeFile(this.path(jid, "stop"), cause, { mode: 0o600 });
  }

  async readStop(jid: string): Promise<string | undefined> {
    const cause = await readFile(this.path(jid, "stop"), "utf8").catch(ignoreMissing);
    return cause === "" ? "An operator stopped the job." : cause;
  }

  async readLogTail(jid: string): Promise<string> {
    const part = await readPart(this.path(jid, "log"), -LOG_TAIL_BYTES, LOG_TAIL_BYTES).catch(ignoreMissing);
    return part?.bytes.toString() ?? "";
  }

  private async removeRemains(jid: string): Promise<void> {
    await Promise.all(REMAINS.map((file) => rm(this.path(jid, file), { force: true })));
  }
}

/** Throws if a job or a return is of a format that this version cannot read. A daemon may be using the folder. */
export async function checkJournal(folder: string): Promise<void> {
  for (const name of await readdir(folder)) {
    if (!/^\d{20}\.(job|return)$/.test(name)) continue;
    const path = join(folder, name);
    const head = await readPart(path, 0, name.endsWith(".job") ? Infinity : HEAD_BYTES).catch(ignoreMissing);
    const [first] = head ? records<JobHeader | ReturnHeader>(head.bytes) : [];
    if (first) checkFormat(first.message.format, path);
  }
}

/** A negative offset counts from the end. */
async function readPart(path: string, offset: number, lengthMax: number): Promise<{ bytes: Buffer; size: number }> {
  await using file = await open(path, "r");
  const { size } = await file.stat();
  const start = offset < 0 ? Math.max(0, size + offset) : offset;
  const bytes = Buffer.allocUnsafeSlow(Math.max(0, Math.min(lengthMax, size - start)));
  const bytesRead = bytes.length === 0 ? 0 : (await file.read(bytes, 0, bytes.length, start)).bytesRead;
  return { bytes: bytes.subarray(0, bytesRead), size };
}
