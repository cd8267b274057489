// The hosts that have no link, and are given time to come. Their jobs wait, where another's would find it offline.
import type { Clock, Timer } from "../../host/clock.ts";

export class ExpectedHosts {
  /** Each with the timer that ends its grace, which many may share. */
  private readonly inGrace = new Map<string, Timer>();
  /** In the midst of an upgrade. */
  private readonly returning = new Map<string, Timer>();

  constructor(private readonly clock: Clock) {}

  has(id: string): boolean {
    return this.inGrace.has(id) || this.returning.has(id);
  }

  /** Gives those of the hosts that had no grace yet. `onOver` is called for each that has not come by the end of it. */
  grant(ids: readonly string[], graceMs: number, onOver: (id: string) => void): string[] {
    const granted = ids.filter((id) => !this.inGrace.has(id));
    if (granted.length === 0) return granted;
    const timer = this.clock.after(graceMs, () => {
      for (const id of granted) if (this.inGrace.get(id) === timer && this.inGrace.delete(id)) onOver(id);
    });
    for (const id of granted) this.inGrace.set(id, timer);
    return granted;
  }

  /** `backBy` is on the wall clock. */
  awaitReturn(id: string, backBy: number, onOver: () => void): void {
    const leftMs = backBy - this.clock.wallMs();
    if (leftMs > 0)
      this.returning.set(
        id,
        this.clock.after(leftMs, () => this.returning.delete(id) && onOver()),
      );
  }

  delete(id: string): void {
    this.inGrace.delete(id);
    this.returning.get(id)?.cancel();
    this.returning.delete(id);
  }

  close(): void {
    for (const timer of [...this.inGrace.values(), ...this.returning.values()]) timer.cancel();
  }
}
