// Turns a Python pattern into source for a RegExp with the `u` flag. Python's group N becomes the named group gN.
import { DEPTH_MAX } from "../../value/codec.ts";
import { readCharacter, readSet, wordCharacter } from "./characters.ts";
import { flagsOf, foldsUnicode, KNOWN_FLAGS, REGEX_FLAGS } from "./flags.ts";
import { Scanner } from "./scanner.ts";

export interface Translation {
  readonly source: string;
  readonly ignoreCase: boolean;
  readonly groupCount: number;
  readonly groupNumbers: ReadonlyMap<string, number>;
  /** Where it matches nothing, it might also have matched something. */
  readonly mayPreferEmpty: boolean;
}

export const translate = (pattern: string, flags: number): Translation => new Translator(pattern, flags).translation();

interface Piece {
  readonly source: string;
  readonly canBeEmpty: boolean;
  readonly isAnchor?: boolean;
}

const { A, M, S, U, X } = REGEX_FLAGS;

const COMMENT = /\(\?#(?:[^)\\]|\\.)*\)/sy;
const VERBOSE_GAP = /[ \t-\r]+|#(?:[^\n\\]|\\.)*/sy;
const QUANTIFIER = /([*+?]|\{(?:(\d+)|(\d*),(\d*))\})([?+]?)/y;
const GROUP_NAME = /^[\p{ID_Start}_]\p{ID_Continue}*$/u;

const character = (source: string): Piece => ({ source, canBeEmpty: false });
const anchor = (source: string): Piece => ({ source, canBeEmpty: true, isAnchor: true });

/**
 * JavaScript cannot ask whether a group took part, but a reference to one that did not matches even at the end
 * of the text. So this holds only for such a group, if it cannot be empty. The repeats spare most trips to the end.
 */
const unsetTest = (group: number): string => `\\k<g${group}>{8}[^]*$\\k<g${group}>`;

class Translator {
  private readonly scanner: Scanner;
  /** Undefined for a group that is still open. */
  private readonly groups: (Piece | undefined)[] = [];
  private readonly groupNumbers = new Map<string, number>();
  private atomicCount = 0;
  private depth = 0;
  private looksBehind = false;
  private hasChoice = false;

  constructor(
    pattern: string,
    private flags: number,
  ) {
    this.scanner = new Scanner(pattern, "regular expression");
  }

  translation(): Translation {
    const { scanner, groupNumbers } = this;
    for (
      let letters: string | undefined = "";
      letters !== undefined;
      letters = scanner.take(/\(\?([aimsux]+)\)/y)?.[1]
    ) {
      this.flags |= flagsOf(letters);
      this.skipGaps();
    }
    if (this.flags & ~KNOWN_FLAGS) throw scanner.failure("the only flags are A, I, M, S, U and X");
    if (this.flags & A && this.flags & U) throw scanner.failure("the flags A and U exclude each other");
    const { source, canBeEmpty } = this.alternatives();
    if (!scanner.isDone) throw scanner.failure("a ) closes nothing");
    const mayPreferEmpty = canBeEmpty && this.hasChoice;
    return {
      source,
      ignoreCase: foldsUnicode(this.flags),
      groupCount: this.groups.length,
      groupNumbers,
      mayPreferEmpty,
    };
  }

  private alternatives(): Piece {
    const branches = [this.sequence()];
    while (this.scanner.skip("|")) branches.push(this.sequence());
    this.hasChoice ||= branches.length > 1;
    return { source: branches.map(({ source }) => source).join("|"), canBeEmpty: branches.some((b) => b.canBeEmpty) };
  }

  private sequence(): Piece {
    const { scanner } = this;
    const pieces: Piece[] = [];
    for (this.skipGaps(); !scanner.isDone && !scanner.sees("|") && !scanner.sees(")"); this.skipGaps()) {
      pieces.push(this.repeated(this.atom()));
    }
    return { source: pieces.map(({ source }) => source).join(""), canBeEmpty: pieces.every((p) => p.canBeEmpty) };
  }

  private skipGaps(): void {
    while (this.scanner.take(COMMENT) ?? (this.flags & X && this.scanner.take(VERBOSE_GAP)));
  }

  private repeated(piece: Piece): Piece {
    this.skipGaps();
    const found = piece.isAnchor ? undefined : this.scanner.take(QUANTIFIER);
    if (!found) return piece;
    const [, sign, exact, from = exact, to = exact, mode] = found;
    const min = Number(from ?? (sign === "+" ? 1 : 0));
    const max = sign === "?" ? 1 : to ? Number(to) : undefined;
    if (max !== undefined && min > max)
      throw this.scanner.failure("a repeat's minimum is above its maximum", found.index);
    const isLazy = mode === "?";
    this.hasChoice ||= isLazy;
    let source = `${piece.source}{${min},${max ?? ""}}${isLazy ? "?" : ""}`;
    // JavaScript drops an optional round that matches nothing, along with its groups. Python keeps it.
    if (piece.canBeEmpty && min === 0 && max === 1) source = isLazy ? `(?:|${piece.source})` : `(?:${piece.source}|)`;
    return { source: mode === "+" ? this.atomic(source) : source, canBeEmpty: piece.canBeEmpty || min === 0 };
  }

  /** A lookahead is never re-entered. Behind, Python allows fixed widths only, which leave nothing to give back. */
  private atomic(source: string): string {
    const name = `atomic${++this.atomicCount}`;
    return this.looksBehind ? `(?:${source})` : `(?:(?=(?<${name}>${source}))\\k<${name}>)`;
  }

  private atom(): Piece {
    const { scanner, flags } = this;
    const start = scanner.at;
    if (scanner.take(QUANTIFIER)) throw scanner.failure("there is nothing to repeat", start);
    if (scanner.skip("(")) return this.group(start);
    if (scanner.skip("[")) return character(readSet(scanner, flags));
    if (scanner.skip(".")) return character(flags & S ? "[^]" : "[^\\n]");
    // Only a line feed ends a line, and `$` also holds before a final one.
    if (scanner.skip("^")) return anchor(flags & M ? "(?<![^\\n])" : "^");
    if (scanner.skip("$")) return anchor(flags & M ? "(?![^\\n])" : "(?=\\n?$)");
    if (scanner.skip("\\A")) return anchor("^");
    if (scanner.skip("\\Z")) return anchor("$");
    const word = wordCharacter(flags);
    if (scanner.skip("\\b")) return anchor(`(?:(?<=${word})(?!${word})|(?<!${word})(?=${word}))`);
    if (scanner.skip("\\B")) return anchor(`(?:(?<=${word})(?=${word})|(?<!${word})(?!${word}|^$))`);
    // Three octal digits are a character.
    const number = scanner.take(/\\(?![0-7]{3})([1-9]\d?)/y)?.[1];
    if (number !== undefined) return this.reference(Number(number), start);
    return character(readCharacter(scanner, flags));
  }

  private group(start: number): Piece {
    const { scanner } = this;
    if (!scanner.skip("?")) return this.capture(start);
    const [, kind, name = ""] = scanner.take(/(P<)([^>]*)>/y) ?? scanner.take(/(P=|\()([^)]*)\)/y) ?? [];
    if (kind === "P<") return this.capture(start, name);
    if (kind === "P=") return this.reference(this.groupNumbers.get(name), start);
    if (kind === "(") return this.conditional(/^\d+$/.test(name) ? Number(name) : this.groupNumbers.get(name), start);
    const look = scanner.take(/<?[=!]/y)?.[0];
    if (look !== undefined) return this.lookaround(look, start);
    if (scanner.skip(">")) {
      const inner = this.inside(start);
      return { ...inner, source: this.atomic(inner.source) };
    }
    const [scope, on = "", off = ""] = scanner.take(/([aimsux]*)(?:-([imsx]+))?:/y) ?? [];
    if (scope !== undefined) return this.scoped(flagsOf(on), flagsOf(off), start);
    if (scanner.take(/[aimsux]+\)/y)) throw scanner.failure("flags for the whole pattern must come first", start);
    throw scanner.failure("Python has no group that starts this way, or it is never closed", start);
  }

  /** Reads up to the group's `)`. */
  private inside(start: number, read = () => this.alternatives()): Piece {
    if (++this.depth > DEPTH_MAX) throw this.scanner.failure(`groups nest deeper than ${DEPTH_MAX} levels`, start);
    const inner = read();
    if (!this.scanner.skip(")")) throw this.scanner.failure("a ( is never closed", start);
    this.depth--;
    return inner;
  }

  private capture(start: number, name?: string): Piece {
    const number = this.groups.push(undefined);
    if (name !== undefined) {
      if (!GROUP_NAME.test(name)) throw this.scanner.failure(`'${name}' cannot be a group's name`, start);
      if (this.groupNumbers.has(name)) throw this.scanner.failure(`two groups are named '${name}'`, start);
      this.groupNumbers.set(name, number);
    }
    const inner = this.inside(start);
    this.groups[number - 1] = inner;
    return { ...inner, source: `(?<g${number}>${inner.source})` };
  }

  private lookaround(kind: string, start: number): Piece {
    const outer = this.looksBehind;
    this.looksBehind = kind.startsWith("<");
    const { source } = this.inside(start);
    this.looksBehind = outer;
    return { source: `(?:(?${kind}${source}))`, canBeEmpty: true };
  }

  private scoped(on: number, off: number, start: number): Piece {
    if (on & off || (on & A && on & U)) throw this.scanner.failure("these flags exclude each other", start);
    const outer = this.flags;
    this.flags = (outer | on) & ~off & ~(on & U ? A : 0);
    const folds = foldsUnicode(this.flags);
    const inner = this.inside(start);
    this.flags = outer;
    const modifier = folds === foldsUnicode(outer) ? "" : folds ? "i" : "-i";
    return { ...inner, source: `(?${modifier}:${inner.source})` };
  }

  private closedGroup(number: number, start: number): Piece {
    const group = this.groups[number - 1];
    if (!group) throw this.scanner.failure("it refers to a group that does not end before this point", start);
    return group;
  }

  private reference(number = 0, start: number): Piece {
    const { canBeEmpty } = this.closedGroup(number, start);
    const guard = canBeEmpty ? "" : `(?!${unsetTest(number)})`;
    return { source: `(?${this.flags & REGEX_FLAGS.I ? "i" : ""}:${guard}\\k<g${number}>)`, canBeEmpty };
  }

  private conditional(number = 0, start: number): Piece {
    if (this.closedGroup(number, start).canBeEmpty) {
      throw this.scanner.failure("saltbox cannot make a condition of a group that may be empty", start);
    }
    return this.inside(start, () => {
      const yes = this.sequence();
      const no = this.scanner.skip("|") ? this.sequence() : { source: "", canBeEmpty: true };
      if (this.scanner.sees("|")) throw this.scanner.failure("a condition has at most two branches");
      const source = `(?:(?!${unsetTest(number)})${yes.source}|(?=${unsetTest(number)})${no.source})`;
      return { source, canBeEmpty: yes.canBeEmpty || no.canBeEmpty };
    });
  }
}
