// The values of number and string literals.
import { Failure } from "../../../value/failure.ts";
import { Float, int, type Value } from "../../../value/value.ts";
import { checkIntegerBits } from "../budget.ts";

export function numberLiteral(written: string, isFloat: boolean): Value {
  const digits = written.replaceAll("_", "");
  if (isFloat) return new Float(Number(digits));
  checkIntegerBits(digits.length);
  return digits.length < 13 ? Number(digits) : int(BigInt(digits));
}

const ESCAPE = /\\(?:([0-7]{1,3})|x([\da-fA-F]{2})|u([\da-fA-F]{4})|U([\da-fA-F]{8})|(.))/gs;
const SIMPLE_ESCAPES: Readonly<Record<string, string>> = {
  "\n": "",
  "\\": "\\",
  "'": "'",
  '"': '"',
  a: "\x07",
  b: "\b",
  f: "\f",
  n: "\n",
  r: "\r",
  t: "\t",
  v: "\v",
};

/** An unknown escape keeps its backslash, which is why regular expressions can be written plainly. */
export function stringLiteral(inside: string): string {
  if (!inside.includes("\\")) return inside;
  return inside.replace(ESCAPE, (whole, octal?: string, x?: string, u?: string, wide?: string, letter?: string) => {
    if (letter !== undefined && !"xuUN".includes(letter)) return SIMPLE_ESCAPES[letter] ?? whole;
    const code = octal === undefined ? Number.parseInt(x ?? u ?? wide ?? "", 16) : Number.parseInt(octal, 8);
    if (code <= 0x10ffff) return String.fromCodePoint(code);
    throw new Failure(`The escape ${whole} does not give a character's code. For a backslash itself, write two.`);
  });
}
