// Python's ordering of values, as `<` and `sorted` see it.
import { Failure } from "./failure.ts";
import { equals, numberOf, Tuple, typeName, type Value } from "./value.ts";

/**
 * A dict whose keys `dumpYaml` leaves in their order, where it sorts those of any other.
 * Salt makes this distinction for what its YAML renderer reads: SLS data, and pillar that was compiled locally.
 */
export class OrderedDict extends Map<Value, Value> {}

/** Negative, zero or positive. NaN when either side is NaN, so that every comparison with zero is then false. */
export function compare(a: Value, b: Value): number {
  if (typeof a === "string" && typeof b === "string") return compareText(a, b);
  const x = numberOf(a);
  const y = numberOf(b);
  if (x !== undefined && y !== undefined) return x < y ? -1 : x > y ? 1 : x <= y ? 0 : Number.NaN;
  if (Array.isArray(a) && Array.isArray(b)) return compareItems(a, b);
  if (a instanceof Tuple && b instanceof Tuple) return compareItems(a.items, b.items);
  if (a instanceof Uint8Array && b instanceof Uint8Array) return Buffer.compare(a, b);
  throw new Failure(`Values of the types '${typeName(a)}' and '${typeName(b)}' cannot be put in order.`);
}

/** By code point. JavaScript's `<` goes by UTF-16 unit, which puts U+10000 before U+FFFF. */
export function compareText(a: string, b: string): number {
  const shared = Math.min(a.length, b.length);
  let at = 0;
  while (at < shared && a.charCodeAt(at) === b.charCodeAt(at)) at++;
  return Math.sign((a.codePointAt(at) ?? -1) - (b.codePointAt(at) ?? -1));
}

/** The first unequal pair decides, so equal items need no order of their own. */
function compareItems(a: readonly Value[], b: readonly Value[]): number {
  for (const [index, item] of a.entries()) {
    const other = b[index];
    if (other === undefined) return 1;
    if (item !== other && !equals(item, other)) return compare(item, other);
  }
  return Math.sign(a.length - b.length);
}
