// How a returner is declared.
import type { Context } from "../declare/context.ts";
import type { ArgTable, ArgValues } from "../value/arg.ts";
import type { Dict } from "../value/value.ts";

export interface Returner<Table extends ArgTable = ArgTable> {
  readonly settings: Table;
  /** `record` is Salt's mapping of one return. A thrown `Failure` is logged, so it must hold no secret. */
  deliver(record: Dict, settings: ArgValues<Table>, context: Context): void | Promise<void>;
}

export const defineReturner = <Table extends ArgTable>(returner: Returner<Table>): Returner<Table> => returner;
