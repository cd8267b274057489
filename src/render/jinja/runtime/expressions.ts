// Compiles expressions to closures.
import { Failure } from "../../../value/failure.ts";
import { repr, str } from "../../../value/repr.ts";
import { suggestion } from "../../../value/suggest.ts";
import { type Dict, isDict, isTruthy, Tuple, type Value } from "../../../value/value.ts";
import { checkTextLength, checkTime } from "../budget.ts";
import type { CallContext } from "../environment.ts";
import type { Site } from "../failure.ts";
import { escapeHtml, JinjaFunction, JinjaObject, Markup, Undefined, unmarked } from "../objects.ts";
import { absence, attributeOrItem, itemOrAttribute, sliceOf } from "../python/access.ts";
import { applySign, COMPARISONS, operate } from "../python/operators.ts";
import { described, keyFor, listOf, textOf } from "../python/protocols.ts";
import { attributed, mismatch } from "../signature.ts";
import type { Application, Arguments, Expression, ExpressionOf } from "../syntax/tree.ts";
import { BlockTable } from "./blocks.ts";
import type { Frame } from "./frame.ts";
import type { Scope } from "./scope.ts";

export type Evaluate = (scope: Scope) => Value;

export function compileExpression(node: Expression, frame: Frame): Evaluate {
  switch (node.kind) {
    case "constant": {
      const { value } = node;
      return () => value;
    }
    case "name":
      return compileName(node.name, frame);
    case "list":
      return compileList(node.items, frame);
    case "tuple": {
      const items = compileList(node.items, frame);
      return (scope) => new Tuple(items(scope));
    }
    case "dict":
      return compileDict(node, frame);
    case "attribute":
      return compileLookup(node, () => node.name, attributeOrItem, frame);
    case "item":
      return compileLookup(node, compileExpression(node.key, frame), itemOrAttribute, frame);
    case "slice": {
      const parts = compileList([node.target, node.start, node.stop, node.step], frame);
      return (scope) => {
        const [target = null, ...bounds] = parts(scope);
        scope.at(node.site);
        return sliceOf(target, bounds);
      };
    }
    case "call":
      return compileCall(node, frame);
    case "filter":
    case "test": {
      const subject = compileExpression(node.subject, frame);
      const apply = compileApplication(node.kind, node.application, frame);
      return (scope) => apply(scope, subject(scope));
    }
    case "not": {
      const operand = compileExpression(node.operand, frame);
      return (scope) => !isTruthy(operand(scope));
    }
    case "sign": {
      const operand = compileExpression(node.operand, frame);
      return (scope) => {
        const value = operand(scope);
        scope.at(node.site);
        return applySign(node.operator, value);
      };
    }
    case "arithmetic": {
      const [left, right] = [compileExpression(node.left, frame), compileExpression(node.right, frame)];
      return (scope) => {
        const a = left(scope);
        const b = right(scope);
        scope.at(node.site);
        return operate(node.operator, a, b);
      };
    }
    case "and":
    case "or": {
      const [left, right] = [compileExpression(node.left, frame), compileExpression(node.right, frame)];
      const decisive = node.kind === "or";
      return (scope) => {
        const value = left(scope);
        return isTruthy(value) === decisive ? value : right(scope);
      };
    }
    case "concat":
      return compileConcat(node, frame);
    case "compare":
      return compileCompare(node, frame);
    case "conditional":
      return frame.guard(() => compileConditional(node, frame));
  }
}

export function compileName(name: string, frame: Frame): Evaluate {
  frame.note(name, "read");
  let hidden: boolean | undefined;
  return (scope) => {
    const local = scope.local(name);
    if (local !== undefined) return local;
    if (name === "self") return new BlockTable(scope.file);
    hidden ??= frame.hidesGlobal(name);
    const outer = hidden ? undefined : scope.outer(name);
    if (outer !== undefined) return outer;
    return scope.render.missing(() => {
      const known = [...Array.from(scope.snapshot().keys(), str), ...scope.render.globalNames()];
      return `'${name}' is undefined.${suggestion(name, known)}`;
    });
  };
}

function compileList(nodes: readonly Expression[], frame: Frame): (scope: Scope) => Value[] {
  const items = nodes.map((node) => compileExpression(node, frame));
  return (scope) => items.map((item) => item(scope));
}

function compileDict({ entries, site }: ExpressionOf<"dict">, frame: Frame): Evaluate {
  const pairs = entries.map(([key, value]) => ({
    key: compileExpression(key, frame),
    value: compileExpression(value, frame),
  }));
  return (scope) => {
    const dict: Dict = new Map();
    for (const pair of pairs) {
      const key = pair.key(scope);
      const value = pair.value(scope);
      scope.at(site);
      dict.set(keyFor(dict, key), value);
    }
    return dict;
  };
}

/** A chain of lookups as it was written, such as `pillar.users[0]`. */
function pathOf(node: Expression): string | undefined {
  if (node.kind === "name") return node.name;
  if (node.kind === "constant") return repr(node.value);
  if (node.kind !== "attribute" && node.kind !== "item") return undefined;
  const owner = pathOf(node.target);
  return owner && (node.kind === "attribute" ? `${owner}.${node.name}` : `${owner}[${pathOf(node.key) ?? "..."}]`);
}

