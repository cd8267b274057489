// Reads JSON, with Python's additions: NaN, Infinity and -Infinity.
import { DEPTH_MAX } from "../../value/codec.ts";
import { Failure } from "../../value/failure.ts";
import { type Dict, Float, int, type Value } from "../../value/value.ts";
import { INT_DIGITS_MAX } from "../yaml/plain.ts";

/** `problem` is the cause alone, for callers that know a better place. */
export class JsonFailure extends Failure {
  override name = "JsonFailure";
  constructor(
    name: string,
    readonly problem: string,
    readonly line: number,
    readonly column: number,
  ) {
    super(`${name}:${line}:${column}: ${problem}`);
  }
}

/** `name` is what messages call the text. */
export const parseJson = (text: string, name = "JSON"): Value => new Parser(text, name).document();

const CONSTANTS: readonly (readonly [string, Value])[] = [
  ["true", true],
  ["false", false],
  ["null", null],
  ["NaN", new Float(Number.NaN)],
  ["Infinity", new Float(Number.POSITIVE_INFINITY)],
  ["-Infinity", new Float(Number.NEGATIVE_INFINITY)],
];

const NUMBER = /-?(?:0|[1-9]\d*)((?:\.\d+)?(?:[eE][-+]?\d+)?)/y;
const ORDINARY_RUN = /[ !#-[\]-\uffff]*/y;
const ESCAPE = /\\(?:["\\/bfnrt]|u[\da-fA-F]{4})/y;

class Parser {
  private at: number;

  constructor(
    private readonly text: string,
    private readonly name: string,
  ) {
    this.at = text.startsWith("\ufeff") ? 1 : 0;
  }

  document(): Value {
    const value = this.value(1);
    if (this.peek() !== "") throw this.failure("more text follows the value");
    return value;
  }

  private value(depth: number): Value {
    const first = this.peek();
    if (first === '"') return this.string();
    if (first !== "[" && first !== "{") return this.number() ?? this.constant();
    if (depth > DEPTH_MAX) throw this.failure(`it nests deeper than ${DEPTH_MAX} levels`);
    this.at++;
    return first === "[" ? this.list(depth + 1) : this.dict(depth + 1);
  }

  private list(depth: number): Value[] {
    const items: Value[] = [];
    if (this.take("]")) return items;
    do items.push(this.value(depth));
    while (this.take(","));
    if (!this.take("]")) throw this.failure("a comma or ] is expected");
    return items;
  }

  private dict(depth: number): Dict {
    const entries: Dict = new Map();
    if (this.take("}")) return entries;
    do {
      if (this.peek() !== '"') throw this.failure("a key in double quotes is expected");
      const key = this.string();
      if (!this.take(":")) throw this.failure("a colon is expected");
      entries.set(key, this.value(depth));
    } while (this.take(","));
    if (!this.take("}")) throw this.failure("a comma or } is expected");
    return entries;
  }

  private string(): string {
    const { text } = this;
    const start = this.at++;
    this.skip(ORDINARY_RUN);
    if (text[this.at] === '"') return text.slice(start + 1, this.at++);
    let end = this.at;
    while (end < text.length && text[end] !== '"') end += text[end] === "\\" ? 2 : 1;
    try {
      const value: string = JSON.parse(text.slice(start, end + 1));
      this.at = end + 1;
      return value;
    } catch {
      while (this.skip(ESCAPE)) this.skip(ORDINARY_RUN);
      if (this.at === text.length) throw this.failure("this string is never closed", start);
      const isEscape = text[this.at] === "\\";
      throw this.failure(isEscape ? "there is no such escape" : "a line break or control character needs an escape");
    }
  }

  private number(): Value | undefined {
    NUMBER.lastIndex = this.at;
    const [digits, fraction] = NUMBER.exec(this.text) ?? [];
    if (digits === undefined) return undefined;
    if (!fraction && digits.length > INT_DIGITS_MAX) throw this.failure(`this int has over ${INT_DIGITS_MAX} digits`);
    this.at += digits.length;
    if (fraction) return new Float(Number(digits));
    // Adding zero turns -0, which no int is, into 0.
    return digits.length < 16 ? Number(digits) + 0 : int(BigInt(digits));
  }

  private constant(): Value {
    const found = CONSTANTS.find(([word]) => this.text.startsWith(word, this.at));
    if (!found) throw this.failure("a value is expected");
    this.at += found[0].length;
    return found[1];
  }

  /** The next character that is not white space, or "" at the end. */
  private peek(): string {
    let code = this.text.charCodeAt(this.at);
    while (code === 0x20 || code === 0x0a || code === 0x0d || code === 0x09) code = this.text.charCodeAt(++this.at);
    return this.text.charAt(this.at);
  }

  private take(mark: string): boolean {
    const found = this.peek() === mark;
    if (found) this.at++;
    return found;
  }

  private skip(pattern: RegExp): boolean {
    pattern.lastIndex = this.at;
    const found = pattern.test(this.text);
    if (found) this.at = pattern.lastIndex;
    return found;
  }

  private failure(cause: string, offset = this.at): JsonFailure {
    const lines = this.text.slice(0, offset).split("\n");
    const column = (lines.at(-1)?.length ?? 0) + 1;
    return new JsonFailure(this.name, `This is not valid JSON: ${cause}.`, lines.length, column);
  }
}
