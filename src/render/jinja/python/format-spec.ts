// Python's `format(value, spec)`.
import { Failure } from "../../../value/failure.ts";
import { isFloat, numberOf, type Value } from "../../../value/value.ts";
import { checkTextLength, repeatText } from "../budget.ts";
import { JinjaObject, Undefined } from "../objects.ts";
import { floatDigits } from "./float-format.ts";
import { isNegative, magnitude, toFloat } from "./numbers.ts";
import { described, textLength, textOf } from "./protocols.ts";
import { characterOf } from "./string.ts";

export interface Layout {
  readonly fill: string;
  /** One of `<>^`, or `=` for padding between the sign and the digits. */
  readonly align: string;
  readonly width: number;
}

export function layOut(prefix: string, body: string, { fill, align, width }: Layout): string {
  const gap = width - textLength(prefix + body);
  if (align === "=") return prefix + repeatText(fill, gap) + body;
  const before = align === "<" ? 0 : align === ">" ? gap : Math.floor(gap / 2);
  return repeatText(fill, before) + prefix + body + repeatText(fill, gap - before);
}

export const firstCharacters = (text: string, count: number | undefined): string =>
  count === undefined ? text : Array.from(text).slice(0, count).join("");

const RADIXES: Readonly<Record<string, number>> = { b: 2, o: 8, x: 16, X: 16 };

/** The digits without a sign, and the `0x` that the alternate form puts before them. */
export function integerDigits(value: number | bigint, type: string): { digits: string; marker: string } {
  const radix = RADIXES[type];
  const digits = magnitude(BigInt(value)).toString(radix);
  return { digits: type === "X" ? digits.toUpperCase() : digits, marker: radix ? `0${type}` : "" };
}

/** Leading zeros are added, and grouped too, until the text is `width` long. */
function grouped(digits: string, separator: string, size: number, width: number): string {
  checkTextLength(width);
  const all = digits.padStart(width - Math.floor((width - 1) / (size + 1)), "0");
  const groups = [];
  for (let end = all.length; end > 0; end -= size) groups.push(all.slice(Math.max(0, end - size), end));
  return groups.reverse().join(separator);
}

const SPEC = /^(?:(.)?([<>=^]))?([-+ ]?)(z?)(#?)(0?)(\d*)([,_]?)(?:\.(\d+))?(.?)$/su;

export function formatValue(value: Value, spec: string): string {
  if (value instanceof JinjaObject && value.format) return value.format(spec);
  if (spec === "") return textOf(value);
  if (value instanceof Undefined) value.fail();
  const refuse = (): never => {
    throw new Failure(`The format '${spec}' does not fit ${described(value)}.`);
  };
  const [, fill, align, sign, noNegativeZero, alternate, zero, width, separator, decimals, type = ""] =
    SPEC.exec(spec) ?? refuse();
  const precision = decimals === undefined ? undefined : Number(decimals);
  const padding = { fill: fill ?? (zero ? "0" : " "), width: Number(width) };
  if (typeof value === "string") {
    if (sign || noNegativeZero || alternate || separator || align === "=" || !"s".includes(type)) refuse();
    return layOut("", firstCharacters(value, precision), { ...padding, align: align ?? "<" });
  }
  const number = numberOf(value) ?? refuse();
  const layout = { ...padding, align: align ?? (zero ? "=" : ">") };
  const isInteger = !isFloat(value) && "bcdnoxX".includes(type);
  if (isInteger ? precision !== undefined || noNegativeZero : !"eEfFgGn%".includes(type)) refuse();
  if (separator && (type === "n" || type === "c" || (separator === "," && RADIXES[type]))) refuse();
  if (type === "c") return sign || alternate ? refuse() : layOut("", characterOf(Number(number)), layout);

  const { digits, marker } = isInteger
    ? integerDigits(number, type)
    : { digits: floatDigits(Math.abs(toFloat(number)), type, precision, alternate !== ""), marker: "" };
  const negative = isNegative(number) && !(noNegativeZero && !/[1-9in]/i.test(digits.replace(/e.*/i, "")));
  const prefix = (negative ? "-" : sign === "-" ? "" : sign) + (alternate ? marker : "");
  const whole = isInteger ? digits : (/^\d*/.exec(digits)?.[0] ?? "");
  if (!separator || whole === "") return layOut(prefix, digits, layout);
  const rest = digits.slice(whole.length);
  const room = layout.fill === "0" && layout.align === "=" ? layout.width - prefix.length - rest.length : 1;
  return layOut(prefix, grouped(whole, separator, RADIXES[type] ? 4 : 3, room) + rest, layout);
}
