// The parts of a Python pattern that match one character, as source for a RegExp with the `u` flag.
import { foldsAscii, REGEX_FLAGS } from "./flags.ts";
import type { Scanner } from "./scanner.ts";

/** Stands in for the members of Unicode's `\W`, which have no short list. */
const NOT_WORD = "<not word>";

/** The members of each category, to go between brackets. */
const CATEGORIES = {
  d: { ascii: "\\d", unicode: "\\p{Nd}" },
  D: { ascii: "\\D", unicode: "\\P{Nd}" },
  s: { ascii: "\\t-\\r ", unicode: "\\p{White_Space}\\x1c-\\x1f" },
  S: {
    ascii: "\\0-\\x08\\x0e-\\x1f!-\\u{10ffff}",
    unicode:
      "\\0-\\x08\\x0e-\\x1b!-\\x84\\x86-\\x9f\\xa1-\\u167f\\u1681-\\u1fff\\u200b-\\u2027\\u202a-\\u202e" +
      "\\u2030-\\u205e\\u2060-\\u2fff\\u3001-\\u{10ffff}",
  },
  w: { ascii: "\\w", unicode: "\\p{L}\\p{N}_" },
  W: { ascii: "\\W", unicode: NOT_WORD },
};

const CONTROL_ESCAPES: ReadonlyMap<string, string> = new Map(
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

/** Reads `\d`, `\s`, `\w` or one of their opposites, and gives its members. */
function readCategory(scanner: Scanner, flags: number): string | undefined {
  const letter = scanner.take(/\\([dsw])/iy)?.[1];
  return letter === undefined ? undefined : membersOf(letter as keyof typeof CATEGORIES, flags);
}

/** Reads a category, an escape or a character that stands for itself. */
export function readCharacter(scanner: Scanner, flags: number): string {
  const members = readCategory(scanner, flags);
  if (members !== undefined) return setSource(members, false);
  const code = readCode(scanner);
  return foldsAscii(flags) ? `[${rangeSource(code, code, flags)}]` : codeSource(code);
}

/** Nested sets would say this directly, but the engine takes many milliseconds to compile each. */
function setSource(members: string, negated: boolean): string {
  if (!members.includes(NOT_WORD)) return `[${negated ? "^" : ""}${members}]`;
  const word = CATEGORIES.w.unicode;
  const others = members.replaceAll(NOT_WORD, "");
  if (others === "") return `[${negated ? "" : "^"}${word}]`;
  return negated ? `(?:(?![${others}])[${word}])` : `(?:[^${word}]|(?=[${word}])[${others}])`;
}

/** Reads what follows the `[` of a set. A `]` that comes first is a member. */
export function readSet(scanner: Scanner, flags: number): string {
  const start = scanner.at - 1;
  const negated = scanner.skip("^");
  let members = "";
  do {
    if (scanner.isDone) throw scanner.failure("a [ is never closed", start);
    members += readMember(scanner, flags);
  } while (!scanner.skip("]"));
  return setSource(members, negated);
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
