// A fixed amount of something, such as memory, handed out in order of asking.

export interface Lease extends Disposable {
  /** Gives back all but `amount`. */
  shrink(amount: number): void;
}

interface Waiter {
  readonly amount: number;
  grant(): void;
}

export class Budget {
  private used = 0;
  private readonly waiters = new Set<Waiter>();

  constructor(private readonly capacity: number) {}

  get inUse(): number {
    return this.used;
  }

  get waiting(): number {
    return this.waiters.size;
  }

  /** A request for more than the capacity is served alone. */
  take(wanted: number, signal: AbortSignal): Promise<Lease> {
    const amount = Math.min(wanted, this.capacity);
    return new Promise((resolve, reject) => {
      signal.throwIfAborted();
      const giveUp = () => {
        this.waiters.delete(waiter);
        reject(signal.reason);
        this.serve();
      };
      const waiter: Waiter = {
        amount,
        grant: () => {
          signal.removeEventListener("abort", giveUp);
          resolve(this.lease(amount));
        },
      };
      signal.addEventListener("abort", giveUp);
      this.waiters.add(waiter);
      this.serve();
    });
  }

  private lease(amount: number): Lease {
    let held = amount;
    this.used += held;
    const shrink = (kept: number) => {
      if (kept >= held) return;
      this.used -= held - kept;
      held = kept;
      this.serve();
    };
    return { shrink, [Symbol.dispose]: () => shrink(0) };
  }

  private serve(): void {
    for (const waiter of this.waiters) {
      if (this.used + waiter.amount > this.capacity) return;
      this.waiters.delete(waiter);
      waiter.grant();
    }
  }
}
