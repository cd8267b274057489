// Content hashes, and a bounded memory of them.
import { type BigIntStats, readSync } from "node:fs";
import { limits } from "../config/limits.ts";
import type { Handle } from "../host/handle.ts";

export const isHash = (text: unknown): text is string => typeof text === "string" && /^[0-9a-f]{64}$/.test(text);

export const hashBytes = (bytes: Uint8Array): string => Bun.CryptoHasher.hash("sha256", bytes, "hex");

/** Up to `length` bytes from `offset`; fewer at the end of the file. */
export function readRange(fd: number, offset: number, length: number): Uint8Array {
  const bytes = Buffer.allocUnsafe(length);
  let filled = 0;
  while (filled < length) {
    const count = readSync(fd, bytes, filled, length - filled, offset + filled);
    if (count === 0) break;
    filled += count;
  }
  return bytes.subarray(0, filled);
}

let block: Buffer | undefined;

/** Hashes a whole file in constant memory. */
export function hashDescriptor(fd: number, algorithm: Bun.SupportedCryptoAlgorithms = "sha256"): string {
  block ??= Buffer.allocUnsafe(limits.fileBatchBytes);
  const hasher = new Bun.CryptoHasher(algorithm);
  for (let offset = 0; ; ) {
    const count = readSync(fd, block, 0, block.length, offset);
    if (count === 0) return hasher.digest("hex");
    hasher.update(block.subarray(0, count));
    offset += count;
  }
}

/** Hashes by what `stat` says of a file. Snapshots can share one, since any write changes that. */
export class HashCache {
  /** The least recently used comes first. */
  private readonly hashes = new Map<string, string>();

  constructor(
    private readonly entriesMax = limits.hashCacheEntriesMax,
    private readonly wallMs: () => number = Date.now,
  ) {}

  hashOf(file: Handle, stat: BigIntStats): string {
    // A second write within one tick of the file system's clock would leave the times as they are.
    const isSettled = Math.abs(this.wallMs() - Number(stat.ctimeMs)) > limits.fileTimeGrainMs;
    const identity = `${stat.dev}:${stat.ino}:${stat.size}:${stat.mtimeNs}:${stat.ctimeNs}`;
    const hash = this.hashes.get(identity) ?? file.reading(hashDescriptor);
    this.hashes.delete(identity);
    if (isSettled) this.hashes.set(identity, hash);
    if (this.hashes.size > this.entriesMax) this.hashes.delete(this.hashes.keys().next().value ?? identity);
    return hash;
  }
}
