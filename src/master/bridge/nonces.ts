// What one minion has asked lately. Only its own clock is compared with itself, since fleets have wrong clocks.
import { limits } from "../../config/limits.ts";

export class Nonces {
  /** With the time of each, in seconds. Version 2 gives none. */
  private readonly times = new Map<string, number | undefined>();
  private forgottenUntil = Number.NEGATIVE_INFINITY;

  /** A `stale` request is as old as some that have been forgotten, so it may be either of the others. */
  note(nonce: string, time: number | undefined): "new" | "repeat" | "stale" {
    if (this.times.has(nonce)) return "repeat";
    if (time !== undefined && time <= this.forgottenUntil) return "stale";
    this.times.set(nonce, time);
    for (const [oldest, at] of this.times) {
      const isOld = time !== undefined && at !== undefined && (time - at) * 1000 > limits.saltNonceMs;
      if (!isOld && this.times.size <= limits.saltNoncesMax) break;
      this.times.delete(oldest);
      this.forgottenUntil = Math.max(this.forgottenUntil, at ?? Number.NEGATIVE_INFINITY);
    }
    return "new";
  }
}
