// Jinja's global functions.
import { limits } from "../../../config/limits.ts";
import { ArgumentFailure, Failure } from "../../../value/failure.ts";
import { repr } from "../../../value/repr.ts";
import { type Dict, Tuple, type Value } from "../../../value/value.ts";
import { checkItemCount } from "../budget.ts";
import type { Callable } from "../environment.ts";
import { JinjaFunction, JinjaObject, Markup } from "../objects.ts";
import { dictFrom, textKeys } from "../python/dict.ts";
import { Range } from "../python/range.ts";
import { capitalize } from "../python/string.ts";
import { asInteger, define } from "../signature.ts";

/** The one thing that a `set` inside a loop can change for the code after it. */
export class Namespace extends JinjaObject {
  readonly typeName = "namespace";

  constructor(readonly attributes: Dict) {
    super();
  }

  override attribute(name: string): Value | undefined {
    return name.startsWith("_") ? undefined : this.attributes.get(name);
  }
  override names(): string[] {
    return textKeys(this.attributes);
  }
  override repr(): string {
    return `<Namespace ${repr(this.attributes)}>`;
  }
}

class Cycler extends JinjaObject {
  readonly typeName = "cycler";
  private position = 0;

  constructor(private readonly items: readonly Value[]) {
    super();
    if (items.length === 0) throw new ArgumentFailure("It needs at least one item.");
  }

  override attribute(name: string): Value | undefined {
    if (name === "current") return this.items[this.position];
    if (name === "items" || name === "pos") return name === "pos" ? this.position : new Tuple(this.items);
    if (name !== "next" && name !== "reset") return undefined;
    return new JinjaFunction(
      name,
      define("", () => {
        const current = this.items[this.position] ?? null;
        this.position = name === "next" ? (this.position + 1) % this.items.length : 0;
        return name === "next" ? current : null;
      }),
    );
  }
}

function joiner(separator: Value): Value {
  let calls = 0;
  return new JinjaFunction(
    "joiner",
    define("", () => (calls++ === 0 ? "" : separator)),
  );
}

function range(bounds: readonly Value[]): Range {
  const numbers = bounds.map((bound) => asInteger(bound, "each argument"));
  const [first, second, step = 1] = numbers;
  if (first === undefined || numbers.length > 3) throw new ArgumentFailure("It takes one to three arguments.");
  const result = second === undefined ? new Range(0, first, 1) : new Range(first, second, step);
  if (result.length() > limits.templateRangeMax) {
    throw new Failure(`The range would pass the limit of ${limits.templateRangeMax} items.`);
  }
  if (!numbers.every(Number.isSafeInteger)) throw new ArgumentFailure("Its arguments must be below 2 ** 53.");
  return result;
}

const FILLER = "lorem ipsum dolor sit amet consectetur adipiscing elit sed do eiusmod tempor ut labore et magna aliqua";

function lipsum(count: number, html: boolean, fewest: number, most: number): Value {
  checkItemCount(count * Math.max(1, fewest, most));
  const words = FILLER.split(" ");
  const below = (bound: number) => Math.floor(Math.random() * bound);
  const paragraph = () => Array.from({ length: fewest + below(most - fewest) }, () => words[below(words.length)]);
  const paragraphs = Array.from({ length: count }, () => `${capitalize(paragraph().join(" "))}.`);
  return html ? new Markup(paragraphs.map((text) => `<p>${text}</p>`).join("\n")) : paragraphs.join("\n\n");
}

const FUNCTIONS: Readonly<Record<string, Callable>> = {
  cycler: define("*items: raw", (items) => new Cycler(items)),
  dict: dictFrom,
  joiner: define("sep: raw = None", (separator) => joiner(separator ?? ", ")),
  lipsum: define("n: int = 5, html: bool = True, min: int = 20, max: int = 100", lipsum),
  namespace: (positional, keywords) => new Namespace(dictFrom(positional, keywords)),
  range: define("*bounds", range),
};

export const GLOBALS: Readonly<Record<string, Value>> = Object.fromEntries(
  Object.entries(FUNCTIONS).map(([name, run]) => [name, new JinjaFunction(name, run)]),
);
