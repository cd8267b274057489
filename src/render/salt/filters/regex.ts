// Filters and the test that use regular expressions.
import { fnmatch } from "../../../formats/fnmatch.ts";
import { compileRegex, escapeRegex, REGEX_FLAGS, RegexFailure } from "../../../formats/regex/index.ts";
import { str } from "../../../value/repr.ts";
import { isTruthy, Tuple, type Value } from "../../../value/value.ts";
import { checkTextLength, define, listOf } from "../../jinja/index.ts";

const compile = (pattern: string, ignoreCase: boolean, multiline: boolean) =>
  compileRegex(pattern, (ignoreCase ? REGEX_FLAGS.IGNORECASE : 0) | (multiline ? REGEX_FLAGS.MULTILINE : 0));

const MATCH_SIGNATURE = "txt: str, rgx: str, ignorecase: bool = False, multiline: bool = False";

const groupsBy = (method: "search" | "match") =>
  define(MATCH_SIGNATURE, (text, pattern, ignoreCase, multiline) => {
    const found = compile(pattern, ignoreCase, multiline)[method](text);
    return found && new Tuple(found.groups());
  });

export const regex_search = groupsBy("search");
export const regex_match = groupsBy("match");

export const match = define(
  MATCH_SIGNATURE,
  (text, pattern, ignoreCase, multiline) => compile(pattern, ignoreCase, multiline).match(text) !== null,
);

export const regex_replace = define(
  "txt: str, rgx: str, val: str, ignorecase: bool = False, multiline: bool = False",
  (text, pattern, replacement, ignoreCase, multiline) => {
    const result = compile(pattern, ignoreCase, multiline).sub(replacement, text);
    checkTextLength(result.length);
    return result;
  },
);

export const regex_escape = define("value: str", escapeRegex);

/** A pattern is tried as a glob, then as a regular expression if it is one. */
function fits(text: string, pattern: string): boolean {
  try {
    return fnmatch(text, pattern) || compileRegex(pattern).fullmatch(text) !== null;
  } catch (error) {
    if (error instanceof RegexFailure) return false;
    throw error;
  }
}

export const check_whitelist_blacklist = define(
  "value: text, whitelist = None, blacklist = None",
  (value, allowed, refused) => {
    const isOn = (patterns: Value) =>
      (typeof patterns === "string" ? [patterns] : listOf(patterns)).some((pattern) => fits(value, str(pattern)));
    return !(isTruthy(refused) && isOn(refused)) && (!isTruthy(allowed) || isOn(allowed));
  },
);
