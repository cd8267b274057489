// The for statement and its `loop` variable.
import { Failure } from "../../../value/failure.ts";
import { type Dict, equals, isTruthy, Tuple, type Value } from "../../../value/value.ts";
import { checkItemCount, checkTime } from "../budget.ts";
import type { CallContext } from "../environment.ts";
import { JinjaFailure } from "../failure.ts";
import { JinjaFunction, JinjaObject, Markup } from "../objects.ts";
import { iterate } from "../python/protocols.ts";
import { define } from "../signature.ts";
import type { StatementOf, Target } from "../syntax/tree.ts";
import { compileTarget } from "./assignment.ts";
import { compileExpression } from "./expressions.ts";
import type { Frame, Jump, Run } from "./frame.ts";
import type { Scope } from "./scope.ts";
import { compileBody } from "./statements.ts";

/** Reads ahead only as far as the template asks, since a loop's filter may depend on what its body does. */
class Loop extends JinjaObject {
  readonly typeName = "loop";
  private index = -1;
  private readonly seen: Value[] = [];
  private lastChange: Tuple | undefined;

  constructor(
    private readonly source: Iterator<Value>,
    private readonly depth: number,
    private readonly recurse: ((items: Value) => Value) | undefined,
  ) {
    super();
  }

  private at(index: number): Value | undefined {
    while (this.seen.length <= index) {
      const { done, value } = this.source.next();
      if (done) break;
      checkItemCount(this.seen.push(value));
    }
    return this.seen[index];
  }
  advance(): Value | undefined {
    return this.at(++this.index);
  }
  override length(): number {
    this.at(Number.POSITIVE_INFINITY);
    return this.seen.length;
  }
  private neighbour(step: number, context: CallContext): Value {
    const item = this.at(this.index + step);
    return item === undefined ? context.missing(() => `The loop has no ${step < 0 ? "previous" : "next"} item.`) : item;
  }
  private changed(values: Tuple): boolean {
    if (this.lastChange && equals(this.lastChange, values)) return false;
    this.lastChange = values;
    return true;
  }
  private cycle(values: readonly Value[]): Value {
    if (values.length === 0) throw new Failure("loop.cycle() needs at least one value.");
    return values[this.index % values.length] ?? null;
  }

  private static readonly ATTRIBUTES = new Map(
    Object.entries<(loop: Loop, context: CallContext) => Value>({
      index: (loop) => loop.index + 1,
      index0: (loop) => loop.index,
      revindex: (loop) => loop.length() - loop.index,
      revindex0: (loop) => loop.length() - loop.index - 1,
      first: (loop) => loop.index === 0,
      last: (loop) => loop.at(loop.index + 1) === undefined,
      length: (loop) => loop.length(),
      depth: (loop) => loop.depth + 1,
      depth0: (loop) => loop.depth,
      previtem: (loop, context) => loop.neighbour(-1, context),
      nextitem: (loop, context) => loop.neighbour(1, context),
      cycle: (loop) => new JinjaFunction("cycle", (values) => loop.cycle(values)),
      changed: (loop) => new JinjaFunction("changed", (values) => loop.changed(new Tuple(values))),
    }),
  );

  override attribute(name: string, context: CallContext): Value | undefined {
    return Loop.ATTRIBUTES.get(name)?.(this, context);
  }
  override names(): Iterable<string> {
    return Loop.ATTRIBUTES.keys();
  }
  override call(positional: readonly Value[], keywords: Dict, context: CallContext): Value {
    if (!this.recurse) throw new Failure("Only a loop marked 'recursive' can be called.");
    return define("iterable", this.recurse)(positional, keywords, context);
  }
  override repr(): string {
    return `<LoopContext ${this.index + 1}/${this.length()}>`;
  }
}

const assignsLoop = (target: Target): boolean =>
  target.kind === "tuple" ? target.items.some(assignsLoop) : target.name === "loop";

function compileSelection(node: StatementOf<"for">, frame: Frame): (scope: Scope, items: Value) => Iterable<Value> {
  if (!node.test) return (_scope, items) => iterate(items);
  const inner = frame.child();
  const [assign, test] = [compileTarget(node.target, inner), compileExpression(node.test, inner)];
  return function* (scope, items) {
    const local = scope.child();
    for (const item of iterate(items)) {
      local.at(node.site);
      checkTime();
      assign(local, item);
      if (isTruthy(test(local))) yield item;
    }
  };
}

export function compileFor(node: StatementOf<"for">, frame: Frame): Run {
  if (assignsLoop(node.target)) throw new JinjaFailure("A loop's variable cannot be named 'loop'.", node.site);
  const items = compileExpression(node.items, frame);
  const select = compileSelection(node, frame);
  const inner = frame.child("loop");
  const assign = compileTarget(node.target, inner);
  const body = compileBody(node.body, inner);
  const otherwise = compileBody(node.otherwise, frame.child());
  const showsLoop = node.recursive || inner.demands("loop");

  function run(scope: Scope, iterable: Value, depth: number): Jump {
    const recurse = (nested: Value): Value => {
      const { render } = scope;
      const { text } = render.descend("in a loop, called", () => render.capture(() => run(scope, nested, depth + 1)));
      return scope.autoescape ? new Markup(text) : text;
    };
    const loop = new Loop(select(scope, iterable)[Symbol.iterator](), depth, node.recursive ? recurse : undefined);
    // As in Jinja, only a turn that reaches the end of the body keeps the `else` part from running.
    let completed = false;
    for (let item = loop.advance(); item !== undefined; item = loop.advance()) {
      checkTime();
      const local = scope.child();
      assign(local, item);
      if (showsLoop) local.variables.set("loop", loop);
      const jump = body(local);
      if (jump === "break") break;
      completed ||= jump === undefined;
      scope.at(node.site);
    }
    return completed || node.otherwise.length === 0 ? undefined : otherwise(scope.child());
  }
  return (scope) => run(scope, items(scope), 0);
}
