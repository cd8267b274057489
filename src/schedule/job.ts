// One scheduled job in a running daemon: it runs or skips each time that comes, and accounts for those that it missed.
import { limits } from "../config/limits.ts";
import type { Logger } from "../host/log.ts";
import { messageOf } from "../value/failure.ts";
import type { Definition } from "./definition.ts";
import type { JobProgress } from "./progress.ts";
import { barAt, type Due, newPosition, type Skip, Timeline } from "./timeline.ts";

export interface Run {
  readonly name: string;
  readonly definition: Definition;
  /** The same for the same due time of a job, even after a crash. */
  readonly id: string;
}

/** The daemon's side. `start` and `skip` throw if it can hold no further job. */
export interface Launcher {
  readonly role: "master" | "minion";
  start(run: Run): void;
  skip(run: Run, cause: string): void;
  /** The job's runs that have not ended, those of an earlier run of the daemon included. */
  unfinished(name: string): number;
  /** When the daemon before this one last started or skipped the job. The master knows a run by its id instead. */
  lastStartBefore?(name: string): number | undefined;
}

export interface JobParts {
  readonly launcher: Launcher;
  readonly log: Logger;
  random(): number;
}

/** Where a job takes up. `since` is when its times began to count, unless `before` knows better. */
export function resume(
  definition: Definition,
  isEnabled: boolean,
  before: JobProgress | undefined,
  { since, now, random }: { since: number; now: number; random: () => number },
): JobProgress {
  const { kind, key } = definition.trigger;
  const known = before?.position.key === key ? before : undefined;
  if (known?.isEnabled) return { ...known, position: { ...known.position }, isEnabled };
  // A `once` whose time was over before it was first seen still gets its record.
  const start = kind === "interval" ? now : kind === "once" && !known ? 0 : since;
  const doneTo = known && kind !== "interval" ? Math.max(start, known.position.doneTo) : start;
  return {
    position: newPosition(definition, doneTo, random),
    isEnabled,
    lastRunAt: before?.lastRunAt,
    extrasDoneTo: since,
  };
}

const extraAt = ({ extrasAt }: Definition, { extrasDoneTo = 0 }: JobProgress): number =>
  Math.min(...extrasAt.filter((at) => at > extrasDoneTo));

/** Infinity if the job will not run again. */
export function nextRunAt(definition: Definition, progress: JobProgress, timeline: Timeline): number {
  const { isEnabled, makeUpAt = Number.POSITIVE_INFINITY } = progress;
  return isEnabled ? Math.min(timeline.nextAt, makeUpAt, extraAt(definition, progress)) : Number.POSITIVE_INFINITY;
}

/** Whether `skip_explicit` names a run that is due at one of these instants. */
const isLeftOut = ({ skipsAt }: Definition, ...instants: number[]): boolean =>
  instants.some((at) => skipsAt.includes(Math.floor(at / 1000) * 1000));

const LEFT_OUT: Skip = { reason: "skip_explicit", cause: "The job's skip_explicit names this run." };
const DRY_RUN: Skip = { reason: "dry_run", cause: "The job has dry_run: True." };

const timeText = (ms: number): string => new Date(ms).toISOString().replace(/\.\d+Z$/, "Z");

export class ScheduledJob {
  readonly timeline: Timeline;
  /** The skips in a row for one reason, and how many of them have no record yet. */
  private streak: { skip: Skip; count: number; unrecorded: number; recordedAt: number } | undefined;

  constructor(
    readonly name: string,
    readonly definition: Definition,
    readonly progress: JobProgress,
    private readonly parts: JobParts,
  ) {
    this.timeline = new Timeline(definition, progress.position, parts.random);
  }

  get nextAt(): number {
    return nextRunAt(this.definition, this.progress, this.timeline);
  }

  /** Accounts for the times before `watchedSince`, from which on this daemon has answered for the job. */
  begin(watchedSince: number, now: number, isFirstSight: boolean): void {
    const { timeline, definition } = this;
    if (!this.progress.isEnabled) return;
    timeline.followStep(0, now);
    if (isFirstSight) this.passStarted(now);
    const runsNow = isFirstSight && definition.options.run_on_start;
    const { trigger } = definition;
    if (isFirstSight || trigger.kind === "once") {
      // An interval keeps its last overdue run, or a host that is often off might never have one.
      const due = timeline.takeDue(watchedSince - (trigger.kind === "interval" && !runsNow ? trigger.everyMs : 0));
      const why = `the ${this.parts.launcher.role} was not running, or did not have the job yet`;
      if (due) this.miss(due, due.count, why, now);
    }
    if (!runsNow) return;
    if (trigger.kind === "interval") timeline.moveTo(now);
    this.run(crypto.randomUUID(), now);
  }

