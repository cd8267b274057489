// The parts of a Python pattern that match one character, as source for a RegExp with the `v` flag.
import { foldsAscii, REGEX_FLAGS } from "./flags.ts";
import type { Scanner } from "./scanner.ts";

const CATEGORIES = {
  d: { ascii: "0-9", unicode: "\\p{Nd}" },
  s: { ascii: "\\t-\\r ", unicode: "\\t-\\r\\x1c-\\x1f\\x85\\p{Z}" },
  w: { ascii: "A-Za-z0-9_", unicode: "\\p{L}\\p{N}_" },
};

export const CONTROL_ESCAPES: ReadonlyMap<string, string> = new Map(
  Object.entries({ a: "\x07", b: "\b", f: "\f", n: "\n", r: "\r", t: "\t", v: "\v", "\\": "\\" }),
);

const codeOf = (character: string): number => character.codePointAt(0) ?? 0;

function codeSource(code: number): string {
  const character = String.fromCodePoint(code);
  return /\w/.test(character) ? character : `\\u{${code.toString(16)}}`;
}

const membersOf = (category: keyof typeof CATEGORIES, flags: number): string =>
  CATEGORIES[category][flags & REGEX_FLAGS.A ? "ascii" : "unicode"];

export const wordCharacter = (flags: number): string => `[${membersOf("w", flags)}]`;

/** Reads `\d`, `\s`, `\w` or one of their opposites. */
export function readCategory(scanner: Scanner, flags: number): string | undefined {
  const letter = scanner.take(/\\([dsw])/iy)?.[1];
  if (letter === undefined) return undefined;
  const category = letter.toLowerCase() as keyof typeof CATEGORIES;
  return `[${letter === category ? "" : "^"}${membersOf(category, flags)}]`;
}

export function readLiteral(scanner: Scanner, flags: number): string {
  const code = readCode(scanner);
  return foldsAscii(flags) ? `[${rangeSource(code, code, flags)}]` : codeSource(code);
}

/** Reads what follows the `[` of a set. A `]` that comes first is a member. */
export function readSet(scanner: Scanner, flags: number): string {
  const start = scanner.at - 1;
  const negation = scanner.skip("^") ? "^" : "";
  let members = "";
  do {
    if (scanner.isDone) throw scanner.failure("a [ is never closed", start);
    members += readMember(scanner, flags);
  } while (!scanner.skip("]"));
  return `[${negation}${members}]`;
}

function readMember(scanner: Scanner, flags: number): string {
  const start = scanner.at;
  const low = readCategory(scanner, flags) ?? readCode(scanner);
  if (!scanner.take(/-(?=[^\]])/y)) return typeof low === "string" ? low : rangeSource(low, low, flags);
  const high = readCategory(scanner, flags) ?? readCode(scanner);
  if (typeof low === "string" || typeof high === "string" || low > high) {
    throw scanner.failure("a range must run from a lower character to a higher one", start);
  }
  return rangeSource(low, high, flags);
}

function rangeSource(low: number, high: number, flags: number): string {
  const range = low === high ? codeSource(low) : `${codeSource(low)}-${codeSource(high)}`;
  if (!foldsAscii(flags)) return range;
  const letters = Array.from({ length: Math.max(0, Math.min(high, 0x7f) - low + 1) }, (_, index) =>
    String.fromCharCode(low + index),
  )
    .join("")
    .replace(/[^a-z]/gi, "");
  return range + letters.toLowerCase() + letters.toUpperCase();
}

function readCode(scanner: Scanner): number {
  const start = scanner.at;
  if (!scanner.skip("\\")) return codeOf(scanner.next());
  const octal = scanner.take(/[0-7]{1,3}/y)?.[0];
  const hex = octal ? undefined : scanner.take(/x[\da-fA-F]{2}|u[\da-fA-F]{4}|U[\da-fA-F]{8}/y)?.[0].slice(1);
  const digits = octal ?? hex;
  if (digits !== undefined) {
    const code = Number.parseInt(digits, octal ? 8 : 16);
    if (code > (octal ? 0xff : 0x10ffff)) throw scanner.failure("an escape is out of range", start);
    return code;
  }
  if (scanner.sees("N{")) throw scanner.failure("saltbox does not know characters by name; use \\u", start);
  return codeOf(readEscaped(scanner, /^[A-Za-z\d]/));
}

/** Reads the character after a backslash. One that is `reserved` must have a meaning. */
export function readEscaped(scanner: Scanner, reserved: RegExp): string {
  const start = scanner.at - 1;
  const character = scanner.next();
  if (character === "") throw scanner.failure("it ends in a backslash", start);
  const control = CONTROL_ESCAPES.get(character);
  if (control === undefined && reserved.test(character)) throw scanner.failure(`\\${character} is a bad escape`, start);
  return control ?? character;
}
