// A private file of lines that is written off the event loop, and rotated by size.
import { constants, promises as files } from "node:fs";
import { dirname } from "node:path";
import { limits } from "../../config/limits.ts";
import type { Logger } from "../../host/log.ts";
import { errorCode, Failure, messageOf } from "../../value/failure.ts";

const { O_APPEND, O_CREAT, O_NOFOLLOW, O_NONBLOCK, O_RDWR } = constants;
const NEWLINE = 0x0a;

export interface AuditFileParts {
  readonly log: Logger;
  /** Undefined drops every line unseen. */
  path(): string | undefined;
  bytesMax(): number;
  /** The line that says how many were lost. */
  gapLine(count: number): string;
  /** The lines that follow go into an empty file. */
  onFresh?(): void;
}

export class AuditFile {
  droppedCount = 0;
  backlogBytes = 0;
  private backlog: string[] = [];
  private unreported = 0;
  private handle: files.FileHandle | undefined;
  private size = 0;
  private mustReopen = false;
  private isFailing = false;
  private writing: Promise<void> | undefined;

  constructor(private readonly parts: AuditFileParts) {}

  add(line: string): void {
    if (this.backlogBytes + line.length > limits.auditBacklogBytesMax) {
      this.drop(1, "The disk does not keep up.");
      return;
    }
    this.backlog.push(line);
    this.backlogBytes += line.length;
    this.writing ??= this.writeAll();
  }

  /** Before the next line. */
  reopen(): void {
    this.mustReopen = true;
  }

  async close(): Promise<void> {
    await this.writing;
    await this.letGo();
  }

  private async writeAll(): Promise<void> {
    do {
      const lines = this.backlog;
      const gap = this.unreported;
      [this.backlog, this.backlogBytes] = [[], 0];
      try {
        await this.write(lines.join("") + (gap > 0 ? this.parts.gapLine(gap) : ""));
        this.unreported -= gap;
        this.isFailing = false;
      } catch (error) {
        this.drop(lines.length, messageOf(error));
        await this.letGo();
      }
    } while (this.backlog.length > 0 || (this.unreported > 0 && !this.isFailing));
    this.writing = undefined;
  }

  private async write(text: string): Promise<void> {
    const path = this.parts.path();
    if (this.mustReopen) await this.letGo();
    if (path === undefined) return;
    const bytes = Buffer.from(text);
    let handle = this.handle ?? (await this.open(path));
    if (this.size > 0 && this.size + bytes.length > this.parts.bytesMax()) {
      await this.letGo();
      await rotate(path);
      handle = await this.open(path);
    }
    await handle.appendFile(bytes);
    this.size += bytes.length;
  }

  private async open(path: string): Promise<files.FileHandle> {
    await files.mkdir(dirname(path), { recursive: true, mode: 0o755 });
    const handle = await files.open(path, O_RDWR | O_APPEND | O_CREAT | O_NOFOLLOW | O_NONBLOCK, 0o600);
    this.handle = handle;
    const stat = await handle.stat();
    if (!stat.isFile() || stat.uid !== process.geteuid?.())
      throw new Failure(`${path} is not a regular file of the master's user.`);
    if (stat.mode & 0o077) await handle.chmod(0o600);
    this.size = stat.size;
    if (stat.size === 0) this.parts.onFresh?.();
    // A full disk may have left half a line, which must not spoil the next.
    else if ((await handle.read(Buffer.alloc(1), 0, 1, stat.size - 1)).buffer[0] !== NEWLINE) await handle.write("\n");
    return handle;
  }

  private async letGo(): Promise<void> {
    const { handle } = this;
    this.handle = undefined;
    this.mustReopen = false;
    await handle?.close().catch(() => {});
  }

  private drop(count: number, cause: string): void {
    this.droppedCount += count;
    this.unreported += count;
    if (!this.isFailing) this.parts.log.error(`The audit log is losing entries. ${cause}`, { path: this.parts.path() });
    this.isFailing = true;
  }
}

async function rotate(path: string): Promise<void> {
  for (let age = limits.auditFilesKept; age > 0; age--) {
    await files.rename(age === 1 ? path : `${path}.${age - 1}`, `${path}.${age}`).catch((error) => {
      if (errorCode(error) !== "ENOENT") throw error;
    });
  }
}
