// Values as they cross to and from an extension, which sees none of our own classes and whose types nobody checked.
import { limits } from "../../config/limits.ts";
import { type Dict, Float, int, isDict, itemsOf, Opaque, Tuple, type Value } from "../../value/value.ts";

/** A copy in which floats are numbers and tuples are lists. */
export function forExtension(value: Value): Value {
  if (value instanceof Float) return value.value;
  if (value instanceof Opaque) return forExtension(value.toData());
  if (isDict(value)) return new Map(Array.from(value, ([key, item]) => [forExtension(key), forExtension(item)]));
  return itemsOf(value)?.map(forExtension) ?? value;
}

export function valueFrom(data: unknown, depth = 0): Value {
  if (depth > limits.extensionDepthMax) throw new TypeError("The data is nested too deeply, or contains itself.");
  const inner = (item: unknown) => valueFrom(item, depth + 1);
  if (data === undefined || data === null) return null;
  if (typeof data === "string" || typeof data === "boolean" || data instanceof Uint8Array) return data;
  if (typeof data === "number") return Number.isSafeInteger(data) ? data : new Float(data);
  if (typeof data === "bigint") return int(data);
  if (Array.isArray(data)) return Array.from(data, inner);
  const entries: Iterable<[unknown, unknown]> = data instanceof Map ? data : fieldsOf(data);
  const keyFrom = (key: unknown) => (Array.isArray(key) ? new Tuple(key.map(inner)) : inner(key));
  return new Map(Array.from(entries, ([key, item]) => [keyFrom(key), inner(item)]));
}

function fieldsOf(data: object): [string, unknown][] {
  const prototype: unknown = Object.getPrototypeOf(synchronous(data));
  if (prototype === null || prototype === Object.prototype) return Object.entries(data);
  throw new TypeError(`A ${data.constructor.name} is not data. Use text, numbers, arrays, maps and plain objects.`);
}

export function dictFrom(what: string, data: unknown): Dict {
  const value = valueFrom(data);
  if (isDict(value)) return value;
  throw new TypeError(`${what} must be an object or a Map.`);
}

export function synchronous<T>(result: T): T {
  if (!(result instanceof Promise)) return result;
  // Left unhandled, a rejection would end the process.
  result.catch(() => undefined);
  throw new TypeError("Extensions are synchronous, so they cannot return a promise.");
}
