// A minion's copies of served files, named by content hash. Any number of jobs may use one folder at once.
import {
  closeSync,
  constants,
  fstatSync,
  ftruncateSync,
  lutimesSync,
  mkdirSync,
  openSync,
  readdirSync,
  renameSync,
  rmSync,
  statSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { limits } from "../config/limits.ts";
import { Handle } from "../host/handle.ts";
import { addon } from "../host/native/load.ts";
import { unlessRefused } from "../host/system-file.ts";
import { hashBytes, hashDescriptor } from "./hash.ts";

export type CacheLimits = Pick<typeof limits, "fileCacheBytesMax" | "fileCacheIdleMsMax" | "fileCacheGraceMs">;

const APPEND = constants.O_RDWR | constants.O_APPEND | constants.O_CREAT | constants.O_NOFOLLOW;

/** Nothing is flushed to disk: a copy is checked on every use, so one that a crash spoilt is fetched again. */
export class BlobCache {
  constructor(
    private readonly folder: string,
    private readonly bounds: CacheLimits = limits,
  ) {}

  pathOf(hash: string): string {
    return join(this.folder, hash);
  }

  /** Whether an intact copy is here. It then counts as recently used. */
  has(hash: string): boolean {
    using copy = Handle.open(this.pathOf(hash));
    if (!copy?.stat().isFile() || copy.reading(hashDescriptor) !== hash) return false;
    const now = new Date();
    utimesSync(copy.path, now, now);
    return true;
  }

  /** Counts a copy as recently used, without checking it. False if there is none. */
  touch(hash: string): boolean {
    const now = Date.now() / 1000;
    return !!unlessRefused(() => {
      lutimesSync(this.pathOf(hash), now, now);
      return true;
    });
  }

  /** False if the bytes do not have this hash. */
  store(hash: string, bytes: Uint8Array): boolean {
    if (hashBytes(bytes) !== hash) return false;
    const path = this.privatePath(hash);
    writeFileSync(path, bytes, { mode: 0o600, flag: "wx" });
    renameSync(path, this.pathOf(hash));
    return true;
  }

  /** Gathers a file piece by piece, from where an interrupted job left it. False if the hash comes out wrong. */
  download(hash: string, size: number, pieceAt: (offset: number) => Uint8Array): boolean {
    const { fd, path } = this.claimPartial(hash);
    try {
      const completeFrom = (start: number) => {
        ftruncateSync(fd, start);
        for (let offset = start; offset < size; ) {
          const piece = pieceAt(offset);
          if (piece.length === 0) return false;
          writeFileSync(fd, piece);
          offset += piece.length;
        }
        return hashDescriptor(fd) === hash;
      };
      const kept = fstatSync(fd).size;
      const isIntact = completeFrom(kept) || (kept > 0 && completeFrom(0));
      if (isIntact) renameSync(path, this.pathOf(hash));
      else rmSync(path, { force: true });
      return isIntact;
    } finally {
      closeSync(fd);
    }
  }

  /** Makes the folder, and removes what is too old or too much once `incomingBytes` more have arrived. */
  makeRoom(incomingBytes: number): void {
    mkdirSync(this.folder, { recursive: true, mode: 0o700 });
    const copies = readdirSync(this.folder).flatMap((name) => {
      const stat = statSync(this.pathOf(name), { throwIfNoEntry: false });
      return stat?.isFile() ? [{ name, size: stat.size, idleMs: Date.now() - stat.mtimeMs }] : [];
    });
    let total = copies.reduce((sum, { size }) => sum + size, incomingBytes);
    const { fileCacheBytesMax, fileCacheIdleMsMax, fileCacheGraceMs } = this.bounds;
    for (const { name, size, idleMs } of copies.sort((a, b) => b.idleMs - a.idleMs)) {
      if (idleMs < fileCacheGraceMs || (total <= fileCacheBytesMax && idleMs < fileCacheIdleMsMax)) break;
      rmSync(this.pathOf(name), { force: true });
      total -= size;
    }
  }

  /** The shared partial file if no other job has it; otherwise one of our own, so that nobody waits. */
  private claimPartial(hash: string): { fd: number; path: string } {
    const shared = `${this.pathOf(hash)}.part`;
    const fd = openSync(shared, APPEND, 0o600);
    // Its last holder may have renamed it into place between our opening and our locking.
    if (addon().tryLock(fd) && statSync(shared, { throwIfNoEntry: false })?.ino === fstatSync(fd).ino) {
      return { fd, path: shared };
    }
    closeSync(fd);
    const path = this.privatePath(hash);
    return { fd: openSync(path, APPEND | constants.O_EXCL, 0o600), path };
  }

  private privatePath(hash: string): string {
    return `${this.pathOf(hash)}.${crypto.randomUUID()}`;
  }
}
