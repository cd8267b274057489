// Cuts a template into text and the tokens inside its tags, and applies whitespace control.
import { Failure } from "../../../value/failure.ts";
import { repr } from "../../../value/repr.ts";
import type { Value } from "../../../value/value.ts";
import type { SyntaxOptions } from "../environment.ts";
import { JinjaFailure, type Site } from "../failure.ts";
import { SPACES, skipSpace, stripEnd } from "../python/whitespace.ts";
import { numberLiteral, stringLiteral } from "./literals.ts";

export type TokenKind = "text" | "printStart" | "tagStart" | "close" | "name" | "literal" | "operator" | "end";

export interface Token {
  readonly kind: TokenKind;
  /** As written, so a string literal keeps its quotes and is never taken for a keyword. */
  readonly text: string;
  readonly value: Value;
  readonly site: Site;
}

export const DEFAULT_SYNTAX: SyntaxOptions = {
  blockStart: "{%",
  blockEnd: "%}",
  variableStart: "{{",
  variableEnd: "}}",
  commentStart: "{#",
  commentEnd: "#}",
  lineStatementPrefix: null,
  lineCommentPrefix: null,
  trimBlocks: false,
  lstripBlocks: false,
  newlineSequence: "\n",
  keepTrailingNewline: false,
};

type Opener = "raw" | "tag" | "print" | "comment" | "lineTag" | "lineComment";

/** The patterns for one set of options. */
export class Dialect {
  /** Group `n + 1` matches `openers[n]`, and holds its `-` or `+`. */
  readonly opening: RegExp;
  readonly openers: readonly Opener[];
  readonly rawEnd: RegExp;

  constructor(readonly options: SyntaxOptions) {
    const { blockStart, variableStart, commentStart, lineStatementPrefix, lineCommentPrefix } = options;
    const starts = [blockStart, variableStart, commentStart];
    if (
      new Set(starts).size < 3 ||
      [...starts, options.blockEnd, options.variableEnd, options.commentEnd].includes("")
    ) {
      throw new Failure(
        "Jinja's delimiters must not be empty, and blocks, variables and comments need different ones.",
      );
    }
    const candidates: [Opener, string | null, string][] = [
      ["print", variableStart, ""],
      ["lineTag", lineStatementPrefix, "(?<![^\\n])[ \\t\\v]*"],
      ["lineComment", lineCommentPrefix, "(?<![^\\S\\n])[^\\S\\n]*"],
      ["comment", commentStart, ""],
      ["tag", blockStart, ""],
    ];
    const used = candidates.filter(([, mark]) => mark).sort(([, a], [, b]) => (b?.length ?? 0) - (a?.length ?? 0));
    const [start, end, gap] = [RegExp.escape(blockStart), RegExp.escape(options.blockEnd), `[${SPACES}]*`];
    const patterns = used.map(([, mark, before]) => `${before}${RegExp.escape(mark ?? "")}([-+]?)`);
    this.opening = new RegExp([`${start}([-+]?)${gap}raw${gap}(?:-${end}${gap}|${end})`, ...patterns].join("|"), "g");
    this.openers = ["raw", ...used.map(([opener]) => opener)];
    this.rawEnd = new RegExp(`${start}([-+]?)${gap}endraw${gap}(?=[-+]?${end})`, "g");
  }
}

