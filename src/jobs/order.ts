import type { Origin } from "../store/records.ts";
import type { JobOrder } from "../wire/messages.ts";

/** A job that its host started by itself, and that the master has to be told of. */
export interface OwnJob {
  readonly origin: Origin;
  /** On the host's wall clock. */
  readonly startedAt: number;
  /** Without it, the outcome goes to returners only. */
  readonly isReturned: boolean;
}

/** A job as its host holds it. */
export interface Order extends JobOrder {
  readonly own?: OwnJob;
  /** A runner that another waits for. It needs no free slot, which its parent might hold. */
  readonly isNested?: boolean;
}
