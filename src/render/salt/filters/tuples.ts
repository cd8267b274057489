// Filters that combine sequences, as Python's `zip` and `itertools` do. Each gives a generator.
import { Failure } from "../../../value/failure.ts";
import { isTruthy, Tuple, type Value } from "../../../value/value.ts";
import { checkItemCount, checkTime, define, listOf, Stream } from "../../jinja/index.ts";

type Items = readonly Value[];

const rows = (columns: readonly Items[], count: number, filler: Value = null): Stream =>
  new Stream(
    Array.from(
      { length: count },
      (_, row) => new Tuple(columns.map((column) => (row < column.length ? (column[row] ?? null) : filler))),
    ),
  );

const lengths = (columns: readonly Items[]): number[] => columns.map((column) => column.length);

export const zip = define("*iterables, strict: bool = False", (iterables, isStrict) => {
  const columns = iterables.map(listOf);
  if (isStrict && new Set(lengths(columns)).size > 1) throw new Failure("The sequences differ in length.");
  return rows(columns, Math.min(...lengths(columns)));
});

export const zip_longest = define("*iterables, fillvalue = None", (iterables, filler) => {
  const columns = iterables.map(listOf);
  return rows(columns, Math.max(...lengths(columns)), filler);
});

export const compress = define(
  "data: list, selectors: list",
  (items, selectors) => new Stream(items.filter((_, index) => isTruthy(selectors[index]))),
);

/** Every tuple with one item from each pool, in order, that `allows` lets through position by position. */
function choices(pools: readonly Items[], allows: (index: number, chosen: readonly number[]) => boolean): Stream {
  function* extend(chosen: readonly number[]): Generator<Value> {
    checkTime();
    const pool = pools[chosen.length];
    if (!pool) yield new Tuple(chosen.map((index, position) => pools[position]?.[index] ?? null));
    else for (const index of pool.keys()) if (allows(index, chosen)) yield* extend([...chosen, index]);
  }
  return new Stream(extend([]));
}

function repeated(pools: readonly Items[], times: number): Items[] {
  if (times < 0) throw new Failure("The length of a combination cannot be negative.");
  checkItemCount(pools.length * times);
  return Array.from({ length: times }, () => pools).flat();
}

export const product = define("*iterables, repeat: int = 1", (iterables, times) =>
  choices(repeated(iterables.map(listOf), times), () => true),
);

export const permutations = define("iterable: list, r: int = None", (items, size) =>
  choices(repeated([items], size ?? items.length), (index, chosen) => !chosen.includes(index)),
);

export const combinations = define("iterable: list, r: int", (items, size) =>
  choices(
    repeated([items], size),
    (index, chosen) => index > (chosen.at(-1) ?? -1) && items.length - index >= size - chosen.length,
  ),
);

export const combinations_with_replacement = define("iterable: list, r: int", (items, size) =>
  choices(repeated([items], size), (index, chosen) => index >= (chosen.at(-1) ?? 0)),
);
