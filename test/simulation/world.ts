// Simulated time. Everything happens in an event of one queue, so a seed decides the whole run.
import type { Clock, Timer } from "../../src/host/clock.ts";
import { Logger } from "../../src/host/log.ts";
import { seededRandom } from "../support/random.ts";

/** The master's wall clock at time zero. */
export const EPOCH_MS = Date.UTC(2030, 0, 1);

/** Far more than a run takes. It ends one that spins without time passing. */
const EVENTS_MAX = 100_000;

export const quietLog = new Logger("quiet");

export class World {
  /** True time, which no simulated process can read. */
  now = 0;
  readonly random;
  readonly trace: string[] = [];
  readonly violations: string[] = [];
  /** Latest first. Events that are due together run in the order made. */
  private readonly events: { at: number; action: (() => void) | undefined }[] = [];

  constructor(seed: number) {
    this.random = seededRandom(seed);
  }

  after(delayMs: number, action: () => void): Timer {
    const event = { at: this.now + Math.max(0, delayMs), action };
    this.events.splice(this.events.findLastIndex(({ at }) => at > event.at) + 1, 0, event);
    return { cancel: () => (event.action = undefined) };
  }

  /** Mostly short, and now and then up to `longestMs`: races need both. */
  delay(longestMs: number): number {
    return Math.floor(longestMs ** this.random.next());
  }

  say(text: string): void {
    this.trace.push(`${String(this.now).padStart(8)} ${text}`);
  }

  require(isTrue: unknown, violation: string): void {
    if (isTrue) return;
    this.violations.push(violation);
    this.say(`VIOLATION: ${violation}`);
  }

  /** False if `deadline` comes first. */
  async runUntil(isDone: () => boolean, deadline: number): Promise<boolean> {
    for (let count = 0; !isDone(); count++) {
      const event = this.events.pop();
      if (!event || event.at > deadline || count > EVENTS_MAX) return false;
      if (!event.action) continue;
      this.now = event.at;
      event.action();
      // Lets every promise that the event settled run its course.
      await new Promise(setImmediate);
    }
    return true;
  }
}

/** One run of a daemon, and its clock. Once it is killed, nothing that it waited for ever happens. */
export class Process implements Clock {
  isAlive = true;

  constructor(
    private readonly world: World,
    readonly wallMs: () => number,
    readonly steadyMs: () => number,
  ) {}

  after(delayMs: number, action: () => void): Timer {
    return this.world.after(Math.ceil(delayMs), () => this.isAlive && action());
  }

  sleep(delayMs: number): Promise<void> {
    return new Promise((resolve) => this.after(delayMs, resolve));
  }
}
