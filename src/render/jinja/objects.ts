// The values that exist only inside templates, and the protocol by which templates use them.
import { Failure } from "../../value/failure.ts";
import { repr, str } from "../../value/repr.ts";
import { type Dict, Opaque, type Value } from "../../value/value.ts";
import { checkTime } from "./budget.ts";
import type { Callable, CallContext } from "./environment.ts";

export type ArithmeticOperator = "+" | "-" | "*" | "/" | "//" | "%" | "**";

/** A template can do with an object what its methods here allow, and nothing else. Undefined means "there is none". */
export abstract class JinjaObject extends Opaque {
  /** `x.name`, which falls back on `item`. */
  attribute?(name: string, context: CallContext): Value | undefined;
  /** `x[key]`, which falls back on `attribute`. */
  item?(key: Value): Value | undefined;
  /** Attributes and keys, for suggestions. */
  names?(): Iterable<string>;
  iterate?(): Iterable<Value>;
  length?(): number;
  /** `item in x`, which falls back on `iterate`. */
  contains?(item: Value): boolean;
  call?(positional: readonly Value[], keywords: Dict, context: CallContext): Value;
  /** `x + other`, or `other + x` when `reflected`. */
  operate?(operator: ArithmeticOperator, other: Value, reflected: boolean): Value | undefined;
  /** Below, at or above zero, for `<` and sorting; NaN when neither comes first. */
  order?(other: Value): number | undefined;
  /** `'{:spec}'.format(x)`. */
  format?(spec: string): string;

  repr(): string {
    return `<${this.typeName}>`;
  }
  override isTruthy(): boolean {
    return this.length?.() !== 0;
  }
}

/** The result of a failed lookup. It can be passed around and tested; a strict one fails at any other use. */
export class Undefined extends JinjaObject {
  readonly typeName = "undefined";

  constructor(
    readonly reason: () => string,
    readonly strict: boolean,
  ) {
    super();
  }

  fail(): never {
    throw new Failure(this.reason());
  }
  private unlessStrict<T>(result: T): T {
    return this.strict ? this.fail() : result;
  }
  override attribute(): never {
    return this.fail();
  }
  override item(): never {
    return this.fail();
  }
  override call(): never {
    return this.fail();
  }
  override operate(): never {
    return this.fail();
  }
  override order(): never {
    return this.fail();
  }
  override iterate(): Value[] {
    return this.unlessStrict([]);
  }
  override length(): number {
    return this.unlessStrict(0);
  }
  override repr(): string {
    return "Undefined";
  }
  override str(): string {
    return this.unlessStrict("");
  }
  override equals(other: Value): boolean {
    return this.unlessStrict(other instanceof Undefined && other.unlessStrict(true));
  }
  override toData(): Value {
    return this.unlessStrict(null);
  }
}

/** Text that is safe from HTML escaping. Plain text that is added to it, or formatted into it, gets escaped. */
export class Markup extends JinjaObject {
  readonly typeName = "Markup";

  constructor(readonly text: string) {
    super();
  }

  override iterate(): Iterable<string> {
    return this.text;
  }
  override isTruthy(): boolean {
    return this.text !== "";
  }
  override repr(): string {
    return `Markup(${repr(this.text)})`;
  }
  override str(): string {
    return this.text;
  }
  override equals(other: Value): boolean {
    return this.text === unmarked(other);
  }
}

export const unmarked = (value: Value): Value => (value instanceof Markup ? value.text : value);

const ENTITIES: Readonly<Record<string, string>> = { "&": "amp", "<": "lt", ">": "gt", '"': "#34", "'": "#39" };

export const escapeHtml = (value: Value): string =>
  value instanceof Markup ? value.text : str(value).replace(/[&<>"']/g, (character) => `&${ENTITIES[character]};`);

/** A callable as a value, such as a global function or a bound method. */
export class JinjaFunction extends JinjaObject {
  readonly typeName = "function";

  constructor(
    readonly name: string,
    private readonly run: Callable,
  ) {
    super();
  }

  override call(positional: readonly Value[], keywords: Dict, context: CallContext): Value {
    return this.run(positional, keywords, context);
  }
  override repr(): string {
    return `<function ${this.name}>`;
  }
}

/** A Python generator: always true, of unknown length, and empty once it has been read. */
export class Stream extends JinjaObject {
  readonly typeName = "generator";
  private readonly source: Iterator<Value>;

  constructor(items: Iterable<Value>) {
    super();
    this.source = items[Symbol.iterator]();
  }

  /** A reader that stops early leaves the rest for the next one, so it never gets to close the source. */
  override iterate(): Iterable<Value> {
    const next = () => {
      checkTime();
      return this.source.next();
    };
    return { [Symbol.iterator]: () => ({ next }) };
  }
  override repr(): string {
    return "<generator object>";
  }
  override toData(): Value {
    return Array.from(this.iterate());
  }
}
