// Python's `text % values`.
import { Failure } from "../../../value/failure.ts";
import { suggestion } from "../../../value/suggest.ts";
import { isDict, isFloat, numberOf, Tuple, type Value } from "../../../value/value.ts";
import { checkTextLength, repeatText } from "../budget.ts";
import { escapeHtml, Markup, Undefined, unmarked } from "../objects.ts";
import { asInteger, mismatch } from "../signature.ts";
import { textKeys } from "./dict.ts";
import { floatDigits } from "./float-format.ts";
import { converted } from "./format.ts";
import { firstCharacters, integerDigits, layOut } from "./format-spec.ts";
import { isNegative, toFloat, truncate } from "./numbers.ts";
import { textLength } from "./protocols.ts";
import { Range } from "./range.ts";
import { characterOf } from "./string.ts";

const PLACEHOLDER = /%(?:\(([^)]*)\))?([-+ #0]*)(\*|\d*)(?:\.(\*|\d*))?[hlL]?(.?)/gsu;

interface Placeholder {
  readonly flags: string;
  readonly width: number;
  readonly precision: number | undefined;
  readonly type: string;
}

function numberParts(value: Value, { flags, precision, type }: Placeholder): [prefix: string, digits: string] {
  const given = numberOf(value) ?? mismatch(`%${type}`, "given a number", value);
  const signOf = (number: number | bigint) =>
    isNegative(number) ? "-" : flags.includes("+") ? "+" : flags.includes(" ") ? " " : "";
  const alternate = flags.includes("#");
  if ("eEfFgG".includes(type))
    return [signOf(given), floatDigits(Math.abs(toFloat(given)), type, precision, alternate)];
  if (isFloat(value) && "oxX".includes(type)) mismatch(`%${type}`, "given an integer", value);
  const whole = isFloat(value) ? truncate(Number(given)) : given;
  const { digits, marker } = integerDigits(whole, type);
  return [signOf(whole) + (alternate ? marker : ""), repeatText("0", (precision ?? 0) - digits.length) + digits];
}

function fill(value: Value, placeholder: Placeholder, escapes: boolean): string {
  const { flags, width, precision, type } = placeholder;
  const layout = { fill: " ", align: flags.includes("-") || width < 0 ? "<" : ">", width: Math.abs(width) };
  if (type === "s" || type === "r" || type === "a") {
    const text = converted(value, type);
    const isSafe = !escapes || (type === "s" && value instanceof Markup);
    return layOut("", firstCharacters(isSafe ? text : escapeHtml(text), precision), layout);
  }
  if (type === "c") {
    const plain = unmarked(value);
    const isCharacter = typeof plain === "string" && textLength(plain) === 1;
    return layOut("", isCharacter ? plain : characterOf(asInteger(plain, "%c")), layout);
  }
  const zeros = flags.includes("0") && layout.align === ">";
  return layOut(...numberParts(value, placeholder), zeros ? { ...layout, fill: "0", align: "=" } : layout);
}

function keyed(values: Value, key: string): Value {
  const dict = isDict(values) ? values : mismatch(`%(${key})`, "given a dict", values);
  const value = dict.get(key);
  if (value !== undefined) return value;
  throw new Failure(`The format has a key '${key}' that the dict lacks.${suggestion(key, textKeys(dict))}`);
}

/** Python lets anything with items go unused, since it might be a mapping. */
const mayGoUnused = (value: Value): boolean =>
  isDict(value) ||
  Array.isArray(value) ||
  value instanceof Uint8Array ||
  value instanceof Range ||
  value instanceof Undefined;

export function formatPercent(template: string | Markup, values: Value): Value {
  const escapes = template instanceof Markup;
  let waiting = values instanceof Tuple ? [...values.items] : [values];
  let length = 0;
  const take = (): Value => {
    const value = waiting.shift();
    if (value === undefined) throw new Failure("The format has more placeholders than there are values.");
    return value;
  };
  const size = (written: string) => (written === "*" ? asInteger(take(), "*") : Number(written));
  const source = template instanceof Markup ? template.text : template;
  const text = source.replace(
    PLACEHOLDER,
    (whole, key: string | undefined, flags: string, width: string, precision: string | undefined, type: string) => {
      if (whole === "%%") return "%";
      if (!/[sracdiuoxXeEfFgG]/.test(type))
        throw new Failure(`'${whole}' is not a placeholder. For a percent sign, write %%.`);
      if (key !== undefined) waiting = [keyed(values, key)];
      const placeholder = {
        flags,
        width: size(width),
        precision: precision === undefined ? undefined : Math.max(0, size(precision)),
        type,
      };
      const field = fill(take(), placeholder, escapes);
      length += field.length;
      checkTextLength(length);
      return field;
    },
  );
  if (waiting.length > 0 && !mayGoUnused(values))
    throw new Failure("The format has fewer placeholders than there are values.");
  return escapes ? new Markup(text) : text;
}
