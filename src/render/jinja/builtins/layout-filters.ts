// Jinja's filters that fit text or data into a width.
import { wrapLine } from "../../../formats/wrap.ts";
import { ArgumentFailure } from "../../../value/failure.ts";
import { joinTexts } from "../budget.ts";
import type { Callable } from "../environment.ts";
import { sliceOf } from "../python/access.ts";
import { operate } from "../python/operators.ts";
import { prettyText } from "../python/pretty.ts";
import { lengthOf } from "../python/protocols.ts";
import { splitLines } from "../python/whitespace.ts";
import { asString, define } from "../signature.ts";
import { keepingMark } from "./text-filters.ts";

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
  wordcount: define("s: text", (text) => text.match(/[\p{L}\p{N}_]+/gu)?.length ?? 0),
  wordwrap: define(
    "s: str, width: int = 79, break_long_words: bool = True, wrapstring: str = None, break_on_hyphens: bool = True",
    (text, width, breaksLongWords, given, breaksOnHyphens, { environment }) => {
      if (width <= 0 && text !== "") throw new ArgumentFailure("'width' must be above zero.");
      const newline = given ?? environment.syntax?.newlineSequence ?? "\n";
      const wrapping = { width, breaksLongWords, breaksOnHyphens };
      return joinTexts(
        splitLines(text).map((paragraph) => joinTexts(wrapLine(paragraph, wrapping), newline)),
        newline,
      );
    },
  ),
};
