// Compiles statements to closures.
import { repr } from "../../../value/repr.ts";
import { isDict, isTruthy, Opaque, type Value } from "../../../value/value.ts";
import { JinjaFailure, type Site } from "../failure.ts";
import { escapeHtml, Markup } from "../objects.ts";
import { checkPrintable, textOf } from "../python/protocols.ts";
import type { Body, Expression, Statement, StatementOf } from "../syntax/tree.ts";
import { compileTarget, compileVariable } from "./assignment.ts";
import { compileBlock, compileExtends } from "./blocks.ts";
import { compileApplication, compileCall, compileExpression, type Evaluate } from "./expressions.ts";
import { Frame, type Jump, type Run, simple, type Template } from "./frame.ts";
import { compileFrom, compileImport, compileInclude, parsedFrom } from "./imports.ts";
import { compileFor } from "./loop.ts";
import { compileMacro } from "./macro.ts";
import type { Scope } from "./scope.ts";

const NOTHING: Run = () => undefined;

export function compileTemplate(body: Body): Template {
  const template: Template = { body: NOTHING, blocks: new Map(), needs: [] };
  template.body = compileBody(body, new Frame(template, "top"));
  return template;
}

export function compileBody(body: Body, frame: Frame): Run {
  const steps = body.map((node) => ({ site: node.site, run: compileStatement(node, frame) }));
  return (scope) => {
    for (const { site, run } of steps) {
      scope.at(site);
      const jump = run(scope);
      if (jump) return jump;
    }
    return undefined;
  };
}

function compileStatement(node: Statement, frame: Frame): Run {
  switch (node.kind) {
    case "text":
      return simple((scope) => scope.render.output.write(node.text, "text", node.site));
    case "print":
      return compilePrint(compileExpression(node.value, frame), node.site, isLiteral(node.value));
    case "do":
      return simple(compileExpression(node.value, frame));
    case "if":
      return frame.guard(() => compileIf(node, frame));
    case "for":
      return compileFor(node, frame);
    case "break":
    case "continue":
      if (!frame.insideLoop) throw new JinjaFailure(`This '${node.kind}' is outside any loop.`, node.site);
      return () => node.kind;
    case "set": {
      const value = compileExpression(node.value, frame);
      const assign = compileTarget(node.target, frame);
      return simple((scope) => assign(scope, value(scope)));
    }
    case "setBlock": {
      const assign = compileTarget(node.target, frame);
      return compileCapture(node, frame, assign);
    }
    case "filterBlock":
      return compileCapture(node, frame, (scope, value) => {
        const { output, lastCapture, environment } = scope.render;
        const text = textOf(value);
        output.write(text, "value", node.site, lastCapture, environment.guard?.standIn(value, text));
      });
    case "with":
      return compileWith(node, frame);
    case "autoescape": {
      const enabled = compileExpression(node.enabled, frame);
      const body = compileBody(node.body, frame.child());
      return (scope) => body(scope.child(isTruthy(enabled(scope))));
    }
    case "profile":
      return compileProfile(node, frame);
    case "macro": {
      const assign = compileVariable(node.macro.name, frame);
      const macro = compileMacro(node.macro, frame);
      return simple((scope) => assign(scope, macro(scope)));
    }
    case "callBlock": {
      const [call, caller] = [compileCall(node, frame), compileMacro(node.caller, frame)];
      return compilePrint((scope) => call(scope, caller(scope)), node.site);
    }
    case "include":
      return compileInclude(node, frame);
    case "import":
      return compileImport(node, frame);
    case "from":
      return compileFrom(node, frame);
    case "extends":
      return compileExtends(node, frame);
    case "block":
      return compileBlock(node, frame);
  }
}

/** Salt prints the values of a dict with `str()`, so that an undefined one fails and a date reads as a date. */
function entryText(value: Value): string {
  if (isDict(value)) return `{${Array.from(value, ([key, item]) => `${repr(key)}: ${entryText(item)}`).join(", ")}}`;
  return value instanceof Opaque && !(value instanceof Markup) ? value.str() : repr(value);
}

function printedText(value: Value): string {
  if (!isDict(value)) return textOf(value);
  checkPrintable(value);
  return entryText(value);
}

/** Whether all that it can give is written out in the template, and so needs no guard. */
function isLiteral(node: Expression | undefined): boolean {
  if (node?.kind === "conditional") return isLiteral(node.chosen) && isLiteral(node.otherwise);
  if (node?.kind === "arithmetic") return isLiteral(node.left) && isLiteral(node.right);
  return node === undefined || node.kind === "constant";
}

function compilePrint(evaluate: Evaluate, site: Site, isOwnText = false): Run {
  return (scope) => {
    const { render } = scope;
    const guard = isOwnText ? undefined : render.environment.guard;
    guard?.beginPrint();
    render.lastCapture = undefined;
    const value = evaluate(scope);
    const plain = printedText(value);
    const text = scope.autoescape && !(value instanceof Markup) ? escapeHtml(plain) : plain;
    const kind = typeof value === "string" ? "string" : "value";
    render.output.write(text, kind, site, render.lastCapture, guard?.standIn(value, text));
    return undefined;
  };
}

function compileIf(node: StatementOf<"if">, frame: Frame): Run {
  const branches = node.branches.map(({ test, body, site }) => ({
    site,
    test: compileExpression(test, frame),
    body: compileBody(body, frame),
  }));
  const otherwise = compileBody(node.otherwise, frame);
  return (scope) => {
    for (const { site, test, body } of branches) {
      scope.at(site);
      if (isTruthy(test(scope))) return body(scope);
    }
    return otherwise(scope);
  };
}

/** Renders a body in a scope of its own, and hands the filtered text to `use`. */
function compileCapture(
  node: StatementOf<"setBlock" | "filterBlock">,
  frame: Frame,
  use: (scope: Scope, value: Value) => void,
): Run {
  const inner = frame.child();
  const body = compileBody(node.body, inner);
  const home = node.kind === "filterBlock" ? frame : inner;
  const filters = node.filters.map((filter) => compileApplication("filter", filter, home));
  return (scope) => {
    const local = scope.child();
    let jump: Jump;
    const output = scope.render.capture(() => {
      jump = body(local);
    });
    if (jump) return jump;
    const text: Value = scope.autoescape ? new Markup(output.text) : output.text;
    const value = parsedFrom(output, () => filters.reduce<Value>((subject, apply) => apply(local, subject), text));
    scope.at(node.site);
    use(scope, scope.autoescape && typeof value === "string" ? new Markup(value) : value);
    return undefined;
  };
}

function compileWith(node: StatementOf<"with">, frame: Frame): Run {
  const inner = frame.child();
  const bindings = node.bindings.map(([target, value]) => ({
    value: compileExpression(value, frame),
    assign: compileTarget(target, inner),
  }));
  const body = compileBody(node.body, inner);
  return (scope) => {
    const local = scope.child();
    for (const { value, assign } of bindings) assign(local, value(scope));
    return body(local);
  };
}

function compileProfile(node: StatementOf<"profile">, frame: Frame): Run {
  const [label, body] = [compileExpression(node.label, frame), compileBody(node.body, frame)];
  return (scope) => {
    const [name, startMs] = [textOf(label(scope)), performance.now()];
    const jump = body(scope);
    scope.render.environment.profile?.(name, (performance.now() - startMs) / 1000);
    return jump;
  };
}
