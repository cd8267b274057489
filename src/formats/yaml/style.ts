// Chooses how a scalar is quoted, with the outcome that libyaml has.
import { plainValue } from "./plain.ts";

/** Plain, single-quoted, double-quoted, literal and folded. */
export type ScalarStyle = "" | "'" | '"' | "|" | ">";

export interface Surroundings {
  readonly inFlow: boolean;
  readonly isKey: boolean;
  readonly allowUnicode: boolean;
}

export const LINE_BREAK = /([\n\r\x85\u2028\u2029])/;

const NEEDS_ESCAPE_IN_ASCII = /[^\n -~]/;
const NEEDS_ESCAPE_IN_UNICODE = /[^\n -~\xa0-\ud7ff\ue000-\ufefe\uff00-\ufffd]/;
const SPACE_THEN_BREAK = / [\n\u2028\u2029]/;
const BREAK_THEN_SPACE = /[\n\u2028\u2029] /;
const NEVER_PLAIN = /^(?:$|---|\.\.\.|[ #,[\]{}&*!|>'"%@`]|[-?](?: |$))|:(?: |$)| #| $|[\n\u2028\u2029]/;
const NOT_PLAIN_IN_FLOW = /[,?:[\]{}]/;

/** The wanted style if it can hold the text there, or else the nearest that can. */
export function chooseStyle(
  text: string,
  wanted: ScalarStyle,
  { inFlow, isKey, allowUnicode }: Surroundings,
): ScalarStyle {
  const needsEscape = allowUnicode ? NEEDS_ESCAPE_IN_UNICODE : NEEDS_ESCAPE_IN_ASCII;
  if (wanted === '"' || needsEscape.test(text) || SPACE_THEN_BREAK.test(text)) return '"';
  if (wanted === "|" || wanted === ">") return inFlow || isKey || text === "" || text.endsWith(" ") ? '"' : wanted;
  if (wanted === "" && !NEVER_PLAIN.test(text) && !(inFlow && NOT_PLAIN_IN_FLOW.test(text))) return "";
  return BREAK_THEN_SPACE.test(text) ? '"' : "'";
}

// Salt leaves dates as text, but other readers do not.
const DATE =
  /^\d{4}-(?:\d\d-\d\d|\d\d?-\d\d?(?:[Tt]|[ \t]+)\d\d?:\d\d:\d\d(?:\.\d*)?(?:[ \t]*(?:Z|[-+]\d\d?(?::\d\d)?))?)$/;

/** Whether a string without quotes would be read back as something else. */
export const changesTypeUnquoted = (text: string): boolean =>
  plainValue(text) !== text || text === "=" || text === "<<" || DATE.test(text);

const WORD = /^[A-Za-z_/][\w./-]*$/;

/** Most scalars are such words, which need no quotes anywhere and have no place to fold. */
export const isBareWord = (text: string): boolean => WORD.test(text) && plainValue(text) === text;
