// What a kind of beacon is given, and what it gives back.
import { bind, declares } from "../declare/bind.ts";
import type { ArgTable, ArgValues } from "../value/arg.ts";
import { Failure, messageOf } from "../value/failure.ts";
import { str } from "../value/repr.ts";
import { suggestion } from "../value/suggest.ts";
import { asDict, type Dict, isDict, typeName, type Value } from "../value/value.ts";

export interface BeaconEvent {
  /** What follows `salt/beacon/ID/NAME/`. */
  readonly tag?: string;
  readonly data: Dict;
}

export interface Probe {
  /** Calls an execution function. One that fails is logged, and gives undefined. */
  call(fun: string, ...args: Value[]): Value | undefined;
  /** Any other reading. It too gives undefined if it fails, or if it fell in a state run that the beacon sits out. */
  read<T>(reading: () => T): T | undefined;
  nowMs(): number;
}

export interface WatchParts {
  readonly intervalMs: number;
  /** Set if the changes made during state runs are to be left out. */
  readonly stateRunsIn: string | undefined;
  send(events: readonly BeaconEvent[]): void;
  warn(message: string): void;
  /** Marks work that could hang, such as a look at a network mount. */
  during(work: () => void): void;
}

/** A beacon either is asked at intervals, or waits for the kernel. */
export type Source =
  { readonly poll: (probe: Probe) => BeaconEvent[] } | { readonly watch: (parts: WatchParts) => Disposable };

/** Checks the options, and touches nothing. */
export type Kind = (options: Dict, hasFunction: (name: string) => boolean) => Source;

export function readOptions<Table extends ArgTable>(table: Table, given: Value): ArgValues<Table> {
  if (given !== null && !isDict(given)) throw new Failure(`Its options must be a mapping, not a ${typeName(given)}.`);
  const stray = [...asDict(given).keys()].find((key) => !declares(table, key));
  if (stray === undefined) return bind(table, [], asDict(given));
  throw new Failure(`There is no option '${str(stray)}'.${suggestion(str(stray), Object.keys(table))}`);
}

/** Reads each entry of a mapping that must have some, and names the one that is at fault. */
export function readEach<T>(what: string, entries: Dict, read: (name: string, value: Value) => T): T[] {
  if (entries.size === 0) throw new Failure(`It names no ${what}.`);
  return Array.from(entries, ([name, value]) => {
    try {
      return read(str(name), value);
    } catch (error) {
      throw new Failure(`${str(name)}: ${messageOf(error)}`, { cause: error });
    }
  });
}
