// Parses expressions and the targets of assignments.
import type { Value } from "../../../value/value.ts";
import type { ArithmeticOperator } from "../objects.ts";
import type { Cursor } from "./cursor.ts";
import {
  type Application,
  type Arguments,
  type Comparison,
  type Expression,
  NO_ARGUMENTS,
  type Target,
} from "./tree.ts";

const NONE: Expression = { kind: "constant", value: null };
const CONSTANTS = new Map<string, Value>([
  ["true", true],
  ["True", true],
  ["false", false],
  ["False", false],
  ["none", null],
  ["None", null],
]);
const COMPARISONS = new Set(["==", "!=", "<", "<=", ">", ">=", "in"]);

/** Unlike Python's, `**` groups to the left, and a sign binds more tightly than it. */
const PRECEDENCE = new Map(Object.entries({ "+": 1, "-": 1, "~": 2, "*": 3, "/": 3, "//": 3, "%": 3, "**": 4 }));

export const parseExpression = (cursor: Cursor): Expression => cursor.nested(() => conditional(cursor));

const endsTuple = (cursor: Cursor): boolean => cursor.atKind("close") || cursor.at(")");

/** One expression, or several between commas. */
export function parseTuple(cursor: Cursor, item = parseExpression): Expression {
  const first = item(cursor);
  if (!cursor.at(",")) return first;
  const items = [first];
  while (cursor.skip(",") && !endsTuple(cursor)) items.push(item(cursor));
  return { kind: "tuple", items };
}

function conditional(cursor: Cursor): Expression {
  let chosen = parseCondition(cursor);
  while (cursor.at("if")) {
    const { site } = cursor.advance();
    const test = parseCondition(cursor);
    const otherwise = cursor.skip("else") ? parseExpression(cursor) : undefined;
    chosen = { kind: "conditional", test, chosen, otherwise, site };
  }
  return chosen;
}

/** An expression without an inline `if`. */
export function parseCondition(cursor: Cursor): Expression {
  let left = conjunction(cursor);
  while (cursor.skip("or")) left = { kind: "or", left, right: conjunction(cursor) };
  return left;
}

function conjunction(cursor: Cursor): Expression {
  let left = negation(cursor);
  while (cursor.skip("and")) left = { kind: "and", left, right: negation(cursor) };
  return left;
}

function negation(cursor: Cursor): Expression {
  if (cursor.skip("not")) return { kind: "not", operand: cursor.nested(() => negation(cursor)) };
  const first = arithmetic(cursor, 1);
  const { site } = cursor.token;
  const rest: [Comparison, Expression][] = [];
  for (;;) {
    const negated = cursor.following.text === "in" && cursor.skip("not");
    if (!COMPARISONS.has(cursor.token.text)) return rest.length === 0 ? first : { kind: "compare", first, rest, site };
    const operator = cursor.advance().text as Comparison;
    rest.push([negated ? "not in" : operator, arithmetic(cursor, 1)]);
  }
}

function arithmetic(cursor: Cursor, lowest: number): Expression {
  let left = filtered(cursor, signed(cursor));
  for (;;) {
    const { text, site } = cursor.token;
    const precedence = PRECEDENCE.get(text) ?? 0;
    if (precedence < lowest) return left;
    if (text === "~") {
      const parts = [left];
      while (cursor.skip("~")) parts.push(arithmetic(cursor, precedence + 1));
      left = { kind: "concat", parts, site };
    } else {
      const operator = cursor.advance().text as ArithmeticOperator;
      left = { kind: "arithmetic", operator, left, right: arithmetic(cursor, precedence + 1), site };
    }
  }
}

function signed(cursor: Cursor): Expression {
  const { text: operator, site } = cursor.token;
  if (operator !== "-" && operator !== "+") return postfixed(cursor, primary(cursor));
  cursor.advance();
  return { kind: "sign", operator, operand: cursor.nested(() => signed(cursor)), site };
}

function primary(cursor: Cursor): Expression {
  const { kind, text, site } = cursor.token;
  if (kind === "name") {
    cursor.advance();
    const value = CONSTANTS.get(text);
    return value === undefined ? { kind: "name", name: text } : { kind: "constant", value };
  }
  if (kind === "literal") {
    let { value } = cursor.advance();
    while (typeof value === "string" && cursor.atKind("literal") && typeof cursor.token.value === "string") {
      value += cursor.advance().value;
    }
    return { kind: "constant", value };
  }
  if (cursor.skip("(")) {
    const inner: Expression = cursor.at(")") ? { kind: "tuple", items: [] } : parseTuple(cursor);
    cursor.expect(")");
    return inner;
  }
  if (cursor.skip("[")) return { kind: "list", items: cursor.list("]", () => parseExpression(cursor)) };
  if (!cursor.skip("{")) return cursor.unexpected("an expression");
  const entries = cursor.list("}", () => {
    const key = parseExpression(cursor);
    cursor.expect(":");
    return [key, parseExpression(cursor)] as const;
  });
  return { kind: "dict", entries, site };
}

