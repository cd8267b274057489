// Time, passed in so that the delivery logic can run under a simulated clock.

export interface Timer {
  cancel(): void;
}

export interface Clock {
  /** Milliseconds since 1970. For records, and for deadlines that must outlive a restart. */
  wallMs(): number;
  /** Milliseconds on a clock that never steps. */
  steadyMs(): number;
  after(delayMs: number, action: () => void): Timer;
}

/** A longer delay would overflow `setTimeout`, which then fires at once. */
const DELAY_MS_MAX = 2 ** 31 - 1;

export const systemClock = (steadyMs: () => number): Clock => ({
  wallMs: () => Date.now(),
  steadyMs,
  after(delayMs, action) {
    let timeout: ReturnType<typeof setTimeout>;
    const wait = (leftMs: number) => {
      const next = leftMs > DELAY_MS_MAX ? () => wait(leftMs - DELAY_MS_MAX) : action;
      timeout = setTimeout(next, Math.max(0, Math.min(leftMs, DELAY_MS_MAX)));
    };
    wait(delayMs);
    return { cancel: () => clearTimeout(timeout) };
  },
});

export function every(clock: Clock, intervalMs: number, action: () => void): Timer {
  let timer = clock.after(intervalMs, tick);
  function tick() {
    timer = clock.after(intervalMs, tick);
    action();
  }
  return { cancel: () => timer.cancel() };
}
