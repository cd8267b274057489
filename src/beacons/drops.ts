// Counts dropped events, and logs them without flooding the log in their place.
import { limits } from "../config/limits.ts";
import type { Clock, Timer } from "../host/clock.ts";

export class Drops {
  private total = 0;
  private logged = 0;
  private timer: Timer | undefined;

  constructor(
    private readonly clock: Clock,
    private readonly cause: string,
    private readonly warn: (message: string) => void,
  ) {}

  add(count: number): void {
    this.total += count;
    if (!this.timer) this.report();
  }

  /** Logs what has not been logged yet. */
  flush(): void {
    this.timer?.cancel();
    this.timer = undefined;
    const count = this.total - this.logged;
    if (count > 0) this.warn(`Dropped ${count} beacon event(s), ${this.total} in all: ${this.cause}.`);
    this.logged = this.total;
  }

  private report(): void {
    const hasNews = this.total > this.logged;
    this.flush();
    if (hasNews) this.timer = this.clock.after(limits.beaconDropLogMs, () => this.report());
  }
}
