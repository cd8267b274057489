// The one data model, Python's, shared by Jinja, YAML, arguments, returns and output.

/**
 * - `number` is an int within ±(2^53 - 1), and `bigint` an int beyond that; `int()` picks the form.
 * - `Float` is a float, so that 1.0 stays apart from 1. A fractional `number` is read as a float too.
 * - `Uint8Array` is bytes, and an array is a list.
 */
export type Value = null | boolean | number | bigint | Float | string | Uint8Array | Value[] | Tuple | Dict | Opaque;

/** Keeps insertion order and key types. Look up a key that may not be a string through `keyIn`. */
export type Dict = Map<Value, Value>;

export class Float {
  constructor(readonly value: number) {}
}

export class Tuple {
  constructor(readonly items: readonly Value[]) {}
}

/** A value that lives only inside one process, such as a macro, a set or a date. */
export abstract class Opaque {
  /** Python's name for the type, for messages. */
  abstract readonly typeName: string;
  abstract repr(): string;
  str(): string {
    return this.repr();
  }
  isTruthy(): boolean {
    return true;
  }
  equals(other: Value): boolean {
    return this === other;
  }
  /** The plain value that stands for this one in a return, JSON or YAML. */
  toData(): Value {
    return this.str();
  }
}

export const isDict = (value: unknown): value is Dict => value instanceof Map;

/** An empty dict stands in for anything else. */
export const asDict = (value: Value | undefined): Dict => (isDict(value) ? value : new Map());

export const isInt = (value: Value): value is number | bigint => typeof value === "bigint" || Number.isInteger(value);

export const isFloat = (value: Value): value is Float | number =>
  value instanceof Float || (typeof value === "number" && !Number.isInteger(value));

const SAFE_MAX = BigInt(Number.MAX_SAFE_INTEGER);

export const int = (value: bigint): number | bigint =>
  value >= -SAFE_MAX && value <= SAFE_MAX ? Number(value) : value;

/** A dict from fields with fixed, non-numeric names. Undefined fields are left out. */
export function dict(fields: Readonly<Record<string, Value | undefined>> = {}): Dict {
  const result: Dict = new Map();
  for (const key in fields) {
    const value = fields[key];
    if (value !== undefined) result.set(key, value);
  }
  return result;
}

/** The items of a list or tuple. */
export function itemsOf(value: Value | undefined): readonly Value[] | undefined {
  if (Array.isArray(value)) return value;
  return value instanceof Tuple ? value.items : undefined;
}

/** The numeric value of a bool, int or float. */
export function numberOf(value: Value | undefined): number | bigint | undefined {
  if (typeof value === "number" || typeof value === "bigint") return value;
  if (typeof value === "boolean") return Number(value);
  return value instanceof Float ? value.value : undefined;
}

export function typeName(value: Value): string {
  if (value === null) return "NoneType";
  if (typeof value === "string") return "str";
  if (typeof value === "boolean") return "bool";
  if (Array.isArray(value)) return "list";
  if (isDict(value)) return "dict";
  if (value instanceof Tuple) return "tuple";
  if (value instanceof Uint8Array) return "bytes";
  if (value instanceof Opaque) return value.typeName;
  return isInt(value) ? "int" : "float";
}

export function isTruthy(value: Value | undefined): boolean {
  if (typeof value !== "object" || value === null) return Boolean(value);
  if (Array.isArray(value) || value instanceof Uint8Array) return value.length > 0;
  if (isDict(value)) return value.size > 0;
  if (value instanceof Tuple) return value.items.length > 0;
  return value instanceof Float ? value.value !== 0 : value.isTruthy();
}

/** Python's `==`: 1, 1.0 and True are equal, a list never equals a tuple, and key order does not count. */
export function equals(a: Value, b: Value): boolean {
  if (a instanceof Opaque) return a.equals(b);
  if (b instanceof Opaque) return b.equals(a);
  if (typeof a === "string" || a === null) return a === b;
  if (Array.isArray(a)) return Array.isArray(b) && sameItems(a, b);
  if (a instanceof Tuple) return b instanceof Tuple && sameItems(a.items, b.items);
  if (a instanceof Uint8Array) return b instanceof Uint8Array && Buffer.compare(a, b) === 0;
  if (isDict(a)) return isDict(b) && sameEntries(a, b);
  const [x, y] = [numberOf(a), numberOf(b)];
  return x !== undefined && y !== undefined && x <= y && x >= y;
}

const sameItems = (a: readonly Value[], b: readonly Value[]): boolean =>
  a === b || (a.length === b.length && a.every((item, index) => equals(item, b[index] ?? null)));

function sameEntries(a: Dict, b: Dict): boolean {
  if (a === b) return true;
  if (a.size !== b.size) return false;
  for (const [key, value] of a) {
    const other = b.get(keyIn(b, key));
    if (other === undefined || !equals(value, other)) return false;
  }
  return true;
}

/** The key of `map` that Python would take for `key`, or `key` itself when there is none. */
export function keyIn(map: Dict, key: Value): Value {
  if (typeof key === "string" || key === null || map.has(key)) return key;
  const candidates = map.size <= SCANNED_KEYS_MAX ? map.keys() : keysLike(map, key);
  for (const candidate of candidates) if (typeof candidate !== "string" && equals(candidate, key)) return candidate;
  return key;
}

const SCANNED_KEYS_MAX = 64;

/** For large dicts: the keys that are objects, which a Map finds only by identity, under a text that equal ones share. */
const boxedKeys = new WeakMap<Dict, Map<string, Set<Value>>>();

function likeness(key: Value): string {
  if (key instanceof Tuple) return key.items.map(likeness).join();
  return key instanceof Opaque ? key.str() : String(numberOf(key) ?? key);
}

/** The keys of `map` that may equal `key`. It also notes `key`, which the caller may be about to add. */
function keysLike(map: Dict, key: Value): Value[] {
  const note = (index: Map<string, Set<Value>>, boxed: Value) => {
    if (typeof boxed === "object" && boxed !== null) index.getOrInsert(likeness(boxed), new Set()).add(boxed);
    return index;
  };
  const index = boxedKeys.getOrInsertComputed(map, () => map.keys().reduce(note, new Map()));
  const noted = index.get(likeness(key)) ?? new Set();
  for (const boxed of noted) if (!map.has(boxed)) noted.delete(boxed);
  const number = numberOf(key);
  const plain = number === undefined ? [] : [number, Boolean(number)].filter((other) => map.has(other));
  const candidates = [...plain, ...noted];
  note(index, key);
  return candidates;
}

/** Copies lists and dicts at every depth; everything else is immutable and shared. */
export function deepCopy<T extends Value>(value: T): T;
export function deepCopy(value: Value): Value {
  if (Array.isArray(value)) return value.map((item) => deepCopy(item));
  if (value instanceof Tuple) return new Tuple(value.items.map((item) => deepCopy(item)));
  if (!isDict(value)) return value;
  const copy = emptyLike(value);
  for (const [key, item] of value) copy.set(key, deepCopy(item));
  return copy;
}

/** A new dict of the same class, since an `OrderedDict` is written as YAML in another order than a plain one. */
export const emptyLike = (map: Dict): Dict => new (map.constructor as MapConstructor)();
