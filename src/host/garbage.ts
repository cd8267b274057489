// Frees memory early. Left to itself, the engine lets garbage pile up to many times what is in use.
import { edenGC, gcAndSweep } from "bun:jsc";
import { limits } from "../config/limits.ts";
import { type Clock, every, type Timer } from "./clock.ts";

const SPELL_MS = 5000;
/** Less work than this leaves too little behind to pay for a full collection. */
const BUSY_CPU_MS = 500;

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
  if (edenGC() > fullAtBytes) collectAll();
  pendingBytes = 0;
  isDue = false;
}

function collectAll(): void {
  const liveBytes = gcAndSweep();
  allowedBytes = Math.max(limits.garbageBytesMax, liveBytes / 2);
  fullAtBytes = liveBytes + allowedBytes;
}

/** Collects when the work falls by a third. What a job to a whole fleet leaves is too old for an idle engine to collect. */
export function collectAfterBursts(clock: Clock): Timer {
  let usage = process.cpuUsage();
  let busiestCpuMs = 0;
  return every(clock, SPELL_MS, () => {
    const { user, system } = process.cpuUsage(usage);
    const cpuMs = (user + system) / 1000;
    const hasEased = busiestCpuMs > Math.max(BUSY_CPU_MS, 1.5 * cpuMs);
    if (hasEased) collectAll();
    busiestCpuMs = hasEased ? cpuMs : Math.max(busiestCpuMs, cpuMs);
    usage = process.cpuUsage();
  });
}
