// When a link is due a heartbeat, and when it is dead. Each side ticks four times an interval.

export const TICKS_PER_HEARTBEAT = 4;

/** Just under three intervals. Ticks are counted, not timed, so a side that was itself stopped blames nobody. */
const SILENT_TICKS_MAX = 3 * TICKS_PER_HEARTBEAT - 1;
/** How late the peer's heartbeat may be before a side that follows it beats by itself. */
const LATE_TICKS = 2;

export class Pulse {
  private silentTicks = 0;
  private ticksToBeat = 1 + Math.floor(Math.random() * TICKS_PER_HEARTBEAT);
  private mayFollow = true;

  heard(): void {
    this.silentTicks = 0;
  }

  /**
   * Whether to beat now, in answer to the peer's heartbeat. A master then gets its fleet's heartbeats together, and
   * is not woken for each. It is once a tick at most, so that two sides can never keep each other beating.
   */
  follow(): boolean {
    if (!this.mayFollow) return false;
    this.mayFollow = false;
    this.ticksToBeat = TICKS_PER_HEARTBEAT + LATE_TICKS;
    return true;
  }

  tick(): "dead" | "beat" | "quiet" {
    this.mayFollow = true;
    if (++this.silentTicks >= SILENT_TICKS_MAX) return "dead";
    if (--this.ticksToBeat > 0) return "quiet";
    this.ticksToBeat = TICKS_PER_HEARTBEAT;
    return "beat";
  }
}
