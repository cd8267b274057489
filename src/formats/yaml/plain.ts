// What an unquoted scalar means: YAML 1.1's types, with Salt's changes (no dates, and 0644 is 644).
import { Float, int, type Value } from "../../value/value.ts";

const spellings = (meaning: Value, ...words: string[]): [string, Value][] =>
  words.flatMap((word) =>
    [word, word.toUpperCase(), word.charAt(0).toUpperCase() + word.slice(1)].map((form): [string, Value] => [
      form,
      meaning,
    ]),
  );

const WORDS = new Map([
  ...spellings(true, "yes", "true", "on"),
  ...spellings(false, "no", "false", "off"),
  ...spellings(null, "null", "~", ""),
]);
const LONGEST_WORD = "false".length;

const INT = /^[-+]?(?:0|0b[01_]+|0x[\da-fA-F_]+|0[0-7_]+|[1-9][\d_]*(?::[0-5]?\d)*)$/;
const FLOAT =
  /^(?:(?:[-+]?\d[\d_]*\.|\.\d)[\d_]*(?:[eE][-+]\d+)?|[-+]?\d[\d_]*(?::[0-5]?\d)+\.[\d_]*|[-+]?\.(?:inf|Inf|INF)|\.(?:nan|NaN|NAN))$/;

/** Python converts no longer text to an int either, since the cost grows with the square of the length. */
export const INT_DIGITS_MAX = 4300;

const startsLikeNumber = (text: string): boolean => text.charCodeAt(0) <= 0x39 && text.charCodeAt(0) >= 0x2b;

/** Undefined for text that has the form of a number but no value, such as `0x_`. */
export function plainValue(text: string): Value | undefined {
  if (startsLikeNumber(text)) return INT.test(text) ? readInt(text) : FLOAT.test(text) ? readFloat(text) : text;
  const word = text.length <= LONGEST_WORD ? WORDS.get(text) : undefined;
  return word === undefined ? text : word;
}

export function readBool(text: string): boolean | undefined {
  const word = WORDS.get(text.toLowerCase());
  return typeof word === "boolean" ? word : undefined;
}

export function readInt(text: string): number | bigint | undefined {
  if (/^\d{1,15}$/.test(text)) return Number(text);
  // Salt drops leading zeros, so that file modes keep their digits. After a sign they still mean octal.
  const unpadded = text.replace(/^0+(?![bx]|$)/, "").replaceAll("_", "");
  const [, sign, digits] = /^\s*([-+]?)(0b[01]+|0x[\da-fA-F]+|0[0-7]*|[1-9]\d*(?::\d+)*)\s*$/.exec(unpadded) ?? [];
  if (digits === undefined || digits.length > INT_DIGITS_MAX) return undefined;
  const parts = digits.replace(/^0(?=\d)/, "0o").split(":");
  const size = parts.reduce((total, part) => total * 60n + BigInt(part), 0n);
  return int(sign === "-" ? -size : size);
}

export function readFloat(text: string): Float | undefined {
  const [, sign, digits = ""] = /^([-+]?)(.*)$/.exec(text.replaceAll("_", "").toLowerCase().trim()) ?? [];
  if (/^\.?nan$/.test(digits)) return new Float(Number.NaN);
  const size = /^(?:\.?inf|infinity)$/.test(digits) ? Number.POSITIVE_INFINITY : baseSixty(digits.split(":"));
  return size === undefined ? undefined : new Float(sign === "-" ? -size : size);
}

function baseSixty(parts: string[]): number | undefined {
  if (!parts.every((part) => /^(?:\d+(?:\.\d*)?|\.\d+)(?:e[-+]?\d+)?$/.test(part))) return undefined;
  return parts.reverse().reduce((total, part, power) => total + Number(part) * 60 ** power, 0);
}
