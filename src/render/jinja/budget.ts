// Keeps a template within its limits of time and size.
import { limits } from "../../config/limits.ts";
import { checkTimeLimit } from "../../host/time-limit.ts";
import { Failure } from "../../value/failure.ts";

/** Reading what the process has used takes a system call, so it is read this seldom. */
const CHECK_INTERVAL_MS = 50;

interface Usage {
  readonly cpuMs: number;
  readonly peakBytes: number;
}

function currentUsage(): Usage {
  const { userCPUTime, systemCPUTime, maxRSS } = process.resourceUsage();
  return { cpuMs: (userCPUTime + systemCPUTime) / 1000, peakBytes: maxRSS * 1024 };
}

/** A template can start another render through a function. The outermost one's budget covers them all. */
let budget: { startUsage?: Usage; depth: number } | undefined;
let nextCheckMs = Number.POSITIVE_INFINITY;

export function withinBudget<T>(render: () => T): T {
  const outer = budget;
  const current = outer ?? { depth: 0 };
  if (current.depth >= limits.nestedRendersMax) {
    throw new Failure(`Renders are nested more than ${limits.nestedRendersMax} deep. Look for endless recursion.`);
  }
  budget = current;
  if (!outer) nextCheckMs = 0;
  current.depth++;
  try {
    return render();
  } finally {
    current.depth--;
    budget = outer;
  }
}

/** Called at each turn of a loop and each call. It also watches memory, which no limit on one value can. */
export function checkTime(): void {
  const nowMs = performance.now();
  if (nowMs < nextCheckMs || !budget) return;
  nextCheckMs = nowMs + CHECK_INTERVAL_MS;
  const usage = currentUsage();
  budget.startUsage ??= usage;
  if (usage.peakBytes - budget.startUsage.peakBytes > limits.renderMemoryBytesMax) {
    throw new Failure(`Rendering passed the limit of ${limits.renderMemoryBytesMax / 2 ** 20} MiB of memory.`);
  }
  if (usage.cpuMs - budget.startUsage.cpuMs > limits.renderCpuMsMax) {
    throw new Failure(`Rendering passed the limit of ${limits.renderCpuMsMax / 1000} s of processor time.`);
  }
  checkTimeLimit();
}

export function checkTextLength(length: number): void {
  if (length <= limits.templateTextLengthMax) return;
  throw new Failure(`The text would pass the limit of ${limits.templateTextLengthMax} characters.`);
}

export function checkItemCount(count: number): void {
  if (count <= limits.templateItemsMax) return;
  throw new Failure(`The value would pass the limit of ${limits.templateItemsMax} items.`);
}

export function checkIntegerBits(bits: number): void {
  if (bits <= limits.templateIntegerBitsMax) return;
  throw new Failure(`The integer would pass the limit of ${limits.templateIntegerBitsMax} bits.`);
}

/** `text` so many times, or nothing for a count below one. */
export function repeatText(text: string, count: number): string {
  if (count <= 0 || text === "") return "";
  checkTextLength(text.length * count);
  return text.repeat(count);
}

export function joinTexts(parts: readonly string[], separator = ""): string {
  let length = 0;
  for (const part of parts) length += part.length + separator.length;
  checkTextLength(length - separator.length);
  return parts.join(separator);
}
