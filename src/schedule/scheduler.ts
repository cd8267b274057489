// Runs a schedule, for either daemon. It sleeps on one timer, and knows no file, process or socket.
import { limits } from "../config/limits.ts";
import type { Clock, Timer } from "../host/clock.ts";
import { Failure, messageOf } from "../value/failure.ts";
import { equals, type Value } from "../value/value.ts";
import { checkDefinition } from "./definition.ts";
import { type JobParts, resume, ScheduledJob } from "./job.ts";
import type { Progress } from "./progress.ts";
import type { Entry, Schedule } from "./sources.ts";

interface SchedulerParts extends JobParts {
  readonly clock: Clock;
  /** As the last run of the daemon left it. */
  readonly earlier: Progress;
  /** `earlier` is from another master, or from before a loss of the database, so this is no start of its jobs. */
  readonly isTakeOver?: boolean;
  onProgress(): void;
}

/** Less than this is the time between reading one clock and the other. */
const STEP_MS_MIN = 100;

const SOURCE_NAMES = { pillar: "pillar", config: "configuration", saved: "schedule file", passing: "schedule file" };

export class Scheduler {
  readonly jobs = new Map<string, ScheduledJob>();
  /** What each name was last built from, so that an unchanged job is left alone and a bad one is logged once. */
  private readonly inputs = new Map<string, Value>();
  private timer: Timer | undefined;
  private wallOffsetMs: number;
  private updatedAt: number | undefined;

  constructor(private readonly parts: SchedulerParts) {
    this.wallOffsetMs = parts.clock.wallMs() - parts.clock.steadyMs();
  }

  progress(): Progress {
    return new Map(Array.from(this.jobs, ([name, job]) => [name, job.progress]));
  }

  update(schedule: Schedule): void {
    const now = this.now();
    let hasChanged = this.updatedAt === undefined;
    for (const name of this.inputs.keys()) {
      if (schedule.jobs.has(name)) continue;
      this.drop(name);
      this.inputs.delete(name);
      hasChanged = true;
    }
    for (const [name, entry] of schedule.jobs) {
      const input = [entry.given, schedule.defaults, schedule.whens, schedule.enabled ?? true];
      if (equals(input, this.inputs.get(name) ?? null)) continue;
      this.inputs.set(name, input);
      this.build(name, entry, schedule, now);
      hasChanged = true;
    }
    this.updatedAt = now;
    if (hasChanged) this.parts.onProgress();
    this.wake();
  }

  /** Runs a job out of turn. Gives the cause if it did not start. */
  runNow(name: string): string | undefined {
    const job = this.jobs.get(name);
    if (!job) return `The ${this.parts.launcher.role} has no valid job of that name.`;
    const cause = job.run(crypto.randomUUID(), this.now());
    this.parts.onProgress();
    return cause;
  }

  /** The job was run out of turn elsewhere. */
  noteRun(name: string, at: number): void {
    const job = this.jobs.get(name);
    if (!job) return;
    [job.progress.lastRunAt, job.progress.skipped] = [at, undefined];
    this.parts.onProgress();
  }

  close(): void {
    this.timer?.cancel();
    for (const job of this.jobs.values()) job.endStreak();
  }

  private drop(name: string): ScheduledJob | undefined {
    const job = this.jobs.get(name);
    job?.endStreak();
    this.jobs.delete(name);
    return job;
  }

  private build(name: string, entry: Entry, schedule: Schedule, now: number): void {
    const { parts, updatedAt } = this;
    const old = this.drop(name);
    try {
      if (this.jobs.size >= limits.schedulesMax) throw new Failure(`There are ${limits.schedulesMax} jobs already.`);
      const definition = checkDefinition(name, entry.given, schedule);
      for (const warning of definition.warnings) parts.log.warning(warning, { schedule: name });
      const before = updatedAt === undefined ? parts.earlier.get(name) : old?.progress;
      const since = Math.min(now, Math.max(entry.since ?? now, updatedAt ?? 0));
      const isEnabled = definition.options.enabled && schedule.enabled !== false;
      const progress = resume(definition, isEnabled, before, { since, now, random: parts.random });
      // An edit must not start a further run that it dates in the past, nor lose one that has just come due.
      if (old) progress.extrasDoneTo = Math.min(now, old.nextAt - 1);
      const job = new ScheduledJob(name, definition, progress, parts);
      this.jobs.set(name, job);
      const isCarriedOn = old?.progress.isEnabled && old.definition.trigger.key === definition.trigger.key;
      if (parts.isTakeOver && !old && before?.position.key === definition.trigger.key) job.takeOver(now);
      else if (!isCarriedOn) job.begin(updatedAt === undefined ? now : since, now, old === undefined);
    } catch (error) {
      const message = `A scheduled job in the ${SOURCE_NAMES[entry.source]} is left out. ${messageOf(error)}`;
      parts.log.error(message, { schedule: name });
    }
  }

  /** Reads the wall clock, and has the jobs follow any step that it has made. */
  private now(): number {
    const { clock, onProgress } = this.parts;
    const now = clock.wallMs();
    const stepMs = Math.round(now - clock.steadyMs() - this.wallOffsetMs);
    if (Math.abs(stepMs) < STEP_MS_MIN) return now;
    this.wallOffsetMs += stepMs;
    for (const job of this.jobs.values()) job.timeline.followStep(stepMs, now);
    onProgress();
    return now;
  }

  private wake(): void {
    const now = this.now();
    let nextAt = Number.POSITIVE_INFINITY;
    let hasFired = false;
    for (const job of this.jobs.values()) {
      if (job.nextAt <= now) {
        job.fire(now);
        hasFired = true;
      }
      nextAt = Math.min(nextAt, job.nextAt);
    }
    if (hasFired) this.parts.onProgress();
    this.timer?.cancel();
    if (!Number.isFinite(nextAt)) return;
    // Timers stand still in a suspend, and know nothing of the wall clock.
    this.timer = this.parts.clock.after(Math.min(nextAt - now, limits.scheduleSleepMsMax), () => this.wake());
  }
}
