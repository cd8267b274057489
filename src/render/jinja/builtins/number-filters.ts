// Jinja's filters for numbers.
import { ArgumentFailure } from "../../../value/failure.ts";
import { Float, isFloat, numberOf, type Value } from "../../../value/value.ts";
import type { Callable } from "../environment.ts";
import { Undefined } from "../objects.ts";
import { fixed } from "../python/float-format.ts";
import { parseFloatText, parseInteger, roundFloat, roundInteger, toFloat, truncate } from "../python/numbers.ts";
import { applySign, operate } from "../python/operators.ts";
import { asInteger, define, mismatch } from "../signature.ts";

/** Python's `float()`; undefined for what it refuses. */
function floatOf(value: Value): number | undefined {
  if (value instanceof Undefined) value.fail();
  if (value instanceof Uint8Array) return parseFloatText(Buffer.from(value).toString("latin1"));
  if (typeof value === "string") return parseFloatText(value);
  const number = numberOf(value);
  return number === undefined ? undefined : toFloat(number);
}

/** Text that is no integer in `base` gets a second reading as a float. */
function integerFrom(value: Value, base: number): Value | undefined {
  const exact = typeof value === "string" ? parseInteger(value, base) : isFloat(value) ? undefined : numberOf(value);
  if (exact !== undefined) return exact;
  const float = floatOf(value);
  return float !== undefined && Number.isFinite(float) ? truncate(float) : undefined;
}

function round(value: Value, decimals: number | null, method: string): Value {
  const number = numberOf(value) ?? mismatch("value", "a number", value);
  if (method === "common") {
    if (!isFloat(value)) return roundInteger(number, decimals ?? 0);
    const rounded = roundFloat(Number(number), decimals ?? 0);
    return decimals === null ? truncate(rounded) : new Float(rounded);
  }
  if (method !== "ceil" && method !== "floor") throw new ArgumentFailure("'method' must be common, ceil or floor.");
  const scale = operate("**", 10, decimals);
  const scaled = operate("*", value, scale);
  return operate("/", scaled instanceof Float ? truncate(Math[method](scaled.value)) : scaled, scale);
}

function fileSize(value: Value, binary: boolean): string {
  const bytes = floatOf(value) ?? mismatch("value", "a number", value);
  const base = binary ? 1024 : 1000;
  if (bytes < base) return bytes === 1 ? "1 Byte" : `${truncate(bytes)} Bytes`;
  const prefixes = binary ? "KMGTPEZY" : "kMGTPEZY";
  let power = 1;
  while (power < prefixes.length && bytes >= base ** (power + 1)) power++;
  const size = Number.isFinite(bytes)
    ? fixed((base * bytes) / base ** (power + 1), 1)
    : mismatch("value", "finite", value);
  return `${size} ${prefixes[power - 1]}${binary ? "iB" : "B"}`;
}

export const NUMBER_FILTERS: Readonly<Record<string, Callable>> = {
  abs: define("value", (value) => {
    const number = numberOf(value) ?? mismatch("value", "a number", value);
    return isFloat(value) ? new Float(Math.abs(Number(number))) : applySign(number < 0 ? "-" : "+", number);
  }),
  filesizeformat: define("value, binary: bool = False", fileSize),
  float: define("value, default: raw = 0.0", (value, fallback) => {
    const float = floatOf(value);
    return float === undefined ? fallback : new Float(float);
  }),
  int: define(
    "value, default: raw = 0, base = 10",
    (value, fallback, base) => integerFrom(value, typeof base === "number" ? base : -1) ?? fallback,
  ),
  round: define("value, precision = 0, method: str = 'common'", (value, precision, method) =>
    round(value, precision === null ? null : asInteger(precision, "precision"), method),
  ),
};
