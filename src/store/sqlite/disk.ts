// The disk under the SQLite store. Removing rows takes room too, so some is set aside for getting out of a full disk.
import { closeSync, fstatSync, ftruncateSync, openSync, statfsSync, writeSync } from "node:fs";
import { limits } from "../../config/limits.ts";
import { errorCode } from "../../value/failure.ts";

const PIECE_BYTES = 64 * 1024;
const FULL_CODES = ["ENOSPC", "EDQUOT", "SQLITE_FULL", "SQLITE_IOERR_SHMSIZE"];

export const isDiskFull = (error: unknown): boolean => FULL_CODES.includes(errorCode(error) ?? "");

export class StoreDisk {
  readonly reserveBytes: number;
  private readonly fd: number;

  constructor(private readonly reservePath: string) {
    this.fd = openSync(reservePath, "a", 0o600);
    const { blocks, bsize } = statfsSync(reservePath);
    this.reserveBytes = Math.min(limits.storeReserveBytes, Math.floor((blocks * bsize) / 4) || Infinity);
  }

  freeBytes(): number {
    const { blocks, bfree, bavail, bsize } = statfsSync(this.reservePath);
    // A file system with no fixed size reports no blocks at all.
    return blocks === 0 ? Infinity : (process.geteuid?.() === 0 ? bfree : bavail) * bsize;
  }

  releaseReserve(): void {
    ftruncateSync(this.fd);
  }

  /** Takes back as much of the reserve as there is room for. */
  fillReserve(): void {
    try {
      for (let left = this.reserveBytes - fstatSync(this.fd).size; left > 0; ) {
        // Random, since a file system that compresses would give zeros no room.
        left -= writeSync(this.fd, crypto.getRandomValues(new Uint8Array(Math.min(left, PIECE_BYTES))));
      }
    } catch (error) {
      if (!isDiskFull(error)) throw error;
    }
  }

  close(): void {
    closeSync(this.fd);
  }
}
