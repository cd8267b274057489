// Turns the parser's complaints into causes that the author of a file can act on.
import { DEPTH_MAX } from "../../value/codec.ts";
import type { YamlFailure, YamlSource } from "./source.ts";

const TAB = "This line is indented with a tab. YAML allows no tabs there; use spaces.";
const NO_BREAK_SPACE = "This line has a no-break space (U+00A0), as text from a web page may. Retype it as a space.";
/** In the indentation, or after a key or a dash. The parser often notices only on the next line. */
const ODD_SPACE = /^[ -]*\u00a0|:\u00a0/m;
const NO_COLON = "A key needs ': ' after it, on the same line. Check for a missing colon, space or indentation.";

const CAUSES: readonly (readonly [RegExp, string])[] = [
  [/^tab characters/, TAB],
  [/^expected ':'|multiline key|whitespace character is expected/, NO_COLON],
  [/within a single quoted/, "A text that opens with ' is never closed."],
  [/within a double quoted/, 'A text that opens with " is never closed.'],
  [/within a flow collection/, "A [ or { is never closed."],
  [/^missed comma/, "A comma or a closing bracket is missing in [...] or {...}, or an item there needs quotes."],
  [/^expected the node content/, "There is a comma with no item before it."],
  [
    /escape sequence|hexadecimal|code point/,
    "Double quotes allow no such backslash escape. Use \\\\ or single quotes.",
  ],
  [/^a line break is expected/, "Text that starts with | or > needs quotes; a block of text starts on the next line."],
  [/^name of an anchor/, "Text that starts with * or & needs quotes. An anchor's name has letters, digits, _ and -."],
  [/^a key is missing/, "There is no key before this colon. If a template gives the key, it came out empty."],
  [/^nesting exceeded/, `The data nests deeper than ${DEPTH_MAX} levels.`],
];

/** The parser gives these wherever it can go no further, so the text there tells more than they do. */
const STUCK = /^bad indentation|^end of the stream|^can not read a document/;

export function syntaxFailure(source: YamlSource, reason: string, offset: number): YamlFailure {
  const { text } = source;
  const lineStart = offset === 0 ? 0 : text.lastIndexOf("\n", offset - 1) + 1;
  const before = text.slice(lineStart, offset);
  if (/^[ -]*\t/.test(before + text.charAt(offset))) return source.failure(offset, TAB);
  const lineBeforeStart = lineStart < 2 ? 0 : text.lastIndexOf("\n", lineStart - 2) + 1;
  const odd = ODD_SPACE.exec(text.slice(lineBeforeStart, offset + 2));
  if (odd) return source.failure(lineBeforeStart + odd.index, NO_BREAK_SPACE);
  if (STUCK.test(reason)) return source.failure(offset, whyStuck(before, text.slice(offset, offset + 2)));
  const cause = CAUSES.find(([pattern]) => pattern.test(reason))?.[1];
  return source.failure(offset, cause ?? `This is not valid YAML: ${reason}.`);
}

function whyStuck(before: string, next: string): string {
  if (/^[%@`,\]}]/.test(next)) return `Text that starts with ${next.charAt(0)} needs quotes.`;
  if (before.trim() === "") return "The indentation of this line does not fit the lines above it.";
  if (/^:\s?$/.test(next)) return "No key can start here. Check the indentation, and quote any text that holds ': '.";
  if (/^-\s?$/.test(next)) return "A list cannot start here. Put its first item on a new line, or quote the dash.";
  return "More text follows a complete value. Put quotes around the whole of it.";
}
