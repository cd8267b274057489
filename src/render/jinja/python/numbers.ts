// Python's arithmetic on ints and floats, and its reading of numbers from text.
import { Failure } from "../../../value/failure.ts";
import { Float, int, isFloat, numberOf, type Value } from "../../../value/value.ts";
import { checkIntegerBits } from "../budget.ts";
import type { ArithmeticOperator } from "../objects.ts";
import { strip } from "./whitespace.ts";

type Integer = number | bigint;

export const integerOf = (value: Value): Integer | undefined => (isFloat(value) ? undefined : numberOf(value));

export const magnitude = (value: bigint): bigint => (value < 0n ? -value : value);

export const bitLength = (value: bigint): number => (value === 0n ? 0 : magnitude(value).toString(2).length);

export function toFloat(value: Integer): number {
  const float = Number(value);
  if (typeof value === "bigint" && !Number.isFinite(float)) throw new Failure("The integer is too large for a float.");
  return float;
}

/** Towards zero. */
export function truncate(value: number): Integer {
  if (!Number.isFinite(value)) throw new Failure("An infinite float or NaN cannot become an integer.");
  return int(BigInt(Math.trunc(value)));
}

/** A finite float, exactly, as a numerator over a power of two. */
export function ratioOf(value: number): [bigint, bigint] {
  let [scaled, denominator] = [value, 1n];
  for (; !Number.isInteger(scaled); scaled *= 2) denominator *= 2n;
  return [BigInt(scaled), denominator];
}

/** `|numerator / denominator| * 10 ** decimals`, rounded with ties going to the even neighbour. */
export function scaledAndRounded([numerator, denominator]: [bigint, bigint], decimals: number): bigint {
  checkIntegerBits(Math.abs(decimals));
  const power = 10n ** BigInt(Math.abs(decimals));
  const [top, bottom] = [magnitude(numerator) * (decimals > 0 ? power : 1n), denominator * (decimals < 0 ? power : 1n)];
  const [quotient, twiceRest] = [top / bottom, (top % bottom) * 2n];
  return twiceRest > bottom || (twiceRest === bottom && quotient % 2n === 1n) ? quotient + 1n : quotient;
}

export const isNegative = (value: Integer): boolean => value < 0 || Object.is(value, -0);

export function roundFloat(value: number, decimals: number): number {
  if (!Number.isFinite(value)) return value;
  return Number(`${isNegative(value) ? "-" : ""}${scaledAndRounded(ratioOf(value), decimals)}e${-decimals}`);
}

export function roundInteger(value: Integer, decimals: number): Integer {
  if (decimals >= 0) return value;
  return int(scaledAndRounded([BigInt(value), 1n], decimals) * 10n ** BigInt(-decimals) * (value < 0 ? -1n : 1n));
}

/** The remainder takes the divisor's sign. */
function floatRemainder(a: number, b: number): number {
  const rest = a % b;
  if (rest === 0) return b < 0 ? -0 : 0;
  return rest < 0 !== b < 0 ? rest + b : rest;
}

function floatQuotient(a: number, b: number): number {
  const rest = a % b;
  const whole = Math.round((a - rest) / b) - (rest !== 0 && rest < 0 !== b < 0 ? 1 : 0);
  return whole === 0 ? (isNegative(a / b) ? -0 : 0) : whole;
}

function floatPower(a: number, b: number): number {
  if (a === 0 && b < 0) throw new Failure("Zero cannot be raised to a negative power.");
  const result = a === 1 || (a === -1 && Math.abs(b) === Number.POSITIVE_INFINITY) ? 1 : a ** b;
  if (Number.isFinite(result) || !Number.isFinite(a) || !Number.isFinite(b)) return result;
  throw new Failure(Number.isNaN(result) ? "The power is not a real number." : "The power is too large for a float.");
}

const ON_FLOATS: Readonly<Record<ArithmeticOperator, (a: number, b: number) => number>> = {
  "+": (a, b) => a + b,
  "-": (a, b) => a - b,
  "*": (a, b) => a * b,
  "/": (a, b) => a / b,
  "//": floatQuotient,
  "%": floatRemainder,
  "**": floatPower,
};

