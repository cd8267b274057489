// Jinja's filters that fit text or data into a width.
import { ArgumentFailure } from "../../../value/failure.ts";
import { joinTexts } from "../budget.ts";
import type { Callable } from "../environment.ts";
import { sliceOf } from "../python/access.ts";
import { operate } from "../python/operators.ts";
import { prettyText } from "../python/pretty.ts";
import { lengthOf, textLength } from "../python/protocols.ts";
import { splitLines, strip } from "../python/whitespace.ts";
import { asString, define } from "../signature.ts";
import { keepingMark } from "./text-filters.ts";

const BLANKS = "[\\t-\\r ]";
const LETTER = "[\\p{L}_]";
const WORDLIKE = "[\\p{L}\\p{N}_]";

/** A line may break after a hyphen inside a word, and on either side of a dash written as `--`. */
const BREAK = new RegExp(
  [
    `(${BLANKS}+)`,
    `(?<=${LETTER}{2}-|${LETTER}-${LETTER}-)(?=${LETTER}-?${LETTER})`,
    `(?<=${WORDLIKE}|[!"'&.,?])(-{2,})(?=${WORDLIKE})`,
  ].join("|"),
  "u",
);

interface Wrapping {
  readonly width: number;
  readonly breaksLongWords: boolean;
  readonly breaksOnHyphens: boolean;
}

/** How much of an overlong word goes on a line with `room` left. */
function fittingLength(word: readonly string[], room: number, breaksOnHyphens: boolean): number {
  const hyphen = breaksOnHyphens ? word.slice(0, room).lastIndexOf("-") : -1;
  return hyphen > 0 && word.slice(0, hyphen).some((character) => character !== "-") ? hyphen + 1 : room;
}

function wrap(paragraph: string, { width, breaksLongWords, breaksOnHyphens }: Wrapping): string[] {
  if (width <= 0) throw new ArgumentFailure("'width' must be above zero.");
  const waiting = paragraph
    .split(breaksOnHyphens ? BREAK : new RegExp(`(${BLANKS}+)`))
    .filter(Boolean)
    .reverse();
  const isBlank = (chunk: string | undefined) => chunk !== undefined && strip(chunk) === "";
  const lines: string[] = [];
  while (waiting.length > 0) {
    if (lines.length > 0 && isBlank(waiting.at(-1))) waiting.pop();
    const line: string[] = [];
    let room = width;
    for (let next = waiting.at(-1); next !== undefined && textLength(next) <= room; next = waiting.at(-1)) {
      line.push(...waiting.splice(-1));
      room -= textLength(next);
    }
    const word = Array.from(waiting.at(-1) ?? "");
    if (word.length > width && breaksLongWords) {
      const cut = fittingLength(word, room, breaksOnHyphens);
      line.push(word.slice(0, cut).join(""));
      waiting.splice(-1, 1, word.slice(cut).join(""));
    } else if (word.length > width && line.length === 0) {
      line.push(...waiting.splice(-1));
    }
    if (isBlank(line.at(-1))) line.pop();
    if (line.length > 0) lines.push(line.join(""));
  }
  return lines;
}

export const LAYOUT_FILTERS: Readonly<Record<string, Callable>> = {
  pprint: define("value: raw", prettyText),
  truncate: define(
    "s: raw, length: int = 255, killwords: bool = False, end: raw = '...', leeway: int = None",
    (value, length, cutsWords, end, leeway) => {
      const room = length - lengthOf(end);
      if (room < 0 || (leeway ?? 0) < 0)
        throw new ArgumentFailure("'length' must hold 'end', and 'leeway' cannot be negative.");
      if (lengthOf(value) <= length + (leeway ?? 5)) return value;
      const kept = sliceOf(value, [0, room]);
      if (!cutsWords) asString(kept, "the text to truncate");
      return operate("+", cutsWords ? kept : keepingMark(kept, (text) => text.replace(/ [^ ]*$/, "")), end);
    },
  ),
  wordcount: define("s: text", (text) => text.match(new RegExp(`${WORDLIKE}+`, "gu"))?.length ?? 0),
  wordwrap: define(
    "s: str, width: int = 79, break_long_words: bool = True, wrapstring: str = None, break_on_hyphens: bool = True",
    (text, width, breaksLongWords, given, breaksOnHyphens, { environment }) => {
      const newline = given ?? environment.syntax?.newlineSequence ?? "\n";
      const wrapping = { width, breaksLongWords, breaksOnHyphens };
      return joinTexts(
        splitLines(text).map((paragraph) => joinTexts(wrap(paragraph, wrapping), newline)),
        newline,
      );
    },
  ),
};
