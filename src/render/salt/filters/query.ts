// The `json_query` filter: JMESPath, which works on JavaScript's own objects.
import { Failure, messageOf } from "../../../value/failure.ts";
import { str } from "../../../value/repr.ts";
import { Float, isDict, itemsOf, Opaque, type Value } from "../../../value/value.ts";
import { checkPrintable, define, toPlain } from "../../jinja/index.ts";

const jmespath: { search(data: unknown, expression: string): unknown } = require("jmespath");

export const json_query = define("data, expr: str", (data, expression) => {
  checkPrintable(data);
  /** A container that the query picks whole comes back as it was, with its key order and number types. */
  const originals = new Map<unknown, Value>();

  const toObject = (value: Value): unknown => {
    if (value instanceof Float || typeof value === "bigint")
      return Number(value instanceof Float ? value.value : value);
    if (value instanceof Opaque) return toObject(value.toData());
    const converted = isDict(value)
      ? Object.fromEntries(Array.from(value, ([key, item]) => [str(key), toObject(item)]))
      : (itemsOf(value)?.map(toObject) ?? value);
    if (typeof converted === "object") originals.set(converted, value);
    return converted;
  };

  const fromObject = (found: unknown): Value => {
    if (typeof found === "string" || typeof found === "number" || typeof found === "boolean") return found;
    if (typeof found !== "object" || found === null || found === Object.prototype) return null;
    if (Array.isArray(found)) return originals.get(found) ?? found.map(fromObject);
    return originals.get(found) ?? new Map(Object.entries(found).map(([key, item]) => [key, fromObject(item)]));
  };

  const subject = toObject(toPlain(data));
  try {
    return fromObject(jmespath.search(subject, expression));
  } catch (error) {
    throw new Failure(`The JMESPath query failed: ${messageOf(error)}`);
  }
});
