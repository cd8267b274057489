// Matches `key:subkey:pattern` against grains, pillar or labels.
import { compileFnmatch } from "../formats/fnmatch.ts";
import { Failure } from "../value/failure.ts";
import { lookupPath } from "../value/path.ts";
import { str } from "../value/repr.ts";
import { type Dict, isDict, itemsOf, type Value } from "../value/value.ts";
import type { DataKind, Matcher } from "./subject.ts";

export type PatternStyle = "glob" | "regex" | "exact";
type TextTest = (lowerCaseText: string) => boolean;

/** One way to cut an expression into a path and a pattern. Values may hold the delimiter, so each cut is tried. */
interface Cut {
  readonly key: string;
  readonly subkeys: readonly string[];
  readonly pattern: Pattern;
}

/** As in Salt's `subdict_match`, a custom delimiter does not apply to what is left once a mapping is reached. */
const INNER_DELIMITER = ":";
const ANY_KEY = "*";

export function compileDataMatch(expression: string, kind: DataKind, style: PatternStyle, delimiter: string): Matcher {
  if (delimiter === "" || !expression.includes(delimiter)) {
    throw new Failure(`The ${kind} target '${expression}' has no value. Write it as KEY${delimiter}VALUE.`);
  }
  const cuts = cutsOf(expression, delimiter, style);
  const faults = cuts.map(({ pattern }) => pattern.fault);
  if (faults.every((fault) => fault !== undefined)) throw faults.at(-1);
  return (subject) =>
    cuts.some((cut) =>
      isWildcard(cut) ? cut.pattern.matches(subject.all(kind)) : matchesBelow(subject[kind](cut.key), cut),
    );
}

function cutsOf(expression: string, delimiter: string, style: PatternStyle): Cut[] {
  const [key = "", ...rest] = expression.split(delimiter);
  return rest.map((_, count) => {
    const subkeys = rest.slice(0, rest.length - 1 - count);
    const text = isWildcard({ key, subkeys }) ? expression : rest.slice(subkeys.length).join(delimiter);
    return { key, subkeys, pattern: new Pattern(text, style) };
  });
}

const isWildcard = ({ key, subkeys }: Omit<Cut, "pattern">): boolean => key === ANY_KEY && subkeys.length === 0;

function matchesBelow(top: Value | undefined, { subkeys, pattern }: Cut): boolean {
  const found = top === undefined ? undefined : lookupPath(top, subkeys);
  return found !== undefined && pattern.matches(found);
}

class Pattern {
  /** Why the text is not a valid regular expression. Another cut of the same target may still be one. */
  readonly fault: Failure | undefined;
  private readonly test: TextTest = () => false;
  /** The text less a leading `*:`, which stands for any key. */
  private readonly underAnyKey: Pattern | undefined;
  private innerCuts: Cut[] | undefined;

  constructor(
    private readonly text: string,
    private readonly style: PatternStyle,
  ) {
    const lead = ANY_KEY + INNER_DELIMITER;
    if (text.startsWith(lead)) this.underAnyKey = new Pattern(text.slice(lead.length), style);
    try {
      this.test = compileText(text, style);
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
      // A lone star is no regular expression, but it does match any mapping.
      if (text !== ANY_KEY) this.fault = this.underAnyKey ? this.underAnyKey.fault : error;
    }
  }

  matches(value: Value): boolean {
    if (isDict(value)) return value.size > 0 && this.matchesMapping(value);
    const members = itemsOf(value);
    if (!members) return this.matchesText(value);
    return members.some((member) => (isDict(member) && this.matchesMapping(member)) || this.matchesText(member));
  }

  private matchesText(value: Value): boolean {
    return this.test(str(value).toLowerCase());
  }

  private matchesMapping(mapping: Dict): boolean {
    const { underAnyKey } = this;
    if (underAnyKey) {
      const matchesValue = (value: Value) =>
        isDict(value)
          ? underAnyKey.matchesMapping(value)
          : (itemsOf(value) ?? [value]).some((member) => underAnyKey.matchesText(member));
      return underAnyKey.matchesMapping(mapping) || mapping.values().some(matchesValue);
    }
    if (this.text === ANY_KEY || mapping.has(this.text)) return true;
    this.innerCuts ??= cutsOf(this.text, INNER_DELIMITER, this.style);
    return this.innerCuts.some((cut) => matchesBelow(lookupPath(mapping, [cut.key]), cut));
  }
}

function compileText(pattern: string, style: PatternStyle): TextTest {
  const lowerCase = pattern.toLowerCase();
  if (style === "exact") return (text) => text === lowerCase;
  if (style === "glob") return compileFnmatch(lowerCase);
  const {
    compileRegex,
    REGEX_FLAGS,
  }: typeof import("../formats/regex/index.ts") = require("../formats/regex/index.ts");
  const regex = compileRegex(pattern, REGEX_FLAGS.IGNORECASE);
  return (text) => Boolean(regex.match(text));
}
