// Python's `pprint.pformat`: keys sorted, and whatever passes 80 columns spread over lines.
import { Failure } from "../../../value/failure.ts";
import { repr } from "../../../value/repr.ts";
import { type Dict, isDict, itemsOf, Tuple, typeName, type Value } from "../../../value/value.ts";
import { checkTime } from "../budget.ts";
import { Undefined } from "../objects.ts";
import { checkPrintable, order, textLength } from "./protocols.ts";
import { SPACES, splitLines } from "./whitespace.ts";

const WIDTH = 80;
const WORD_AND_SPACE = new RegExp(`[^${SPACES}]*[${SPACES}]*`, "g");

/** Keys that have no order between them go by the names of their types. */
function keyOrder(a: Value, b: Value): number {
  try {
    return order(a, b);
  } catch (error) {
    if (error instanceof Failure && !(a instanceof Undefined || b instanceof Undefined))
      return order(typeName(a), typeName(b));
    throw error;
  }
}

const sortedEntries = (dict: Dict): [Value, Value][] => [...dict].sort(([a], [b]) => keyOrder(a, b));

function withSortedKeys(value: Value): Value {
  if (isDict(value)) return new Map(sortedEntries(value).map(([key, item]) => [key, withSortedKeys(item)]));
  if (value instanceof Tuple) return new Tuple(value.items.map(withSortedKeys));
  return Array.isArray(value) ? value.map(withSortedKeys) : value;
}

/** Pieces whose literals fit in `room`. The last one must leave `reserved` columns free. */
function stringPieces(text: string, room: number, reserved: number): string[] {
  const lines = splitLines(text, true);
  return lines.flatMap((line, lineIndex) => {
    const fits = (piece: string, isEnd: boolean) =>
      textLength(repr(piece)) <= room - (isEnd && lineIndex === lines.length - 1 ? reserved : 0);
    if (fits(line, true)) return [line];
    const words = (line.match(WORD_AND_SPACE) ?? []).filter(Boolean);
    const pieces: string[] = [];
    for (const [index, word] of words.entries()) {
      const last = pieces.at(-1);
      if (last !== undefined && fits(last + word, index === words.length - 1)) pieces.splice(-1, 1, last + word);
      else pieces.push(word);
    }
    return pieces;
  });
}

/** `column` is where the value starts, and `reserved` the room for the brackets and comma that follow it. */
function spread(value: Value, column: number, reserved: number): string {
  checkTime();
  const flat = repr(value);
  if (textLength(flat) <= WIDTH - column - reserved) return flat;
  const newline = (at: number) => `\n${" ".repeat(at)}`;
  if (typeof value === "string") {
    const bracket = column === 0 ? 1 : 0;
    const pieces = stringPieces(value, WIDTH - column - bracket, reserved + bracket).map((piece) => repr(piece));
    if (pieces.length < 2) return flat;
    return bracket ? `(${pieces.join(newline(1))})` : pieces.join(newline(column));
  }
  const entries = isDict(value)
    ? Array.from(value, ([key, item]) => ({ label: `${repr(key)}: `, item }))
    : itemsOf(value)?.map((item) => ({ label: "", item }));
  if (!entries) return flat;
  const close = value instanceof Tuple && entries.length === 1 ? ",)" : flat.slice(-1);
  const parts = entries.map(
    ({ label, item }, index) =>
      label + spread(item, column + 1 + textLength(label), index === entries.length - 1 ? reserved + close.length : 1),
  );
  return flat.charAt(0) + parts.join(`,${newline(column + 1)}`) + close;
}

export function prettyText(value: Value): string {
  checkPrintable(value);
  return spread(withSortedKeys(value), 0, 0);
}
