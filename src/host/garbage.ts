// Frees large buffers early. Left to itself, the engine lets a stream of them pile up to many times what is in use.
import { edenGC, gcAndSweep } from "bun:jsc";
import { limits } from "../config/limits.ts";

let allowedBytes = limits.garbageBytesMax;
let pendingBytes = 0;
let fullAtBytes = 0;
let isDue = false;

const spared = new WeakSet<ArrayBufferLike>();

/** For bytes that have a buffer of their own, which nothing uses any more. */
export function freeNow({ buffer }: Uint8Array): void {
  if (buffer instanceof ArrayBuffer && !spared.has(buffer)) buffer.transfer(0);
}

/** Leaves the bytes to the collector. Whoever keeps a large return after it is stored and announced must say so. */
export const spare = ({ buffer }: Uint8Array): void => void spared.add(buffer);

/** Counts buffers that this thread has just finished with. */
export function noteGarbage(bytes: number): void {
  pendingBytes += bytes;
  if (isDue || pendingBytes < allowedBytes) return;
  isDue = true;
  setImmediate(collect);
}

/** Most buffers die young, and a full collection waits until the others add up. Both cost more as the heap grows. */
function collect(): void {
  if (edenGC() > fullAtBytes) {
    const liveBytes = gcAndSweep();
    allowedBytes = Math.max(limits.garbageBytesMax, liveBytes / 2);
    fullAtBytes = liveBytes + allowedBytes;
  }
  pendingBytes = 0;
  isDue = false;
}
