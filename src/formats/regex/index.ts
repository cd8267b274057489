// Python's regular expressions, run by JavaScript's engine.
import { limits } from "../../config/limits.ts";
import { Failure, messageOf } from "../../value/failure.ts";
import { repr } from "../../value/repr.ts";
import { Tuple } from "../../value/value.ts";
import { RegexFailure } from "./scanner.ts";
import { parseTemplate } from "./template.ts";
import { type Translation, translate } from "./translate.ts";

export { REGEX_FLAGS } from "./flags.ts";
export { RegexFailure } from "./scanner.ts";

const cache = new Map<string, PythonRegex>();

export function compileRegex(pattern: string, flags = 0): PythonRegex {
  const key = `${flags} ${pattern}`;
  const regex = cache.get(key) ?? new PythonRegex(pattern, flags);
  if (cache.size >= limits.regexCacheEntriesMax) cache.clear();
  cache.set(key, regex);
  return regex;
}

/** Python's `re.escape`. */
export const escapeRegex = (text: string): string => text.replace(/[()[\]{}?*+\-|^$\\.&~# \t-\r]/g, "\\$&");

export class RegexMatch {
  /** The matched text, and where it lies as offsets for `slice`. */
  readonly text: string;
  readonly start: number;
  readonly end: number;

  constructor(
    private readonly found: RegExpExecArray,
    private readonly translation: Translation,
  ) {
    this.text = found[0];
    this.start = found.index;
    this.end = found.index + this.text.length;
  }

  /** By number or name. Null for a group that took no part. */
  group(which: number | string = 0): string | null {
    const number = typeof which === "number" ? which : this.translation.groupNumbers.get(which);
    if (number === undefined || number < 0 || number > this.translation.groupCount) {
      throw new RegexFailure(`The regular expression has no group ${repr(which)}.`);
    }
    return number === 0 ? this.text : (this.found.groups?.[`g${number}`] ?? null);
  }

  groups(): (string | null)[] {
    return Array.from({ length: this.translation.groupCount }, (_, index) => this.group(index + 1));
  }
}

/** A template, or a function that gives the text for each match. */
export type Replacement = string | ((match: RegexMatch) => string);

/** The methods and their arguments are those of Python's `re.Pattern`. A count of 0 means no limit. */
export class PythonRegex {
  private readonly translation: Translation;
  private readonly anywhere: RegExp;
  private atStart: RegExp | undefined;
  private whole: RegExp | undefined;
  private advancing: RegExp | undefined;

  constructor(
    readonly pattern: string,
    flags: number,
  ) {
    this.translation = translate(pattern, flags);
    this.anywhere = this.compile("g");
  }

  get groupCount(): number {
    return this.translation.groupCount;
  }

  search(text: string): RegexMatch | null {
    return this.run(this.anywhere, text, 0);
  }

  match(text: string): RegexMatch | null {
    this.atStart ??= this.compile("y");
    return this.run(this.atStart, text, 0);
  }

  fullmatch(text: string): RegexMatch | null {
    this.whole ??= this.compile("y", "", "$");
    return this.run(this.whole, text, 0);
  }

  *finditer(text: string): Generator<RegexMatch, undefined> {
    for (let match = this.search(text); match; match = this.after(match, text)) yield match;
  }

  /** Each match's text, its one group, or a tuple of its groups. */
  findall(text: string): (string | Tuple)[] {
    return Array.from(this.finditer(text), (match) =>
      this.groupCount > 1
        ? new Tuple(match.groups().map((group) => group ?? ""))
        : (match.group(this.groupCount) ?? ""),
    );
  }

  sub(replacement: Replacement, text: string, count = 0): string {
    return this.subn(replacement, text, count)[0];
  }

  subn(replacement: Replacement, text: string, count = 0): [text: string, replaced: number] {
    const replace = typeof replacement === "string" ? this.expander(replacement) : replacement;
    let result = "";
    let end = 0;
    let replaced = 0;
    for (const match of this.first(count, text)) {
      result += text.slice(end, match.start) + replace(match);
      end = match.end;
      replaced++;
    }
    return [result + text.slice(end), replaced];
  }

  split(text: string, count = 0): (string | null)[] {
    const parts: (string | null)[] = [];
    let end = 0;
    for (const match of this.first(count, text)) {
      parts.push(text.slice(end, match.start), ...match.groups());
      end = match.end;
    }
    return [...parts, text.slice(end)];
  }

  private first(count: number, text: string): Iterable<RegexMatch> {
    return count === 0 ? this.finditer(text) : this.finditer(text).take(Math.max(0, count));
  }

  private expander(template: string): (match: RegexMatch) => string {
    const parts = parseTemplate(template, this.translation);
    return (match) => parts.map((part) => (typeof part === "string" ? part : (match.group(part) ?? ""))).join("");
  }

  /** After an empty match, Python tries for a longer one at the same place before it moves on. */
  private after({ start, end }: RegexMatch, text: string): RegexMatch | null {
    if (end > start) return this.run(this.anywhere, text, end);
    if (this.translation.mayPreferEmpty) {
      this.advancing ??= this.compile("y", "(?=(?<rest>[^]*))", "(?!\\k<rest>)");
      const longer = this.run(this.advancing, text, end);
      if (longer) return longer;
    }
    if (end === text.length) return null;
    return this.run(this.anywhere, text, end + ((text.codePointAt(end) ?? 0) > 0xffff ? 2 : 1));
  }

  private run(regex: RegExp, text: string, from: number): RegexMatch | null {
    regex.lastIndex = from;
    const found = regex.exec(text);
    if (!found) {
      throw new Failure(
        `The regular expression ${repr(this.pattern)} passed the limit on backtracking, on a text of ${text.length} ` +
          "characters. Look for repeats that can match the same text.",
      );
    }
    return found.groups?.none === undefined ? new RegexMatch(found, this.translation) : null;
  }

  /** The engine reports no match when it gives up. With `none` as a last resort, that cannot pass for a real miss. */
  private compile(mode: "g" | "y", before = "", after = ""): RegExp {
    const { source, ignoreCase } = this.translation;
    try {
      return new RegExp(
        `${before}(?:${source})${after}|${mode === "g" ? "$" : ""}(?<none>)`,
        `u${mode}${ignoreCase ? "i" : ""}`,
      );
    } catch (error) {
      throw new RegexFailure(`The regular expression ${repr(this.pattern)} cannot be used: ${messageOf(error)}`);
    }
  }
}
