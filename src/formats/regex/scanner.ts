// A cursor over a pattern or a replacement, whose failures name the position.
import { Failure } from "../../value/failure.ts";
import { repr } from "../../value/repr.ts";

export class RegexFailure extends Failure {
  override name = "RegexFailure";
}

export class Scanner {
  at = 0;

  constructor(
    private readonly text: string,
    private readonly kind: "regular expression" | "replacement",
  ) {}

  get isDone(): boolean {
    return this.at >= this.text.length;
  }

  /** Passes what a sticky pattern matches here. */
  take(pattern: RegExp): RegExpExecArray | undefined {
    pattern.lastIndex = this.at;
    const found = pattern.exec(this.text) ?? undefined;
    if (found) this.at = pattern.lastIndex;
    return found;
  }

  sees(text: string): boolean {
    return this.text.startsWith(text, this.at);
  }

  skip(text: string): boolean {
    const found = this.sees(text);
    if (found) this.at += text.length;
    return found;
  }

  /** Passes one code point, or gives "" at the end. */
  next(): string {
    return this.take(/./suy)?.[0] ?? "";
  }

  failure(problem: string, at = this.at): RegexFailure {
    return new RegexFailure(`The ${this.kind} ${repr(this.text)} cannot be used: ${problem} (at position ${at}).`);
  }
}
