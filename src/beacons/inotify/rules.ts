// The options of one path of an `inotify` beacon.
import { resolve } from "node:path";
import { compileFnmatch } from "../../formats/fnmatch.ts";
import { compileRegex } from "../../formats/regex/index.ts";
import { IN } from "../../host/inotify.ts";
import { arg } from "../../value/arg.ts";
import { Failure } from "../../value/failure.ts";
import { suggestion } from "../../value/suggest.ts";
import { isDict, type Value } from "../../value/value.ts";
import { readEach, readOptions } from "../kind.ts";

const NOT_FOR_USERS = IN.Q_OVERFLOW | IN.DONT_FOLLOW | IN.MASK_ADD | IN.ISDIR;
const MASKS = new Map(
  Object.entries(IN).flatMap(([name, bit]) => (bit & NOT_FOR_USERS ? [] : [[name.toLowerCase(), bit] as const])),
);

const OPTIONS = {
  mask: arg.strings("The changes to report.").default(["create", "delete", "modify"]),
  recurse: arg.boolean("Watch the folders below it too.").default(false),
  auto_add: arg.boolean("Watch the folders that are made in it later.").default(false),
  exclude: arg.list("Paths to leave out: by their start, by a glob or by a regular expression.").default([]),
};

function bitOf(name: string): number {
  const bit = MASKS.get(name);
  if (bit !== undefined) return bit;
  if (name === "oneshot") throw new Failure("The mask 'oneshot' is not supported. Give the beacon run_once: True.");
  throw new Failure(`There is no mask '${name}'.${suggestion(name, MASKS.keys())}`);
}

const plainMatcher = (pattern: string) =>
  pattern.includes("*") ? compileFnmatch(pattern) : (path: string) => path.startsWith(pattern);

function matchersOf(exclusion: Value): ((path: string) => boolean)[] {
  if (typeof exclusion === "string") return [plainMatcher(exclusion)];
  if (!isDict(exclusion)) throw new Failure("An exclusion must be text, or 'PATTERN: {regex: True}'.");
  return readEach("pattern to exclude", exclusion, (pattern, given) => {
    if (!readOptions({ regex: arg.boolean("").default(false) }, given).regex) return plainMatcher(pattern);
    const regex = compileRegex(pattern);
    return (path: string) => regex.search(path) !== null;
  });
}

export type Rule = ReturnType<typeof readRule>;

export function readRule(path: string, given: Value) {
  const { mask, recurse, auto_add, exclude } = readOptions(OPTIONS, given);
  if (mask.length === 0) throw new Failure("The mask is empty.");
  const matchers = exclude.flatMap(matchersOf);
  return {
    path: resolve(arg.absolutePath("").read("the path", path)),
    mask: mask.map(bitOf).reduce((all, bit) => all | bit),
    recurse,
    auto_add,
    excludes: (found: string) => matchers.some((matches) => matches(found)),
  };
}
