// Batches. How many more hosts may start follows from the host records alone, so a batch survives a restart.
import { type BatchPolicy, type HostRecord, isFinal, succeeded } from "../../store/records.ts";
import { Failure } from "../../value/failure.ts";

export interface BatchState {
  readonly places: number;
  /** Why no further host will start. */
  readonly halted: string | undefined;
  /** When a place frees up with no news from any host. */
  readonly changesAt: number;
}

/** `timeoutMs` is how long an unreachable host keeps its place. After that it counts as failed. */
export function batchState(
  policy: BatchPolicy,
  timeoutMs: number,
  hosts: Iterable<HostRecord>,
  now: number,
): BatchState {
  let started = 0;
  let active = 0;
  let changesAt = Number.POSITIVE_INFINITY;
  const failed: string[] = [];
  for (const host of hosts) {
    if (host.sentAt === undefined) continue;
    started++;
    const heldMs = isFinal(host) ? policy.waitMs : host.status === "unreachable" ? timeoutMs : Number.POSITIVE_INFINITY;
    const isHeld = heldMs > 0 && now < host.changedAt + heldMs;
    if (isHeld) {
      active++;
      changesAt = Math.min(changesAt, host.changedAt + heldMs);
    }
    if ((isFinal(host) ? !succeeded(host) : !isHeld) && !isExcused(policy, host)) failed.push(host.minion);
  }
  const isHalted = failed.length >= (policy.failuresMax ?? Number.POSITIVE_INFINITY);
  const names = failed.length > 3 ? `${failed.length} hosts` : failed.join(", ");
  return {
    places: freePlaces(policy.sizes, started, active),
    halted: isHalted ? `The batch stopped after ${names} failed.` : undefined,
    changesAt,
  };
}

function isExcused({ mayFail, mayGoDown }: BatchPolicy, { minion, status }: HostRecord): boolean {
  const isDown = status === "died" || status === "unreachable";
  return Boolean(mayFail?.includes(minion) || (isDown && (mayGoDown === true || mayGoDown?.includes(minion))));
}

function freePlaces(sizes: readonly number[], started: number, active: number): number {
  let before = 0;
  for (const [index, size] of sizes.entries()) {
    if (started === before && active > 0) return 0;
    if (index === sizes.length - 1) return Math.max(0, size - active);
    if (started < before + size) return before + size - started;
    before += size;
  }
  return 0;
}

const SIZE = /^\s*(?:\d{1,9}|\d{1,9}(?:\.\d+)?%)\s*$/;

export const BATCH_SIZES = "a count or a percentage above 0, or several such as 1,10%,50%";

export const isBatchSizes = (text: string): boolean =>
  text.split(",").every((part) => SIZE.test(part) && Number.parseFloat(part) > 0);

/** As in Salt, a percentage rounds down, but never to nothing. */
export function batchSizes(text: string, hostCount: number): number[] {
  if (!isBatchSizes(text)) throw new Failure(`'${text}' is not a batch size. Give ${BATCH_SIZES}.`);
  return text.split(",").map((part) => {
    const size = Number.parseFloat(part);
    return part.includes("%") ? Math.max(1, Math.floor((size * hostCount) / 100)) : size;
  });
}
