// Collects large buffers early. Left to itself, the engine lets a stream of them pile up to many times what is in use.
import { gcAndSweep } from "bun:jsc";
import { limits } from "../config/limits.ts";

let allowedBytes = limits.garbageBytesMax;
let pendingBytes = 0;
let isDue = false;

/** Counts buffers that this thread has just finished with. */
export function noteGarbage(bytes: number): void {
  pendingBytes += bytes;
  if (isDue || pendingBytes < allowedBytes) return;
  isDue = true;
  setImmediate(() => {
    // A collection costs in proportion to the heap, so a large heap gets fewer of them.
    allowedBytes = Math.max(limits.garbageBytesMax, gcAndSweep() / 2);
    pendingBytes = 0;
    isDue = false;
  });
}
