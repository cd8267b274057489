// When a link is due a heartbeat, and when it is dead. Each side ticks four times an interval.

export const TICKS_PER_HEARTBEAT = 4;

/** Just under three intervals. Ticks are counted, not timed, so a side that was itself stopped blames nobody. */
const SILENT_TICKS_MAX = 3 * TICKS_PER_HEARTBEAT - 1;

export class Pulse {
  private silentTicks = 0;
  private ticks = Math.floor(Math.random() * TICKS_PER_HEARTBEAT);

  heard(): void {
    this.silentTicks = 0;
  }

  tick(): "dead" | "beat" | "quiet" {
    if (++this.silentTicks >= SILENT_TICKS_MAX) return "dead";
    return ++this.ticks % TICKS_PER_HEARTBEAT === 0 ? "beat" : "quiet";
  }
}
