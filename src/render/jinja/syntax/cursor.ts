// A position in a template's tokens.
import { limits } from "../../../config/limits.ts";
import { JinjaFailure, type Site } from "../failure.ts";
import type { Token, TokenKind } from "./lexer.ts";

function shown({ kind, text, value }: Token): string {
  if (kind === "close") return `the closing '${value}'`;
  if (kind === "literal") return typeof value === "string" ? "a string" : `the number ${text}`;
  return kind === "end" ? "the end of the file" : `'${text}'`;
}

export class Cursor {
  private index = 0;
  private depth = 0;
  token: Token;

  /** The last token is the "end" one. */
  constructor(private readonly tokens: readonly Token[]) {
    this.token = tokens[0] as Token;
  }

  get following(): Token {
    return this.tokens[this.index + 1] ?? this.token;
  }

  /** Returns the token that it passes. */
  advance(): Token {
    const { token } = this;
    this.token = this.following;
    this.index++;
    return token;
  }

  /** Whether this operator or word is next. */
  at(text: string): boolean {
    return this.token.text === text;
  }

  atKind(kind: TokenKind): boolean {
    return this.token.kind === kind;
  }

  skip(text: string): boolean {
    if (!this.at(text)) return false;
    this.advance();
    return true;
  }

  expect(text: string): void {
    if (!this.skip(text)) this.unexpected(`'${text}'`);
  }

  name(): string {
    return this.atKind("name") ? this.advance().text : this.unexpected("a name");
  }

  close(): void {
    if (!this.atKind("close")) this.unexpected("the end of the tag");
    this.advance();
  }

  /** Items up to and including `closer`, between commas. A last comma is allowed. */
  list<T>(closer: string, item: () => T): T[] {
    const items: T[] = [];
    while (!this.skip(closer)) {
      items.push(item());
      if (!this.at(closer) && !this.skip(",")) this.unexpected(`',' or '${closer}'`);
    }
    return items;
  }

  nested<T>(parse: () => T): T {
    if (++this.depth > limits.templateNestingMax) {
      this.fail(`Brackets or tags are nested past the limit of ${limits.templateNestingMax} levels.`);
    }
    const result = parse();
    this.depth--;
    return result;
  }

  unexpected(wanted: string): never {
    const doubled = (this.at("{") || this.at("}")) && this.following.text === this.token.text;
    const hint = doubled ? " Inside a tag, write a variable without {{ }}." : "";
    return this.fail(`Expected ${wanted}, but found ${shown(this.token)}.${hint}`);
  }

  fail(problem: string, site: Site = this.token.site): never {
    throw new JinjaFailure(problem, site);
  }
}