  /** Carries on from another master. The last time that fell in the hand-over is left for `fire`. */
  takeOver(now: number): void {
    const { timeline, definition, progress } = this;
    if (!progress.isEnabled) return;
    timeline.followStep(0, now);
    const { trigger } = definition;
    const due = timeline.takeDue(now - (trigger.kind === "interval" ? trigger.everyMs : limits.scheduleHandOverMsMax));
    if (due) this.miss(due, due.count, "the cluster had no leader", now);
  }

  /** However many times have come, there is one run. */
  fire(now: number): void {
    const { definition, progress } = this;
    const extra = extraAt(definition, progress);
    const due = this.timeline.takeDue(now);
    const why = `the ${this.parts.launcher.role} was held up or suspended, or its clock was set forward`;
    if (due && due.count > 1) this.miss(due, due.count - 1, why, now);
    const id = due?.lastId ?? (extra <= now ? `extra${extra}` : `after${progress.makeUpAt}`);
    const instants = due ? [progress.position.doneTo, ...(due.count === 1 ? [due.firstAt] : [])] : [extra];
    // A run that was asked for by its time still happens if one that is left out falls with it.
    const isWanted = extra <= now && !isLeftOut(definition, extra);
    const bar = barAt(definition, now) ?? (!isWanted && isLeftOut(definition, ...instants) ? LEFT_OUT : undefined);
    progress.makeUpAt = bar?.makeUpAt;
    if (extra <= now) progress.extrasDoneTo = now;
    if (bar) this.skip(id, bar, now);
    else this.run(id, now);
  }

  /** Gives the cause if the job did not start. */
  run(id: string, now: number): string | undefined {
    const { name, definition, progress } = this;
    const { launcher, log } = this.parts;
    const { maxrunning, jid_include, dry_run } = definition.options;
    if (dry_run || (jid_include && launcher.unfinished(name) >= maxrunning)) {
      const cause = `The job was still running, and its maxrunning is ${maxrunning}.`;
      const skip = dry_run ? DRY_RUN : { reason: "maxrunning", cause };
      this.skip(id, skip, now);
      return skip.cause;
    }
    try {
      launcher.start({ name, definition, id });
    } catch (error) {
      this.skip(id, { reason: "refused", cause: messageOf(error) }, now);
      return messageOf(error);
    }
    log.debug("Started a scheduled job.", { schedule: name });
    this.endStreak();
    [progress.lastRunAt, progress.skipped] = [now, undefined];
    return undefined;
  }

  endStreak(): void {
    this.recordShared();
    this.streak = undefined;
  }

  /** Progress is noted after a run starts, so a crash can leave a run that only the daemon's journal knows of. */
  private passStarted(now: number): void {
    const { progress } = this;
    const at = this.parts.launcher.lastStartBefore?.(this.name);
    if (at === undefined || at > now || at < this.nextAt) return;
    this.timeline.takeDue(at);
    progress.extrasDoneTo = at;
    if (at >= (progress.makeUpAt ?? 0)) progress.makeUpAt = undefined;
  }

  private miss({ firstAt, firstId, isExact }: Due, count: number, why: string, now: number): void {
    const runs = count === 1 ? "the run due at" : `${count}${isExact ? "" : " or more"} runs, the first due at`;
    const cause = `The job missed ${runs} ${timeText(firstAt)}: ${why}.`;
    this.progress.skipped = { at: now, reason: "missed", cause };
    this.record(firstId, cause);
  }

  private skip(id: string, skip: Skip, now: number): void {
    this.progress.skipped = { at: now, reason: skip.reason, cause: skip.cause };
    if (this.streak?.skip.reason !== skip.reason) this.endStreak();
    this.streak ??= { skip, count: 0, unrecorded: 0, recordedAt: now };
    const { streak } = this;
    if (++streak.count <= limits.scheduleSkipsSingly) {
      this.record(id, skip.cause);
    } else {
      streak.unrecorded++;
      if (Math.abs(now - streak.recordedAt) < limits.scheduleSkipsSharedMs) return;
      this.recordShared();
    }
    streak.recordedAt = now;
  }

  private recordShared(): void {
    if (!this.streak?.unrecorded) return;
    const { skip, unrecorded } = this.streak;
    this.streak.unrecorded = 0;
    this.record(crypto.randomUUID(), `${skip.cause} Runs skipped for this since the last record: ${unrecorded}.`);
  }

  private record(id: string, cause: string): void {
    const { name, definition } = this;
    const { launcher, log } = this.parts;
    log.info(`Skipped a scheduled job. ${cause}`, { schedule: name });
    try {
      launcher.skip({ name, definition, id }, cause);
    } catch (error) {
      log.error(`Cannot record the skip. ${messageOf(error)}`, { schedule: name });
    }
  }
}
