// A scheduler on a simulated clock, whose jobs are lists of what it asked for.
import { typeArgument } from "../../src/formats/arguments.ts";
import { noEdits } from "../../src/schedule/edits.ts";
import { Scheduler } from "../../src/schedule/scheduler.ts";
import { assemble } from "../../src/schedule/sources.ts";
import { seededRandom } from "../support/random.ts";

export const [SECOND, MINUTE, HOUR, DAY] = [1000, 60_000, 3_600_000, 86_400_000];
export const iso = (ms) => new Date(ms).toISOString().replace(".000", "");
export const asValue = (plain) => typeArgument(JSON.stringify(plain));

export class Simulated {
  steady = 0;
  runs = [];
  skips = [];
  errors = [];
  warnings = [];
  wakes = 0;
  busy = 0;
  private offset;
  private timer;
  private scheduler;
  private saved = "[]";
  private readonly random;

  constructor(
    start,
    private jobs,
    seed = 1,
  ) {
    this.offset = Date.parse(start);
    this.random = seededRandom(seed);
    this.start();
  }

  get now() {
    return this.steady + this.offset;
  }

  get times() {
    return this.runs.map(({ at }) => iso(at));
  }

  start() {
    const note = (list) => (run, cause) => list.push({ ...run, cause, at: this.now, steady: this.steady });
    const after = (delayMs, action) => {
      this.timer = { at: this.steady + Math.max(0, delayMs), action };
      return { cancel: () => (this.timer = undefined) };
    };
    this.scheduler = new Scheduler({
      clock: { wallMs: () => this.now, steadyMs: () => this.steady, after },
      launcher: { role: "minion", start: note(this.runs), skip: note(this.skips), unfinished: () => this.busy },
      log: {
        debug() {},
        info() {},
        warning: (text) => this.warnings.push(text),
        error: (text, { schedule }) => this.errors.push(`${schedule}: ${text}`),
      },
      random: () => this.random.next(),
      earlier: new Map(JSON.parse(this.saved)),
      onProgress() {},
    });
    this.set(this.jobs);
  }

  set(jobs) {
    this.jobs = jobs;
    const whens = asValue({ "tea time": "4pm UTC" });
    this.scheduler.update(assemble({ config: asValue(jobs), pillar: new Map(), whens, returners: [] }, noEdits()));
    return this;
  }

  pass(ms) {
    const end = this.steady + ms;
    while (this.timer && this.timer.at <= end) {
      const { at, action } = this.timer;
      [this.steady, this.timer] = [Math.max(at, this.steady), undefined];
      this.wakes++;
      action();
    }
    this.steady = end;
    return this;
  }

  /** Timers stand still meanwhile. */
  suspend(ms) {
    this.steady += ms;
    if (this.timer) this.timer.at += ms;
    return this;
  }

  stepClock(ms) {
    this.offset += ms;
    return this;
  }

  restartAfter(ms) {
    this.scheduler.close();
    this.saved = JSON.stringify([...this.scheduler.progress()]);
    this.steady += ms;
    this.start();
    return this;
  }
}

export const simulate = (start, options, seed?) =>
  new Simulated(start, { job: { function: "test.ping", timezone: "UTC", ...options } }, seed);
