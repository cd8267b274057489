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

/** The same budget for each of many holders. One that holds nothing costs nothing. */
export class Shares {
  private readonly budgets = new Map<string, Budget>();

  constructor(private readonly capacity: number) {}

  isUsedUp(holder: string): boolean {
    return (this.budgets.get(holder)?.inUse ?? 0) >= this.capacity;
  }

  /** Takes one of the holder's places. */
  async take(holder: string, signal: AbortSignal): Promise<Disposable> {
    signal.throwIfAborted();
    const budget = this.budgets.get(holder) ?? new Budget(this.capacity);
    this.budgets.set(holder, budget);
    const lease = await budget.take(1, signal);
    return {
      [Symbol.dispose]: () => {
        lease[Symbol.dispose]();
        if (budget.inUse === 0) this.budgets.delete(holder);
      },
    };
  }
}
