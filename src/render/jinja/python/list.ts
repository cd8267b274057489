// The methods of Python's list and tuple, and its sorting.
import { Failure } from "../../../value/failure.ts";
import { equals, Tuple, type Value } from "../../../value/value.ts";
import { checkItemCount } from "../budget.ts";
import { JinjaObject } from "../objects.ts";
import { mismatch } from "../signature.ts";
import { type Methods, methodOf } from "./method.ts";
import { order } from "./protocols.ts";

/** A tuple whose items also have names. */
export class NamedTuple extends Tuple {
  constructor(
    items: readonly Value[],
    readonly fields: readonly string[],
  ) {
    super(items);
  }
}

/** Stable, in either direction. */
export function sorted(items: readonly Value[], keyOf: (item: Value) => Value, reverse = false): Value[] {
  const keyed = items.map((item) => ({ item, key: keyOf(item) }));
  keyed.sort((a, b) => (reverse ? order(b.key, a.key) : order(a.key, b.key)));
  return keyed.map(({ item }) => item);
}

const isSame = (a: Value, b: Value): boolean => a === b || equals(a, b);

const clamped = (index: number, length: number): number =>
  Math.max(0, Math.min(length, index < 0 ? index + length : index));

function indexOf(items: readonly Value[], sought: Value, start = 0, stop = items.length): number {
  const [from, to] = [clamped(start, items.length), clamped(stop, items.length)];
  const index = items.findIndex((item, at) => at >= from && at < to && isSame(item, sought));
  if (index < 0) throw new Failure("The item is not in the list.");
  return index;
}

const reader = methodOf<readonly Value[]>();

export const SEQUENCE_METHODS: Methods<readonly Value[]> = {
  count: reader("item", (self, sought) => self.filter((item) => isSame(item, sought)).length),
  index: reader("item, start: int = 0, stop: int = None", (self, item, start, stop) =>
    indexOf(self, item, start, stop ?? self.length),
  ),
};

const method = methodOf<Value[]>();

/** For the methods that change the list and return None. */
const none = (_ignored: unknown): null => null;

export const LIST_METHODS: Methods<Value[]> = {
  ...SEQUENCE_METHODS,
  append: method("item: raw", (self, item) => none(checkItemCount(self.push(item)))),
  clear: method("", (self) => none(self.splice(0))),
  copy: method("", (self) => self.slice()),
  extend: method("items: list", (self, items) => {
    checkItemCount(self.length + items.length);
    for (const item of items.slice()) self.push(item);
    return null;
  }),
  insert: method("index: int, item: raw", (self, index, item) => none(self.splice(index, 0, item))),
  pop: method("index: int = -1", (self, index) => {
    const item = self.at(index);
    if (item === undefined) throw new Failure(`Cannot pop item ${index} from a list of ${self.length}.`);
    self.splice(index, 1);
    return item;
  }),
  remove: method("item", (self, item) => none(self.splice(indexOf(self, item), 1))),
  reverse: method("", (self) => none(self.reverse())),
  sort: method("key = None, reverse: bool = False", (self, key, reverse, context) => {
    const keyOf = (item: Value) => {
      if (key === null) return item;
      return key instanceof JinjaObject && key.call
        ? key.call([item], new Map(), context)
        : mismatch("key", "callable", key);
    };
    for (const [index, item] of sorted(self, keyOf, reverse).entries()) self[index] = item;
    return null;
  }),
};
