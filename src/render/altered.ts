// Finds the strings that a template printed and YAML then read as something else, such as '3006.10' as 3006.1.
import { EVENT_ID, parseEvents, SCALAR_STYLE, type ScalarEvent } from "js-yaml";
import { plainValue } from "../formats/yaml/plain.ts";
import { DEPTH_MAX } from "../value/codec.ts";
import { placeText } from "../value/failure.ts";
import { repr, str } from "../value/repr.ts";
import { typeName } from "../value/value.ts";
import type { PrintedString } from "./jinja/index.ts";
import type { TracedText } from "./traced.ts";

/** Anything longer may be a secret, and is described instead of shown. */
const SHOWN_LENGTH_MAX = 16;
/** How far to either side of a printed string its word is followed. No number worth a warning is longer. */
const WORD_REACH = 40;

/** Templates print these in order to get the type. */
const MEANT = /^(?:true|false|null|~|)$/i;
/** States read a mode the same way with or without its leading zero. */
const MODE_KEY = /(?:mode|umask)["']?: +$/;

const REMEDY = "Print it with '| json' to keep it as it is.";

/** One warning for each line as written. `input` must be valid YAML. */
export function alteredStrings(input: TracedText): string[] {
  const { text } = input;
  const suspects = input.printedStrings().filter((printed) => isSuspect(text, printed));
  if (suspects.length === 0) return [];
  const scalars = parseEvents(text, { maxDepth: DEPTH_MAX }).filter(
    (event): event is ScalarEvent => event.type === EVENT_ID.SCALAR && event.valueStart >= 0,
  );
  const warnings = new Map<string, string>();
  let next = 0;
  for (const printed of suspects) {
    while ((scalars[next]?.valueEnd ?? Number.POSITIVE_INFINITY) <= printed.offset) next++;
    const scalar = scalars[next];
    const change = scalar && scalar.valueStart <= printed.offset ? describeChange(text, scalar, printed) : undefined;
    const place = placeText(printed.place);
    if (change && !warnings.has(place)) warnings.set(place, `${place}: ${change} ${REMEDY}`);
  }
  return [...warnings.values()];
}

/** A cheap first look, which spares nearly every file a second parse. */
function isSuspect(output: string, { text, offset }: PrintedString): boolean {
  if (/\S\s*\n\s*\S| #/.test(text)) return true;
  if (text === "" || text.length > WORD_REACH) return false;
  const isInWord = (index: number) => /[\w.:+-]/.test(output.charAt(index));
  let [start, end] = [offset, offset + text.length];
  while (start > offset - WORD_REACH && isInWord(start - 1)) start--;
  while (end < offset + WORD_REACH && isInWord(end)) end++;
  return changesType(output.slice(start, end).replace(/:$/, ""));
}

function changesType(word: string): boolean {
  const value = plainValue(word);
  return value !== undefined && str(value) !== word && !MEANT.test(word);
}

function describeChange(output: string, scalar: ScalarEvent, { text, offset }: PrintedString): string | undefined {
  const { valueStart, valueEnd, style, tagStart } = scalar;
  if (style === SCALAR_STYLE.LITERAL_BLOCK || style === SCALAR_STYLE.FOLDED_BLOCK) return undefined;
  const printedEnd = offset + text.trimEnd().length;
  if (text.trim().includes("\n")) {
    return printedEnd <= valueEnd ? "A string of several lines is printed here, and YAML joins its lines." : undefined;
  }
  if (style !== SCALAR_STYLE.PLAIN) return undefined;
  if (printedEnd > valueEnd && /^ +#/.test(output.slice(valueEnd, printedEnd))) {
    return "The string printed here holds ' #', and YAML drops the rest of it as a comment.";
  }
  const word = output.slice(valueStart, valueEnd);
  const isMode =
    /^0[0-7]+$/.test(word) && MODE_KEY.test(output.slice(Math.max(0, valueStart - WORD_REACH), valueStart));
  if (tagStart >= 0 || isMode || !changesType(word)) return undefined;
  const value = plainValue(word) ?? null;
  return word.length > SHOWN_LENGTH_MAX
    ? `The string printed here becomes another value, of type ${typeName(value)}, when read as YAML.`
    : `The string ${repr(word)} printed here becomes the ${typeName(value)} ${repr(value)} when read as YAML.`;
}