function postfixed(cursor: Cursor, start: Expression): Expression {
  for (let target = start; ; ) {
    const { site } = cursor.token;
    if (cursor.at("(")) {
      target = { kind: "call", target, args: parseArguments(cursor), site };
    } else if (cursor.skip("[")) {
      target = subscript(cursor, target);
    } else if (!cursor.skip(".")) {
      return target;
    } else if (typeof cursor.token.value === "number") {
      target = { kind: "item", target, key: primary(cursor), site };
    } else {
      target = { kind: "attribute", target, name: cursor.name(), site };
    }
  }
}

function subscript(cursor: Cursor, target: Expression): Expression {
  const { site } = cursor.token;
  const bound = () => (cursor.at(":") || cursor.at("]") ? undefined : parseExpression(cursor));
  const start = bound();
  let result: Expression;
  if (cursor.skip(":")) {
    const stop = bound() ?? NONE;
    const step = (cursor.skip(":") ? bound() : undefined) ?? NONE;
    result = { kind: "slice", target, start: start ?? NONE, stop, step, site };
  } else {
    const items = start ? [start] : [];
    while (cursor.skip(",")) items.push(parseExpression(cursor));
    result = { kind: "item", target, key: start && items.length === 1 ? start : { kind: "tuple", items }, site };
  }
  cursor.expect("]");
  return result;
}

function parseArguments(cursor: Cursor): Arguments {
  const positional: Expression[] = [];
  const keywords: [string, Expression][] = [];
  let rest: Expression | undefined;
  let extra: Expression | undefined;
  const misplaced = () => cursor.fail("Arguments go in this order: positional ones, keywords, one *list, one **dict.");
  cursor.expect("(");
  cursor.list(")", () => {
    if (extra) misplaced();
    if (cursor.skip("**")) {
      extra = parseExpression(cursor);
    } else if (cursor.skip("*")) {
      rest = rest ? misplaced() : parseExpression(cursor);
    } else if (cursor.atKind("name") && cursor.following.text === "=") {
      const name = cursor.name();
      if (keywords.some(([earlier]) => earlier === name)) cursor.fail(`The argument '${name}' is given twice.`);
      cursor.advance();
      keywords.push([name, parseExpression(cursor)]);
    } else {
      positional.push(rest || keywords.length > 0 ? misplaced() : parseExpression(cursor));
    }
  });
  return { positional, keywords, rest, extra };
}

function dottedName(cursor: Cursor): string {
  let name = cursor.name();
  while (cursor.skip(".")) name += `.${cursor.name()}`;
  return name;
}

/** A filter's name and arguments. */
export function parseFilter(cursor: Cursor): Application {
  const { site } = cursor.token;
  return { name: dottedName(cursor), args: cursor.at("(") ? parseArguments(cursor) : NO_ARGUMENTS, site };
}

function filtered(cursor: Cursor, start: Expression): Expression {
  for (let subject = start; ; ) {
    const { site } = cursor.token;
    if (cursor.skip("|")) {
      subject = { kind: "filter", subject, application: parseFilter(cursor) };
    } else if (cursor.skip("is")) {
      const negated = cursor.skip("not");
      subject = { kind: "test", subject, application: { name: dottedName(cursor), args: testArguments(cursor), site } };
      if (negated) subject = { kind: "not", operand: subject };
    } else if (cursor.at("(")) {
      subject = { kind: "call", target: subject, args: parseArguments(cursor), site };
    } else {
      return subject;
    }
  }
}

/** A test may take one argument without brackets, as in `x is divisibleby 3`. */
function testArguments(cursor: Cursor): Arguments {
  const { kind, text } = cursor.token;
  if (text === "(") return parseArguments(cursor);
  if (text === "is") cursor.fail("One test cannot follow another. Join them with 'and'.");
  const isWord = kind === "name" && text !== "else" && text !== "or" && text !== "and";
  if (!isWord && kind !== "literal" && text !== "[" && text !== "{") return NO_ARGUMENTS;
  return { ...NO_ARGUMENTS, positional: [postfixed(cursor, primary(cursor))] };
}

export function parseVariableName(cursor: Cursor): string {
  if (CONSTANTS.has(cursor.token.text)) cursor.fail(`Nothing can be assigned to '${cursor.token.text}'.`);
  return cursor.name();
}

export function parseTarget(cursor: Cursor, allowsNamespace = false): Target {
  const single = (): Target => {
    if (cursor.skip("(")) {
      const inner: Target = cursor.at(")") ? { kind: "tuple", items: [] } : cursor.nested(() => parseTarget(cursor));
      cursor.expect(")");
      return inner;
    }
    const name = parseVariableName(cursor);
    if (allowsNamespace && cursor.skip(".")) return { kind: "attribute", namespace: name, name: cursor.name() };
    return { kind: "name", name };
  };
  const first = single();
  if (!cursor.at(",")) return first;
  const items = [first];
  while (cursor.skip(",") && !endsTuple(cursor)) items.push(single());
  return { kind: "tuple", items };
}
