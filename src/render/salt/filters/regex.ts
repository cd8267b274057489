// Filters and the test that use regular expressions.
import { fnmatch } from "../../../formats/fnmatch.ts";
import { escapeRegex, REGEX_FLAGS, RegexFailure } from "../../../formats/regex/index.ts";
import { triedRegex } from "../../../formats/regex/trial.ts";
import { str } from "../../../value/repr.ts";
import { isTruthy, Tuple, type Value } from "../../../value/value.ts";
import { checkTextLength, define, listOf } from "../../jinja/index.ts";

const flagsOf = (ignoreCase: boolean, multiline: boolean): number =>
  (ignoreCase ? REGEX_FLAGS.IGNORECASE : 0) | (multiline ? REGEX_FLAGS.MULTILINE : 0);

const find = (method: "search" | "match" | "fullmatch", pattern: string, flags: number, text: string) =>
  triedRegex({ pattern, flags, method, text })[method](text);

const MATCH_SIGNATURE = "txt: str, rgx: str, ignorecase: bool = False, multiline: bool = False";

const groupsBy = (method: "search" | "match") =>
  define(MATCH_SIGNATURE, (text, pattern, ignoreCase, multiline) => {
    const found = find(method, pattern, flagsOf(ignoreCase, multiline), text);
    return found && new Tuple(found.groups());
  });

export const regex_search = groupsBy("search");
export const regex_match = groupsBy("match");

export const match = define(
  MATCH_SIGNATURE,
  (text, pattern, ignoreCase, multiline) => find("match", pattern, flagsOf(ignoreCase, multiline), text) !== null,
);

export const regex_replace = define(
  "txt: str, rgx: str, val: str, ignorecase: bool = False, multiline: bool = False",
  (text, pattern, replacement, ignoreCase, multiline) => {
    const regex = triedRegex({ pattern, flags: flagsOf(ignoreCase, multiline), method: "findall", text });
    const result = regex.sub(replacement, text);
    checkTextLength(result.length);
    return result;
  },
);

export const regex_escape = define("value: str", escapeRegex);

/** A pattern is tried as a glob, then as a regular expression if it is one. */
function fits(text: string, pattern: string): boolean {
  try {
    return fnmatch(text, pattern) || find("fullmatch", pattern, 0, text) !== null;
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
