// Translates the master's deadlines to a minion's clock, so that expiry never needs the two clocks to agree.
import type { Clock } from "../../host/clock.ts";

/** Enough to outlast a run of delayed heartbeats, and few enough that drift does not build up. */
const READINGS_KEPT = 8;

export class PeerClock {
  private readonly offsets: number[] = [];

  constructor(private readonly clock: Clock) {}

  /** The reading was taken before it arrived, so the offset that it gives can only be too small. */
  observe(peerMs: number): void {
    this.offsets.push(peerMs - this.clock.steadyMs());
    if (this.offsets.length > READINGS_KEPT) this.offsets.shift();
  }

  /** Never later than the true moment: a delayed message can make a job expire early, but not start late. */
  at(wallMs: number): number {
    return Math.floor(this.clock.steadyMs() + Math.max(...this.offsets) + (wallMs - this.clock.wallMs()));
  }
}
