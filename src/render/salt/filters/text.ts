// Filters that test and convert strings.
import { quoteShellWord } from "../../../formats/shell-words.ts";
import { Failure } from "../../../value/failure.ts";
import { str } from "../../../value/repr.ts";
import { type Dict, Float, int, isDict, isInt, isTruthy, numberOf, type Value } from "../../../value/value.ts";
import { define, JinjaObject, Undefined, ValueSet } from "../../jinja/index.ts";
import { parseFloatText, parseInteger, truncate } from "../../jinja/python/numbers.ts";
import { capitalize } from "../../jinja/python/string.ts";

export const skip = define("data", () => "");

export const quote = define("txt", (text) => quoteShellWord(text === null ? "" : str(text)));

export const contains_whitespace = define("text: str", (text) => /\p{White_Space}/u.test(text));

export const is_hex = define("value", (value) => typeof value === "string" && parseInteger(value, 16) !== undefined);

export const to_bool = define("val", (value) => {
  if (typeof value === "string") return /^(?:yes|1|true)$/i.test(value);
  if (typeof value === "boolean" || isInt(value)) return Number(value) > 0;
  const isMutable = Array.isArray(value) || isDict(value) || value instanceof ValueSet;
  return isMutable && isTruthy(value);
});

export const to_bytes = define(
  "s, encoding: str = 'utf-8', errors: str = 'strict'",
  (value, encoding, errors, context) =>
    value instanceof Uint8Array ? value : method_call([value, "encode", encoding, errors], new Map(), context),
);

/** Calls a method by name. One that the value lacks gives None. */
export const method_call = define(
  "obj: raw, f_name: str, *f_args, **f_kwargs",
  (subject, name, positional, keywords, context) => {
    const method = context.filter("attr")([subject, name], new Map(), context);
    if (method instanceof Undefined) return null;
    if (method instanceof JinjaObject && method.call) return method.call(positional, keywords, context);
    throw new Failure(`'${name}' is not a method.`);
  },
);

/** An int or a float where the text is one, and otherwise the text. */
function numberOrText(text: string): Value {
  const float = parseFloatText(text);
  return parseInteger(text, 10) ?? (float === undefined ? text : new Float(float));
}

export const to_num = define("text", (value) => {
  const number = numberOf(value);
  if (number !== undefined) return typeof number === "bigint" ? number : truncate(number);
  if (typeof value === "string") return numberOrText(value);
  throw new Failure("Only text or a number can be made a number.");
});

export { to_num as str_to_num };

const SIZE_PREFIXES = "bkmgtpezy";

/** Anything that is not a size is 0. `KB` is 1024 bytes unless `handle_metric` is set; `K` and `KiB` always are. */
export const human_to_bytes = define(
  "size: text, default_unit: str = 'B', handle_metric: bool = False",
  (size, defaultUnit, isMetric) => {
    const [, digits, givenUnit] = /^(\d+\.?\d*|\.\d+)\s*([a-z]*)$/i.exec(size.trim()) ?? [];
    const [, prefix, suffix] = /^(?:b|([kmgtpezy])(i?b)?)$/.exec((givenUnit || defaultUnit).toLowerCase()) ?? [];
    if (digits === undefined || (prefix === undefined && !/^b$/i.test(givenUnit || defaultUnit))) return 0;
    const factor = (isMetric && suffix === "b" ? 1000n : 1024n) ** BigInt(SIZE_PREFIXES.indexOf(prefix ?? "b"));
    return int(digits.includes(".") ? BigInt(Math.trunc(Number(digits) * Number(factor))) : BigInt(digits) * factor);
  },
);

export const to_snake_case = define("camel_input: str", (text) =>
  text.replace(/(?<=\p{Ll})(?=\p{Lu})|(?!^)(?=\p{Lu}\p{Ll})/gu, "_").toLowerCase(),
);

export const to_camelcase = define("snake_input: str, uppercamel: bool = False", (text, isUpper) =>
  text
    .split("_")
    .map((word, index) => (index > 0 || isUpper ? capitalize(word) : word))
    .join(""),
);

/** Reads the lines of a table that the `mysql` client printed, into rows by the value of one column. */
export const mysql_to_dict = define("data: list, key", (lines, key) => {
  const [headings = [], ...rows] = lines
    .map(str)
    .filter((line) => line.includes("|") && !line.startsWith("+"))
    .map((line) =>
      line
        .split("|")
        .slice(1, -1)
        .map((cell) => cell.trim()),
    );
  const table: Dict = new Map();
  for (const cells of rows) {
    const row: Dict = new Map(headings.map((heading, index) => [heading, numberOrText(cells[index] ?? "")]));
    const name = row.get(key);
    if (name === undefined) throw new Failure(`The table has no column '${str(key)}'.`);
    table.set(name, row);
  }
  return table;
});
