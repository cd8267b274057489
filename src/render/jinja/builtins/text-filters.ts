// Jinja's everyday filters for text.
import { ArgumentFailure } from "../../../value/failure.ts";
import { isTruthy, Tuple, type Value } from "../../../value/value.ts";
import { joinTexts, repeatText } from "../budget.ts";
import type { Callable } from "../environment.ts";
import { escapeHtml, Markup, Undefined } from "../objects.ts";
import { operate } from "../python/operators.ts";
import { textOf } from "../python/protocols.ts";
import { capitalize, pad, replaced, stripped } from "../python/string.ts";
import { SPACES, splitLines } from "../python/whitespace.ts";
import { asInteger, asString, define } from "../signature.ts";

/** Changes a value's text. Markup stays Markup. */
export const keepingMark = (value: Value, change: (text: string) => string): Value =>
  value instanceof Markup ? new Markup(change(value.text)) : change(textOf(value));

const onText = (change: (text: string) => string): Callable =>
  define("value: raw", (value) => keepingMark(value, change));

function indent(text: string, margin: string, first: boolean, blank: boolean): string {
  const lines = splitLines(`${text}\n`);
  return joinTexts(
    lines.map((line, index) => ((index === 0 ? first : blank || line !== "") ? margin + line : line)),
    "\n",
  );
}

const WORD = new RegExp(`[^-${SPACES}({[<]+`, "g");

function titleWord(word: string): string {
  const [first = ""] = word;
  return first.toUpperCase() + word.slice(first.length).toLowerCase();
}

const fallBack = define("value: raw, default_value: raw = '', boolean: bool = False", (value, fallback, alsoIfFalse) =>
  value instanceof Undefined || (alsoIfFalse && !isTruthy(value)) ? fallback : value,
);

const escaped = define("value: raw", (value) => new Markup(escapeHtml(value)));

export const TEXT_FILTERS: Readonly<Record<string, Callable>> = {
  capitalize: onText(capitalize),
  center: define("value: raw, width: int = 80", (value, width) =>
    keepingMark(value, (text) => pad(text, width, "center")),
  ),
  d: fallBack,
  default: fallBack,
  e: escaped,
  escape: escaped,
  forceescape: define("value: text", (text) => new Markup(escapeHtml(text))),
  format: (positional, keywords) => {
    const [template = null, ...values] = positional;
    if (values.length > 0 && keywords.size > 0)
      throw new ArgumentFailure("It takes positional or keyword arguments, not both.");
    return operate("%", keepingMark(template, String), keywords.size > 0 ? keywords : new Tuple(values));
  },
  indent: define("s: raw, width = 4, first: bool = False, blank: bool = False", (value, width, first, blank) => {
    asString(value, "the text to indent");
    const margin = typeof width === "string" ? width : repeatText(" ", asInteger(width, "width"));
    return keepingMark(value, (text) => indent(text, margin, first, blank));
  }),
  lower: onText((text) => text.toLowerCase()),
  replace: define("s: raw, old: raw, new: raw, count: int = None", (value, old, added, count, { autoescape }) => {
    const escapes = autoescape && [value, old, added].some((part) => part instanceof Markup);
    const read = escapes ? escapeHtml : textOf;
    const text = replaced(read(value), textOf(old), read(added), count ?? -1);
    return escapes ? new Markup(text) : text;
  }),
  safe: define("value: text", (text) => new Markup(text)),
  string: onText(String),
  title: define("value: text", (text) => text.replace(WORD, titleWord)),
  trim: define("value: raw, chars: str = None", (value, characters) =>
    keepingMark(value, (text) => stripped(text, characters, "both")),
  ),
  upper: onText((text) => text.toUpperCase()),
};