function compileLookup<Key extends Value>(
  node: ExpressionOf<"attribute" | "item">,
  evaluateKey: (scope: Scope) => Key,
  find: (owner: Value, key: Key, context: CallContext) => Value | undefined,
  frame: Frame,
): Evaluate {
  const target = compileExpression(node.target, frame);
  return (scope) => {
    const owner = target(scope);
    const key = evaluateKey(scope);
    const render = scope.at(node.site);
    const value = find(owner, key, render);
    return value === undefined ? render.missing(() => absence(owner, key, pathOf(node.target))) : value;
  };
}

function compileKeywords({ keywords, extra }: Arguments, frame: Frame): (scope: Scope) => Dict {
  const named = keywords.map(([name, node]) => ({ name, value: compileExpression(node, frame) }));
  const spread = extra && compileExpression(extra, frame);
  return (scope) => {
    const dict: Dict = new Map();
    for (const { name, value } of named) dict.set(name, value(scope));
    if (!spread) return dict;
    const more = spread(scope);
    for (const [key, value] of isDict(more) ? more : mismatch("**", "followed by a dict", more)) {
      if (typeof key !== "string") mismatch("**", "given keys that are strings", key);
      if (dict.has(key)) throw new Failure(`The argument '${key}' is given twice.`);
      dict.set(key, value);
    }
    return dict;
  };
}

function compilePositional({ positional, rest }: Arguments, frame: Frame): (scope: Scope) => Value[] {
  const listed = compileList(positional, frame);
  const spread = rest && compileExpression(rest, frame);
  return spread ? (scope) => [...listed(scope), ...listOf(spread(scope))] : listed;
}

export function compileCall(
  node: { readonly target: Expression; readonly args: Arguments; readonly site: Site },
  frame: Frame,
): (scope: Scope, caller?: Value) => Value {
  const target = compileExpression(node.target, frame);
  const [positional, keywords] = [compilePositional(node.args, frame), compileKeywords(node.args, frame)];
  return (scope, caller) => {
    const callee = target(scope);
    const given = positional(scope);
    const named = keywords(scope);
    if (caller !== undefined) named.set("caller", caller);
    const render = scope.at(node.site);
    if (!(callee instanceof JinjaObject && callee.call)) {
      throw new Failure(`Cannot call ${pathOf(node.target) ?? "this value"}: it is ${described(callee)}.`);
    }
    checkTime();
    try {
      return callee.call(given, named, render);
    } catch (error) {
      throw callee instanceof JinjaFunction ? attributed(error, `${callee.name}()`) : error;
    }
  };
}

export function compileApplication(
  kind: "filter" | "test",
  application: Application,
  frame: Frame,
): (scope: Scope, subject: Value) => Value {
  const { name, args, site } = application;
  if (!frame.guarded) frame.template.needs.push({ kind, application });
  const [positional, keywords] = [compilePositional(args, frame), compileKeywords(args, frame)];
  return (scope, subject) => {
    const given = positional(scope);
    given.unshift(subject);
    const named = keywords(scope);
    const render = scope.at(site);
    checkTime();
    try {
      return render[kind](name)(given, named, render);
    } catch (error) {
      throw attributed(error, `The ${kind} '${name}'`);
    }
  };
}

function compileConcat({ parts, site }: ExpressionOf<"concat">, frame: Frame): Evaluate {
  const evaluate = compileList(parts, frame);
  return (scope) => {
    const values = evaluate(scope);
    const marked = scope.at(site).autoescape && values.some((value) => value instanceof Markup);
    let text = "";
    for (const value of values) {
      text += marked ? escapeHtml(value) : textOf(unmarked(value));
      checkTextLength(text.length);
    }
    return marked ? new Markup(text) : text;
  };
}

function compileCompare(node: ExpressionOf<"compare">, frame: Frame): Evaluate {
  const first = compileExpression(node.first, frame);
  const links = node.rest.map(([operator, operand]) => ({
    holds: COMPARISONS[operator],
    operand: compileExpression(operand, frame),
  }));
  return (scope) => {
    let left = first(scope);
    for (const { holds, operand } of links) {
      const right = operand(scope);
      scope.at(node.site);
      if (!holds(left, right)) return false;
      left = right;
    }
    return true;
  };
}

function compileConditional(node: ExpressionOf<"conditional">, frame: Frame): Evaluate {
  const [test, chosen] = [compileExpression(node.test, frame), compileExpression(node.chosen, frame)];
  // Never strict, so that it prints as nothing.
  const nothing = () =>
    new Undefined(() => `The inline 'if' on line ${node.site.line} is false and has no 'else'.`, false);
  const otherwise = node.otherwise ? compileExpression(node.otherwise, frame) : nothing;
  return (scope) => (isTruthy(test(scope)) ? chosen(scope) : otherwise(scope));
}
