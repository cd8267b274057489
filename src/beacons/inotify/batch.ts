// Gathers changes until things are quiet, so that the several steps of one edit make one event.
import { limits } from "../../config/limits.ts";
import { IN } from "../../host/inotify.ts";
import { dict } from "../../value/value.ts";
import type { BeaconEvent } from "../kind.ts";

export interface Change {
  /** The watched file or folder that saw it. */
  readonly tag: string;
  readonly path: string;
  /** One bit, and perhaps `IN.ISDIR`. */
  readonly mask: number;
  /** A file that is gone, which it is not if it comes back within the batch. */
  readonly isRemoval?: boolean;
}

const WRITES = IN.MODIFY | IN.CLOSE_WRITE;
const CHECK_MS = 10;
/** Well within what `setTimeout` can take. */
const WAIT_MS_MAX = 3_600_000;

const nameOf = (mask: number): string =>
  Object.entries(IN)
    .flatMap(([name, bit]) => (mask & bit ? `IN_${name}` : []))
    .join("|");

export class Batch {
  private readonly changes = new Set<Change>();
  private readonly byPath = new Map<string, Change[]>();
  /** Files that have been written and not yet closed. */
  private readonly open = new Set<string>();
  private timer: ReturnType<typeof setTimeout> | undefined;
  private firstAt = 0;
  private lastAt = 0;
  private nextSendAt = 0;

  constructor(
    private readonly coalesces: boolean,
    private readonly intervalMs: number,
    private readonly send: (events: BeaconEvent[]) => void,
  ) {}

  add(change: Change): void {
    const { path, mask } = change;
    const earlier = this.byPath.get(path) ?? [];
    this.lastAt = performance.now();
    if (this.changes.size === 0) this.firstAt = this.lastAt;
    // A file in a new folder may be both found there and reported by the kernel.
    const isCreatedTwice = mask & IN.CREATE && !earlier.some((other) => other.mask & (IN.DELETE | IN.MOVED_FROM));
    const merges = this.coalesces || change.isRemoval || mask & WRITES || isCreatedTwice;
    if (merges && earlier.some((other) => other.mask === mask)) return;
    earlier.push(change);
    this.byPath.set(path, earlier);
    this.changes.add(change);
    this.timer ??= setTimeout(() => this.check(), limits.beaconSettleMs);
    if (this.changes.size !== limits.beaconQueueMax) return;
    // Not from here, since sending may end the beacon while its caller still has work in hand.
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.flush(), 0);
  }

  setOpen(path: string, isOpen: boolean): void {
    if (isOpen && this.byPath.has(path)) this.open.add(path);
    else this.open.delete(path);
  }

  forget(path: string, which: (change: Change) => boolean | undefined): void {
    const earlier = this.byPath.get(path);
    if (!earlier) return;
    for (const change of earlier.filter(which)) this.changes.delete(change);
    const kept = earlier.filter((change) => this.changes.has(change));
    this.byPath.set(path, kept);
  }

  cancel(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
    for (const held of [this.changes, this.byPath, this.open]) held.clear();
  }

  private check(): void {
    const now = performance.now();
    const isQuiet = this.open.size === 0 && now - this.lastAt >= limits.beaconSettleMs;
    const isDue = isQuiet || now - this.firstAt >= limits.beaconSettleMsMax;
    if (isDue && now >= this.nextSendAt) this.flush();
    else this.timer = setTimeout(() => this.check(), Math.min(Math.max(this.nextSendAt - now, CHECK_MS), WAIT_MS_MAX));
  }

  private flush(): void {
    const changes = [...this.changes];
    this.cancel();
    if (changes.length === 0) return;
    this.nextSendAt = performance.now() + this.intervalMs;
    this.send(changes.map(({ tag, path, mask }) => ({ tag, data: dict({ path, change: nameOf(mask) }) })));
  }
}
