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
export const DELAY_MS_MAX = 2 ** 31 - 1;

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

/** What `work` gives, or after `ms` what `onLate` gives or throws. Ending the work is up to the caller. */
export async function within<Result>(ms: number, work: Promise<Result>, onLate: () => Result): Promise<Result> {
  const overdue = Promise.withResolvers<void>();
  const timer = setTimeout(overdue.resolve, ms);
  return await Promise.race([work, overdue.promise.then(onLate)]).finally(() => clearTimeout(timer));
}

/** Salt's form of a time in UTC: with microseconds, and no zone. */
export const stampOf = (ms: number): string => new Date(ms).toISOString().replace("Z", "000");
