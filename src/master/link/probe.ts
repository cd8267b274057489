// One question to a link, whether its minion is still there. All who ask meanwhile share the answer.
import type { Clock, Timer } from "../../host/clock.ts";

/** `heard`: no answer came in time, but something else did. */
export type Sign = "answered" | "heard" | "silent";

export class Probe {
  wasHeard = false;
  private readonly outcome = Promise.withResolvers<Sign>();
  private readonly timer: Timer;
  readonly sign = this.outcome.promise;
  isOver = false;

  constructor(clock: Clock, waitMs: number) {
    this.timer = clock.after(waitMs, () => this.end(this.wasHeard ? "heard" : "silent"));
  }

  end(sign: Sign): void {
    this.isOver = true;
    this.timer.cancel();
    this.outcome.resolve(sign);
  }
}