const ASCII_NAME = /[A-Za-z_]\w*(?![\w\x80-\uffff])/y;
const NAME = /[\p{XID_Start}_]\p{XID_Continue}*/uy;
const FLOAT = /(?<!\.)\d+(?:_\d+)*(?:(?:\.\d+(?:_\d+)*)?e[-+]?\d+(?:_\d+)*|\.\d+(?:_\d+)*)/iy;
const INTEGER = /0b(?:_?[01])+|0o(?:_?[0-7])+|0x(?:_?[\da-f])+|[1-9](?:_?\d)*|0(?:_?0)*/iy;
const OPERATOR = /\/\/|\*\*|[=!<>]=|[-+/*%~[\](){}<>=.:|,;]/y;
const CLOSING_BRACKET: Readonly<Record<string, string>> = { "(": ")", "[": "]", "{": "}" };

class Lexer {
  readonly tokens: Token[] = [];
  private readonly options: SyntaxOptions;
  private readonly text: string;
  private at = 0;
  private site: Site;
  private lineEnd: number;

  constructor(
    source: Site["source"],
    private readonly dialect: Dialect,
  ) {
    this.options = dialect.options;
    const text = source.text.replace(/^\ufeff/, "").replace(/\r\n?/g, "\n");
    this.text = text.endsWith("\n") && !this.options.keepTrailingNewline ? text.slice(0, -1) : text;
    this.site = { source, line: 1 };
    this.lineEnd = this.endOfLine(0);
  }

  run(): Token[] {
    const { opening, openers } = this.dialect;
    for (let match = this.search(opening); match; match = this.search(opening)) {
      let group = 1;
      while (match[group] === undefined) group++;
      const opener = openers[group - 1];
      this.textBefore(match.index, match[group], opener !== "print");
      const site = this.here();
      this.at += match[0].length;
      if (opener === "raw") this.raw(site);
      else if (opener === "comment") this.comment(site);
      else if (opener === "lineComment") this.at = this.endOfLine(this.at);
      else this.tag(opener, site);
    }
    this.textBefore(this.text.length, "", false);
    this.push("end", "");
    return this.tokens;
  }

  private search(pattern: RegExp): RegExpExecArray | null {
    pattern.lastIndex = this.at;
    return pattern.exec(this.text);
  }

  private read(pattern: RegExp): string | undefined {
    pattern.lastIndex = this.at;
    return pattern.test(this.text) ? this.text.slice(this.at, pattern.lastIndex) : undefined;
  }

  private endOfLine(from: number): number {
    const index = this.text.indexOf("\n", from);
    return index < 0 ? this.text.length : index;
  }

  /** The tokens of one line share one site. */
  private here(): Site {
    if (this.at <= this.lineEnd) return this.site;
    let { line } = this.site;
    for (; this.lineEnd < this.at; line++) this.lineEnd = this.endOfLine(this.lineEnd + 1);
    this.site = { source: this.site.source, line };
    return this.site;
  }

  private push(kind: TokenKind, text: string, value: Value = null): void {
    this.tokens.push({ kind, text, value, site: this.here() });
    this.at += text.length;
  }

  private fail(problem: string, site = this.here()): never {
    throw new JinjaFailure(problem, site);
  }

  private withNewlines(text: string): string {
    const { newlineSequence } = this.options;
    return newlineSequence === "\n" ? text : text.replaceAll("\n", newlineSequence);
  }

  private textBefore(end: number, sign: string | undefined, mayDropIndent: boolean): void {
    let text = this.text.slice(this.at, end);
    if (sign === "-") {
      text = stripEnd(text);
    } else if (sign !== "+" && mayDropIndent && this.options.lstripBlocks) {
      const lineStart = text.lastIndexOf("\n") + 1;
      const startsLine = lineStart > 0 || this.at === 0 || this.text[this.at - 1] === "\n";
      if (startsLine && skipSpace(text, lineStart) === text.length) text = text.slice(0, lineStart);
    }
    if (text !== "") this.push("text", "", this.withNewlines(text));
    this.at = end;
  }

  /** Steps over a closing delimiter and the whitespace that it takes, if one is here. */
  private close(mark: string, isBlock: boolean): boolean {
    const first = this.text[this.at];
    const sign = (first === "-" || (first === "+" && isBlock)) && this.text.startsWith(mark, this.at + 1) ? first : "";
    if (sign === "" && !this.text.startsWith(mark, this.at)) return false;
    this.at += sign.length + mark.length;
    if (sign === "-") this.at = skipSpace(this.text, this.at);
    else if (sign === "" && isBlock && this.options.trimBlocks && this.text[this.at] === "\n") this.at++;
    return true;
  }

  /** A line statement takes the blank lines after it along. */
  private closeLine(): boolean {
    const next = skipSpace(this.text, this.at);
    const end = next === this.text.length ? next : this.text.lastIndexOf("\n", next) + 1;
    if (end <= this.at && end < this.text.length) return false;
    this.at = end;
    return true;
  }

  private raw(start: Site): void {
    const match = this.search(this.dialect.rawEnd) ?? this.fail("This 'raw' has no 'endraw'.", start);
    this.textBefore(match.index, match[1], true);
    this.at += match[0].length;
    this.close(this.options.blockEnd, true);
  }

  private comment(start: Site): void {
    const { commentStart, commentEnd } = this.options;
    const end = this.text.indexOf(commentEnd, this.at);
    if (end < 0) this.fail(`This '${commentStart}' starts a comment that no '${commentEnd}' ends.`, start);
    this.at = end > this.at && "-+".includes(this.text.charAt(end - 1)) ? end - 1 : end;
    this.close(commentEnd, true);
  }

  private tag(opener: Opener | undefined, start: Site): void {
    const isBlock = opener !== "print";
    const mark = isBlock ? this.options.blockEnd : this.options.variableEnd;
    const brackets: Token[] = [];
    this.tokens.push({ kind: isBlock ? "tagStart" : "printStart", text: "", value: null, site: start });
    for (;;) {
      if (opener !== "lineTag") this.at = skipSpace(this.text, this.at);
      const site = this.here();
      if (brackets.length === 0 && (opener === "lineTag" ? this.closeLine() : this.close(mark, isBlock))) {
        this.tokens.push({ kind: "close", text: "", value: mark, site });
        return;
      }
      this.at = skipSpace(this.text, this.at);
      if (this.at >= this.text.length) {
        const open = brackets.at(-1);
        this.fail(open ? `This '${open.text}' is never closed.` : `This tag has no '${mark}'.`, open?.site ?? start);
      }
      this.token(brackets);
    }
  }

  private token(brackets: Token[]): void {
    const first = this.text.charAt(this.at);
    if (first === "'" || first === '"') {
      this.literal(this.quoted(first), (text) => stringLiteral(this.withNewlines(text.slice(1, -1))));
    } else if (first >= "0" && first <= "9") {
      const float = this.read(FLOAT);
      this.literal(float ?? this.read(INTEGER) ?? first, (text) => numberLiteral(text, float !== undefined));
    } else {
      const operator = this.read(OPERATOR);
      const text = operator ?? this.read(ASCII_NAME) ?? this.read(NAME);
      if (text === undefined) this.fail(`The character ${repr(first)} has no meaning inside a tag.`);
      this.push(operator === undefined ? "name" : "operator", text);
      if (operator !== undefined) this.balance(brackets, operator);
    }
  }

  private quoted(mark: string): string {
    let end = this.at + 1;
    while (end < this.text.length && this.text[end] !== mark) end += this.text[end] === "\\" ? 2 : 1;
    if (end >= this.text.length) this.fail(`This string has no closing ${mark}.`);
    return this.text.slice(this.at, end + 1);
  }

  private literal(text: string, read: (text: string) => Value): void {
    try {
      this.push("literal", text, read(text));
    } catch (error) {
      if (error instanceof Failure) this.fail(error.message);
      throw error;
    }
  }

  private balance(brackets: Token[], operator: string): void {
    if (operator === "(" || operator === "[" || operator === "{") {
      brackets.push(...this.tokens.slice(-1));
    } else if (operator === ")" || operator === "]" || operator === "}") {
      const open =
        brackets.pop() ?? this.fail(`This '${operator}' closes nothing. Check the brackets, and how the tag ends.`);
      if (CLOSING_BRACKET[open.text] === operator) return;
      this.fail(`Found '${operator}' while the '${open.text}' of line ${open.site.line} is still open.`);
    }
  }
}

export const tokenize = (source: Site["source"], dialect: Dialect): Token[] => new Lexer(source, dialect).run();
