// Salt's ways of merging two mappings.
import { type Dict, deepCopy, equals, isDict, keyIn, type Value } from "./value.ts";

export const MERGE_STRATEGIES = ["smart", "recurse", "aggregate", "overwrite", "list", "none"] as const;
export type MergeStrategy = (typeof MERGE_STRATEGIES)[number];

interface ListOptions {
  /** A list gains the other's new items, instead of being replaced by it. */
  readonly mergeLists?: boolean | undefined;
}

/** Changes `target` at every depth and returns it. Values taken from `source` are shared, not copied, as in Salt. */
export function updateDeep(target: Dict, source: Dict, options: ListOptions = {}): Dict {
  for (const [given, value] of source) {
    const key = keyIn(target, given);
    const present = target.get(key);
    if (present === value) continue;
    if (isDict(present) && isDict(value)) updateDeep(present, value, options);
    else if (options.mergeLists && Array.isArray(present) && Array.isArray(value))
      target.set(key, join(present, value));
    else target.set(key, value);
  }
  return target;
}

/** Replaces whole top-level values of `target`, and returns it. */
export function updateShallow(target: Dict, source: Dict): Dict {
  for (const [key, value] of source) target.set(keyIn(target, key), value);
  return target;
}

const join = (present: Value[], added: readonly Value[]): Value[] => [
  ...deepCopy(present),
  ...added.filter((item) => !present.some((other) => equals(item, other))),
];

/** A new mapping in which `b` wins. Neither is changed. */
export function mergeValues(
  a: Dict,
  b: Dict,
  { strategy = "smart", mergeLists }: ListOptions & { readonly strategy?: MergeStrategy | undefined } = {},
): Dict {
  switch (strategy) {
    case "smart":
    case "recurse":
      return updateDeep(deepCopy(a), b, { mergeLists });
    case "none":
      return updateDeep(deepCopy(a), b);
    // Only the tags of the yamlex renderer make `aggregate` go below the top level.
    case "aggregate":
    case "overwrite":
      return updateShallow(deepCopy(a), b);
    case "list":
      return new Map(
        Array.from(a, ([key, value]) => {
          const other = b.get(keyIn(b, key));
          return [key, other === undefined ? value : [value, other]];
        }),
      );
  }
}
