// Python's operators over all types.
import { Failure } from "../../../value/failure.ts";
import { equals, Float, isFloat, itemsOf, numberOf, Tuple, type Value } from "../../../value/value.ts";
import { checkItemCount, checkTextLength, repeatText } from "../budget.ts";
import { type ArithmeticOperator, escapeHtml, JinjaObject, Markup, Undefined, unmarked } from "../objects.ts";
import type { Comparison } from "../syntax/tree.ts";
import { calculate, integerOf } from "./numbers.ts";
import { contains, described, order } from "./protocols.ts";

/** `equals`, but an undefined value fails on either side, and in tuples, whose lengths Python compares last. */
function same(a: Value, b: Value): boolean {
  if (!(a instanceof Tuple && b instanceof Tuple)) return b instanceof Undefined ? b.equals(a) : equals(a, b);
  const shared = a.items.slice(0, b.items.length);
  const agree = shared.every((item, index) => item === b.items[index] || same(item, b.items[index] ?? null));
  return agree && a.items.length === b.items.length;
}

export const COMPARISONS: Readonly<Record<Comparison, (a: Value, b: Value) => boolean>> = {
  "==": same,
  "!=": (a, b) => !same(a, b),
  "<": (a, b) => order(a, b) < 0,
  "<=": (a, b) => order(a, b) <= 0,
  ">": (a, b) => order(a, b) > 0,
  ">=": (a, b) => order(a, b) >= 0,
  in: (a, b) => contains(b, a),
  "not in": (a, b) => !contains(b, a),
};

export function applySign(operator: "+" | "-", value: Value): Value {
  const number = numberOf(value);
  if (value instanceof Undefined) value.fail();
  if (number === undefined) throw new Failure(`The sign '${operator}' needs a number, not ${described(value)}.`);
  const signed = operator === "-" ? -number : number;
  return isFloat(value) ? new Float(Number(signed)) : signed || 0;
}

function concatenate(a: Value, b: Value): Value | undefined {
  const [left, right] = [unmarked(a), unmarked(b)];
  if (typeof left === "string" && typeof right === "string") {
    checkTextLength(left.length + right.length);
    return a === left && b === right ? left + right : new Markup(escapeHtml(a) + escapeHtml(b));
  }
  if (a instanceof Uint8Array && b instanceof Uint8Array) {
    checkTextLength(a.length + b.length);
    return Buffer.concat([a, b]);
  }
  const [these, those] = [itemsOf(a), itemsOf(b)];
  if (!these || !those || Array.isArray(a) !== Array.isArray(b)) return undefined;
  checkItemCount(these.length + those.length);
  return Array.isArray(a) ? these.concat(those) : new Tuple(these.concat(those));
}

function repeat(sequence: Value, times: Value): Value | undefined {
  const given = integerOf(times);
  if (given === undefined) return undefined;
  const count = Math.max(0, Number(given));
  if (typeof sequence === "string") return repeatText(sequence, count);
  if (sequence instanceof Markup) return new Markup(repeatText(sequence.text, count));
  if (sequence instanceof Uint8Array) {
    return Buffer.from(repeatText(Buffer.from(sequence).toString("latin1"), count), "latin1");
  }
  const items = itemsOf(sequence);
  if (!items) return undefined;
  const length = items.length * count;
  checkItemCount(length);
  const repeated = Array.from({ length }, (_, index) => items[index % items.length] ?? null);
  return sequence instanceof Tuple ? new Tuple(repeated) : repeated;
}

function onSequences(operator: ArithmeticOperator, a: Value, b: Value): Value | undefined {
  if (operator === "+") return concatenate(a, b);
  if (operator === "*") return repeat(a, b) ?? repeat(b, a);
  if (operator !== "%" || !(typeof a === "string" || a instanceof Markup)) return undefined;
  const { formatPercent }: typeof import("./percent.ts") = require("./percent.ts");
  return formatPercent(a, b);
}

export function operate(operator: ArithmeticOperator, a: Value, b: Value): Value {
  const result =
    calculate(operator, a, b) ??
    onSequences(operator, a, b) ??
    (a instanceof JinjaObject ? a.operate?.(operator, b, false) : undefined) ??
    (b instanceof JinjaObject ? b.operate?.(operator, a, true) : undefined);
  if (result !== undefined) return result;
  const hint = operator === "+" && (typeof a === "string" || typeof b === "string") ? " To join as text, use '~'." : "";
  throw new Failure(`The operator '${operator}' does not work between ${described(a)} and ${described(b)}.${hint}`);
}
