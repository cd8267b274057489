// Jinja's tests.
import { Failure } from "../../../value/failure.ts";
import { equals, Float, isDict, isFloat, isInt, itemsOf, numberOf, type Value } from "../../../value/value.ts";
import type { Callable } from "../environment.ts";
import { JinjaObject, Markup, Undefined, unmarked } from "../objects.ts";
import { COMPARISONS, operate } from "../python/operators.ts";
import { contains, tryIterate } from "../python/protocols.ts";
import { Range } from "../python/range.ts";
import { isLower, isUpper } from "../python/string.ts";
import { define } from "../signature.ts";
import type { Comparison } from "../syntax/tree.ts";

const holds = (predicate: (value: Value) => boolean): Callable => define("value: raw", predicate);

const comparing = (operator: Comparison, ...aliases: string[]): Record<string, Callable> =>
  Object.fromEntries([operator, ...aliases].map((name) => [name, define("a: raw, b: raw", COMPARISONS[operator])]));

/** Whatever has a length and items. */
function isSequence(value: Value): boolean {
  if (value instanceof Undefined) return !value.strict;
  if (value instanceof JinjaObject && value.length && value.item) return true;
  const indexed = value instanceof Uint8Array || value instanceof Range || typeof unmarked(value) === "string";
  return indexed || isDict(value) || itemsOf(value) !== undefined;
}

const known = (kind: "filter" | "test"): Callable =>
  define("name: text", (name, context) => {
    try {
      context[kind](name);
      return true;
    } catch (error) {
      if (error instanceof Failure) return false;
      throw error;
    }
  });

export const TESTS: Readonly<Record<string, Callable>> = {
  ...comparing("==", "eq", "equalto"),
  ...comparing("!=", "ne"),
  ...comparing("<", "lt", "lessthan"),
  ...comparing("<=", "le"),
  ...comparing(">", "gt", "greaterthan"),
  ...comparing(">=", "ge"),
  boolean: holds((value) => typeof value === "boolean"),
  callable: holds((value) => value instanceof JinjaObject && value.call !== undefined),
  defined: holds((value) => !(value instanceof Undefined)),
  divisibleby: define("value, num", (value, divisor) => equals(operate("%", value, divisor), 0)),
  escaped: holds((value) => value instanceof Markup),
  even: holds((value) => equals(operate("%", value, 2), 0)),
  false: holds((value) => value === false),
  filter: known("filter"),
  float: holds(isFloat),
  in: define("value, seq", (value, container) => contains(container, value)),
  integer: holds(isInt),
  iterable: holds((value) => tryIterate(value) !== undefined),
  lower: define("value: text", isLower),
  mapping: holds(isDict),
  none: holds((value) => value === null),
  number: holds((value) => numberOf(value) !== undefined),
  odd: holds((value) => equals(operate("%", value, 2), 1)),
  sameas: define(
    "value: raw, other: raw",
    (a, b) => a === b || (a instanceof Float && b instanceof Float && Object.is(a.value, b.value)),
  ),
  sequence: holds(isSequence),
  string: holds((value) => typeof unmarked(value) === "string"),
  test: known("test"),
  true: holds((value) => value === true),
  undefined: holds((value) => value instanceof Undefined),
  upper: define("value: text", isUpper),
};