const bigRemainder = (a: bigint, b: bigint): bigint => ((a % b) + b) % b;

const ON_BIG_INTEGERS: Readonly<Record<Exclude<ArithmeticOperator, "/">, (a: bigint, b: bigint) => bigint>> = {
  "+": (a, b) => a + b,
  "-": (a, b) => a - b,
  "*"(a, b) {
    checkIntegerBits(bitLength(a) + bitLength(b));
    return a * b;
  },
  "//": (a, b) => (a - bigRemainder(a, b)) / b,
  "%": bigRemainder,
  "**"(a, b) {
    if (magnitude(a) <= 1n) return b === 0n ? 1n : a ** (2n - (b % 2n));
    checkIntegerBits((bitLength(a) - 1) * Number(b));
    return a ** b;
  },
};

/** Rounded once, where turning each side into a float first would round three times. */
function bigTrueQuotient(a: bigint, b: bigint): number {
  const decimals = 40 + Math.max(0, bitLength(b) - bitLength(a));
  const size = Number(`${scaledAndRounded([a, magnitude(b)], decimals)}e-${decimals}`);
  if (!Number.isFinite(size)) throw new Failure("The quotient is too large for a float.");
  return a < 0n !== b < 0n ? -size : size;
}

/** Undefined unless both sides are numbers. */
export function calculate(operator: ArithmeticOperator, left: Value, right: Value): Value | undefined {
  const a = numberOf(left);
  const b = numberOf(right);
  if (a === undefined || b === undefined) return undefined;
  if (b === 0 && (operator === "/" || operator === "//" || operator === "%")) throw new Failure("Division by zero.");
  if (isFloat(left) || isFloat(right) || (operator === "**" && b < 0)) {
    return new Float(ON_FLOATS[operator](toFloat(a), toFloat(b)));
  }
  const small = typeof a === "number" && typeof b === "number";
  if (operator === "/") return new Float(small ? a / b : bigTrueQuotient(BigInt(a), BigInt(b)));
  if (small && operator !== "**") {
    const result = ON_FLOATS[operator](a, b);
    // Adding zero turns -0 into 0.
    if (Number.isSafeInteger(result)) return result + 0;
  }
  return int(ON_BIG_INTEGERS[operator](BigInt(a), BigInt(b)));
}

const BASE_PREFIXES: Readonly<Record<string, number>> = { "0b": 2, "0o": 8, "0x": 16 };

/** Python's `int(text, base)`; undefined when the text is no such number. */
export function parseInteger(text: string, base: number): Integer | undefined {
  const [, sign, prefix = "", written] = /^([-+]?)(0[box](?=.))?(.+)$/s.exec(strip(text).toLowerCase()) ?? [];
  if (written === undefined || (base !== 0 && (base < 2 || base > 36))) return undefined;
  const radix = base === 0 ? (BASE_PREFIXES[prefix] ?? 10) : base;
  const digits = BASE_PREFIXES[prefix] === radix ? written.replace(/^_/, "") : prefix + written;
  if (!/^[\da-z]+(_[\da-z]+)*$/.test(digits) || (base === 0 && !prefix && /^0.*[1-9]/.test(digits))) return undefined;
  checkIntegerBits(digits.length);
  let total = 0n;
  for (const character of digits.replaceAll("_", "")) {
    const digit = Number.parseInt(character, radix);
    if (Number.isNaN(digit)) return undefined;
    total = total * BigInt(radix) + BigInt(digit);
  }
  return int(sign === "-" ? -total : total);
}

/** Python's `float(text)`; undefined when the text is no number. */
export function parseFloatText(text: string): number | undefined {
  const written = strip(text).replace(/(?<=\d)_(?=\d)/g, "");
  if (/^[-+]?(\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?$/i.test(written)) return Number(written);
  if (/^[-+]?inf(inity)?$/i.test(written)) return (written.startsWith("-") ? -1 : 1) * Number.POSITIVE_INFINITY;
  return /^[-+]?nan$/i.test(written) ? Number.NaN : undefined;
}
