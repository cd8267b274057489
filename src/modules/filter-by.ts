// Picks an entry of a lookup table by a grain or a pillar value, for `grains.filter_by` and `pillar.filter_by`.
import { fnmatch } from "../formats/fnmatch.ts";
import { type ArgValues, arg } from "../value/arg.ts";
import { ArgumentFailure } from "../value/failure.ts";
import { updateDeep } from "../value/merge.ts";
import { str } from "../value/repr.ts";
import { type Dict, deepCopy, isDict, isTruthy, keyIn, type Value } from "../value/value.ts";

export const filterByArgs = {
  merge: arg.value("A mapping to merge over the result.").default(null),
  default: arg.value("The key to use when none fits.").default("default"),
  base: arg.value("A key whose mapping the result is merged over.").default(null),
};

/** The table's keys are globs. If `selector` is a list, its members are tried in turn. */
export function filterBy(table: Dict, selector: Value | undefined, args: ArgValues<typeof filterByArgs>): Value {
  const entry = (key: Value) => table.get(keyIn(table, key)) ?? null;
  const fitting = (member: Value) => table.entries().find(([key]) => fnmatch(str(member), str(key)))?.[1] ?? null;
  const members = selector === undefined ? [] : Array.isArray(selector) ? selector : [selector];
  let result = members.map(fitting).find((found) => found !== null) ?? entry(args.default);
  const base = isTruthy(args.base) ? entry(args.base) : null;
  if (result === null) result = base;
  else if (isDict(base)) result = updateDeep(deepCopy(base), mapping(result, "With 'base', the entry that fits"));
  if (!isTruthy(args.merge)) return result;
  const merge = deepCopy(mapping(args.merge, "'merge'"));
  // As in Salt, this changes the table's own entry.
  return result === null ? merge : updateDeep(mapping(result, "With 'merge', the entry that fits"), merge);
}

function mapping(value: Value, what: string): Dict {
  if (isDict(value)) return value;
  throw new ArgumentFailure(`${what} must be a mapping.`);
}
