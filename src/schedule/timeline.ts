// When one job is due. Times are wall-clock milliseconds, which the caller passes in.
import { limits } from "../config/limits.ts";
import type { Definition } from "./definition.ts";
import { currentInstant, endOfSpanAt, isDated } from "./moment.ts";

/** How far a job has come. It outlives the daemon. */
export interface Position {
  /** The trigger that it belongs to. */
  readonly key: string;
  /** Every time up to this one has been dealt with. It is without splay, so splay never moves the later ones. */
  doneTo: number;
  /** Numbers an interval's times, which have no names on the calendar. It starts at random. */
  serial: number;
  /** Where the next run lies in its splay window, from 0 to 1. */
  splayShare: number;
}

/** The times that have come since the last look. Each id is that time's alone, and the same after a restart. */
export interface Due {
  readonly count: number;
  /** False if there were too many to count. */
  readonly isExact: boolean;
  readonly firstAt: number;
  readonly firstId: string;
  readonly lastId: string;
}

const NEVER = Number.POSITIVE_INFINITY;

export class Timeline {
  /** With splay. Infinity if the job will not run again. */
  nextAt = NEVER;
  private plainAt = NEVER;

  constructor(
    private readonly definition: Definition,
    readonly position: Position,
    private readonly random: () => number,
  ) {
    this.moveTo(position.doneTo);
  }

  /** Leaves every time up to `ms` behind. An interval counts from there. */
  moveTo(ms: number): void {
    const { trigger, until } = this.definition;
    this.position.doneTo = ms;
    const hasEnded = until !== undefined && isDated(until) && ms >= currentInstant(until, ms);
    this.plainAt = hasEnded ? NEVER : trigger.kind === "interval" ? ms + trigger.everyMs : trigger.next(ms);
    this.nextAt = this.plainAt + this.splayMs();
  }

  /** The wall clock has stepped by `stepMs`, to `now`. An interval moves with it, and so keeps to the steady clock. */
  followStep(stepMs: number, now: number): void {
    const { kind } = this.definition.trigger;
    const { doneTo } = this.position;
    if (kind === "interval") this.moveTo(Math.min(doneTo + stepMs, now));
    else if (kind === "calendar" && doneTo > now + limits.scheduleSetBackMsMax) this.moveTo(now);
  }

  takeDue(now: number): Due | undefined {
    if (this.nextAt > now) return undefined;
    const { position, nextAt: firstAt, plainAt: first } = this;
    const { count, isExact, last } = this.timesUpTo(now - this.splayMs());
    const isInterval = this.definition.trigger.kind === "interval";
    const [firstId, lastId] = isInterval ? [`n${position.serial + 1}`, `n${position.serial + count}`] : [first, last];
    position.serial += count;
    this.moveTo(last);
    // In a window that is wide for the gap, fresh draws would bunch runs up, or even swap them.
    const [start, end] = this.definition.options.splay ?? [0, 0];
    if ((end - start) * 1000 <= (this.plainAt - last) / 2) position.splayShare = this.random();
    this.nextAt = this.plainAt + this.splayMs();
    return { count, isExact, firstAt, firstId: String(firstId), lastId: String(lastId) };
  }

  private timesUpTo(ms: number): { count: number; isExact: boolean; last: number } {
    const { trigger } = this.definition;
    if (trigger.kind === "interval") {
      const further = Math.floor((ms - this.plainAt) / trigger.everyMs);
      return { count: further + 1, isExact: true, last: this.plainAt + further * trigger.everyMs };
    }
    let last = this.plainAt;
    for (let count = 1; count < limits.scheduleMissedCountMax; count++) {
      const next = trigger.next(last);
      if (next > ms) return { count, isExact: true, last };
      last = next;
    }
    return { count: limits.scheduleMissedCountMax, isExact: false, last: ms };
  }

  private splayMs(): number {
    const [start, end] = this.definition.options.splay ?? [0, 0];
    return Math.round((start + (end - start) * this.position.splayShare) * 1000);
  }
}

/** The position of a job whose times count from `since`. */
export const newPosition = ({ trigger }: Definition, since: number, random: () => number): Position => ({
  key: trigger.key,
  doneTo: since,
  serial: Math.floor(random() * 2 ** 48),
  splayShare: random(),
});

/** `reason` is Salt's word for it, where it has one. */
export interface Skip {
  readonly reason: string;
  readonly cause: string;
  /** When to make up for the run. */
  readonly makeUpAt?: number | undefined;
}

/** Why the job may not run at this time. */
export function barAt({ range, skipRange, after, until, options }: Definition, now: number): Skip | undefined {
  if (until && now >= currentInstant(until, now))
    return { reason: "until_passed", cause: `The job runs only until ${options.until}.` };
  if (after && now < currentInstant(after, now))
    return { reason: "after_not_passed", cause: `The job runs only after ${options.after}.` };
  if (range && (endOfSpanAt(range, now) !== undefined) === range.invert) {
    return range.invert
      ? { reason: "in_skip_range", cause: "The job was due inside its inverted range." }
      : { reason: "not_in_range", cause: "The job was due outside its range." };
  }
  const endsAt = skipRange && endOfSpanAt(skipRange, now);
  if (endsAt === undefined) return undefined;
  const makeUpAt = options.run_after_skip_range ? endsAt : undefined;
  return { reason: "in_skip_range", cause: "The job was due inside its skip_during_range.", makeUpAt };
}
