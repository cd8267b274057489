// What Python lets every value try: iteration, length, membership, order and use as a key.
import { limits } from "../../../config/limits.ts";
import { Failure } from "../../../value/failure.ts";
import { compare } from "../../../value/order.ts";
import { str } from "../../../value/repr.ts";
import {
  type Dict,
  equals,
  isDict,
  itemsOf,
  keyIn,
  numberOf,
  Opaque,
  Tuple,
  typeName,
  type Value,
} from "../../../value/value.ts";
import { checkItemCount, checkTextLength } from "../budget.ts";
import { JinjaObject, Markup, Undefined, unmarked } from "../objects.ts";

/** "a list", "an int" or "None". Messages show types and not values, which may be secret. */
export function described(value: Value): string {
  if (value === null) return "None";
  const name = typeName(value);
  return `${/^[aeiou]/i.test(name) ? "an" : "a"} ${name}`;
}

const SURROGATE = /[\ud800-\udfff]/;

/** The text in a form whose indices are Python's: itself, or its code points if any takes two units. */
export const charactersOf = (text: string): string | string[] => (SURROGATE.test(text) ? Array.from(text) : text);

export const textLength = (text: string): number => charactersOf(text).length;

export function* entriesOf(dict: Dict): Iterable<[Value, Value]> {
  const size = dict.size;
  for (const entry of dict) {
    yield entry;
    if (dict.size !== size) throw new Failure("The dict changed size during the loop. Loop over a copy of it.");
  }
}

function* keysOf(dict: Dict): Iterable<Value> {
  for (const [key] of entriesOf(dict)) yield key;
}

/** Undefined when the value is not iterable. */
export function tryIterate(value: Value): Iterable<Value> | undefined {
  if (Array.isArray(value) || typeof value === "string" || value instanceof Uint8Array) return value;
  if (isDict(value)) return keysOf(value);
  if (value instanceof Tuple) return value.items;
  return value instanceof JinjaObject ? value.iterate?.() : undefined;
}

export function iterate(value: Value): Iterable<Value> {
  const items = tryIterate(value);
  if (items === undefined) throw new Failure(`Cannot loop over ${described(value)}: it is not iterable.`);
  return items;
}

/** The items of anything iterable. A list is returned as it is, not copied. */
export function listOf(value: Value): readonly Value[] {
  const ready = itemsOf(value);
  if (ready) return ready;
  const items: Value[] = [];
  for (const item of iterate(value)) checkItemCount(items.push(item));
  return items;
}

export function tryLength(value: Value): number | undefined {
  const plain = unmarked(value);
  if (typeof plain === "string") return textLength(plain);
  if (Array.isArray(plain) || plain instanceof Uint8Array) return plain.length;
  if (isDict(plain)) return plain.size;
  if (plain instanceof Tuple) return plain.items.length;
  return plain instanceof JinjaObject ? plain.length?.() : undefined;
}

export function lengthOf(value: Value): number {
  const length = tryLength(value);
  if (length !== undefined) return length;
  const remedy = tryIterate(value) === undefined ? "" : " Put '| list' before it.";
  throw new Failure(`There is no length to ${described(value)}.${remedy}`);
}

export function isHashable(value: Value): boolean {
  if (typeof value !== "object") return true;
  if (value instanceof Undefined && value.strict) value.fail();
  if (value instanceof Tuple) return value.items.every(isHashable);
  return !Array.isArray(value) && !isDict(value) && !(value instanceof Opaque && value.typeName === "set");
}

/** The key under which `dict` holds, or would hold, `key`. */
export function keyFor(dict: Dict, key: Value): Value {
  if (typeof key === "string") return key;
  if (!isHashable(key)) throw new Failure(`Cannot use ${described(key)} as a key: it is unhashable.`);
  return keyIn(dict, unmarked(key));
}

export function contains(container: Value, item: Value): boolean {
  if (isDict(container)) return container.has(keyFor(container, item));
  const [within, sought] = [unmarked(container), unmarked(item)];
  if (typeof within === "string") {
    if (typeof sought === "string") return within.includes(sought);
    if (sought instanceof Undefined) sought.fail();
    throw new Failure(`Only a string can be looked for in a string, not ${described(item)}.`);
  }
  if (within instanceof Uint8Array) {
    if (sought instanceof Uint8Array) return Buffer.from(within).includes(Buffer.from(sought));
    const byte = typeof sought === "object" ? undefined : numberOf(sought);
    if (byte !== undefined && byte >= 0 && byte < 256) return within.includes(Number(byte));
    throw new Failure(`Only bytes or a byte's value can be looked for in bytes, not ${described(item)}.`);
  }
  if (within instanceof JinjaObject && within.contains) return within.contains(sought);
  const items = tryIterate(within);
  if (items === undefined) throw new Failure(`Cannot look for an item in ${described(container)}: it is not iterable.`);
  for (const candidate of items) if (candidate === item || equals(candidate, item)) return true;
  return false;
}

/** Python's ordering, extended to template objects. NaN when neither comes first. */
export function order(left: Value, right: Value): number {
  const [a, b] = [unmarked(left), unmarked(right)];
  const [x, y] = [numberOf(a), numberOf(b)];
  if (x !== undefined && y !== undefined) return x < y ? -1 : x > y ? 1 : x >= y ? 0 : Number.NaN;
  const forward = a instanceof JinjaObject ? a.order?.(b) : undefined;
  if (forward !== undefined) return forward;
  const backward = b instanceof JinjaObject ? b.order?.(a) : undefined;
  if (backward !== undefined) return -backward;
  const [these, those] = [itemsOf(a), itemsOf(b)];
  if (!these || !those || Array.isArray(a) !== Array.isArray(b)) return compare(a, b);
  for (const [index, item] of these.entries()) {
    const other = those[index];
    if (other === undefined) break;
    if (item !== other && !equals(item, other)) return order(item, other);
  }
  return these.length - those.length;
}

/** A list that holds another twice, forty levels deep, is small in memory and endless in print. */
export function checkPrintable(value: Value): void {
  let count = 0;
  let length = 0;
  const open = new Set<Value>();
  const visit = (item: Value): void => {
    if (++count > limits.templateItemsMax) checkItemCount(count);
    if (typeof item === "string") length += item.length;
    const children = isDict(item) ? item.values() : itemsOf(item);
    if (!children || open.has(item)) return;
    open.add(item);
    for (const child of children) visit(child);
    open.delete(item);
  };
  visit(value);
  checkTextLength(length);
}

/** Python's `str()`, within the limits on size. */
export function textOf(value: Value): string {
  if (typeof value === "string") return value;
  if (typeof value === "object" && value !== null) checkPrintable(value);
  return str(value);
}

/**
 * For arguments that leave the template: Markup becomes a string, and views, ranges and generators become lists.
 * Lists and dicts are changed in place, so that a function can still update them. Undefined values stay.
 */
export function toPlain(value: Value, seen = new Set<Value>()): Value {
  if (typeof value !== "object" || value === null || value instanceof Undefined) return value;
  if (value instanceof Markup) return value.text;
  if (value instanceof JinjaObject) return value.iterate && !value.call ? toPlain(value.toData(), seen) : value;
  if (seen.has(value)) return value;
  seen.add(value);
  if (value instanceof Tuple) {
    const items = value.items.map((item) => toPlain(item, seen));
    return items.every((item, index) => item === value.items[index]) ? value : new Tuple(items);
  }
  if (Array.isArray(value)) for (const [index, item] of value.entries()) value[index] = toPlain(item, seen);
  else if (isDict(value)) for (const [key, item] of value) value.set(key, toPlain(item, seen));
  return value;
}
