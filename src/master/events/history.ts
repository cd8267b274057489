// Recent events, so that an orchestration can wait for one that came just before its wait began.
import { limits } from "../../config/limits.ts";
import type { ShownEvent } from "./bus.ts";

interface PastEvent extends Omit<ShownEvent, "body"> {
  /** Microseconds since 1970. No two events share one. */
  readonly at: number;
  readonly body: Uint8Array;
}

class Ring {
  readonly events = new Set<PastEvent>();
  bytes = 0;

  add(event: PastEvent): void {
    this.events.add(event);
    this.bytes += event.body.length;
    for (const oldest of this.events) {
      if (this.bytes <= limits.eventHistoryBytesMax) return;
      this.events.delete(oldest);
      this.bytes -= oldest.body.length;
    }
  }
}

const ABOUT_A_JOB = /^(?:salt(?:box)?\/(?:job|run|wheel)\/|\d{20}$)/;

export class EventHistory {
  /** The returns of one step would otherwise push out the start events that the next one waits for. */
  private rings: { readonly jobs: Ring; readonly others: Ring } | undefined;

  add(event: PastEvent): void {
    this.rings ??= { jobs: new Ring(), others: new Ring() };
    this.rings[ABOUT_A_JOB.test(event.tag) ? "jobs" : "others"].add(event);
  }

  since(after: number): PastEvent[] {
    const all = Object.values(this.rings ?? {}).flatMap(({ events }) => [...events]);
    return all.filter(({ at }) => at > after).sort((a, b) => a.at - b.at);
  }

  clear(): void {
    this.rings = undefined;
  }
}
