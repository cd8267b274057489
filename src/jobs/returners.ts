// Hands finished jobs to their returners.
import type { MasterConfig } from "../config/master.ts";
import type { MinionConfig } from "../config/minion.ts";
import type { Clock } from "../host/clock.ts";
import type { Logger } from "../host/log.ts";
import type { Journal } from "./journal.ts";
import type { Order } from "./order.ts";
import type { Finished } from "./table.ts";

interface DispatchParts {
  readonly config: MasterConfig | MinionConfig;
  readonly journal: Journal;
  readonly clock: Clock;
  readonly log: Logger;
}

export const returnerDispatch =
  (_parts: DispatchParts) =>
  (_order: Order, _call: Uint8Array, _finished: Finished): void => {};
