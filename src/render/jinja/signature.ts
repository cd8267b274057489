// Declares a callable by a Python-style signature, which gives its arguments their binding, checks and types.
import { ArgumentFailure, Failure } from "../../value/failure.ts";
import { str } from "../../value/repr.ts";
import { suggestion } from "../../value/suggest.ts";
import { type Dict, Float, isDict, isFloat, isTruthy, numberOf, type Value } from "../../value/value.ts";
import type { Callable, CallContext } from "./environment.ts";
import { Undefined, unmarked } from "./objects.ts";
import { described, listOf, textOf } from "./python/protocols.ts";

interface ParameterTypes {
  /** Must be a string. */
  str: string;
  /** Anything, as it prints. */
  text: string;
  int: number;
  /** An int or a float. */
  number: number;
  /** Anything, by its truth. */
  bool: boolean;
  /** The items of anything iterable. */
  list: readonly Value[];
  dict: Dict;
  /** Anything. Without an annotation, too, but there Markup arrives as a plain string. */
  raw: Value;
}

type Annotated<Text> = Text extends `${string}: ${infer Type extends keyof ParameterTypes}`
  ? ParameterTypes[Type]
  : Value;
type ParameterOf<Text> = Text extends `**${string}`
  ? Dict
  : Text extends `*${string}`
    ? Value[]
    : Text extends `${infer Head} = ${infer Default}`
      ? Annotated<Head> | (Default extends "None" ? null : never)
      : Annotated<Text>;
export type ParametersOf<Signature> = Signature extends ""
  ? []
  : Signature extends `${infer Head}, ${infer Rest}`
    ? [ParameterOf<Head>, ...ParametersOf<Rest>]
    : [ParameterOf<Signature>];

type Bound = Value | readonly Value[];
type Converter = (value: Value, name: string) => Bound;

interface Parameter {
  readonly name: string;
  readonly stars: number;
  readonly convert: Converter;
  readonly fallback: Value | undefined;
}

/** `name` is that of a parameter, or a phrase such as "each item". */
export function mismatch(name: string, expected: string, value: Value): never {
  if (value instanceof Undefined) value.fail();
  const subject = name.includes(" ") ? name.charAt(0).toUpperCase() + name.slice(1) : `'${name}'`;
  throw new ArgumentFailure(`${subject} must be ${expected}, not ${described(value)}.`);
}

/** A complaint about arguments does not say whose they are, so the caller adds that. */
export const attributed = (error: unknown, callee: string): unknown =>
  error instanceof ArgumentFailure ? new Failure(`${callee}: ${error.message}`, { cause: error }) : error;

export function asString(value: Value, name: string): string {
  const plain = unmarked(value);
  return typeof plain === "string" ? plain : mismatch(name, "a string", value);
}

const asNumber = (value: Value, name: string): number => Number(numberOf(value) ?? mismatch(name, "a number", value));

export const asInteger = (value: Value, name: string): number =>
  Number((isFloat(value) ? undefined : numberOf(value)) ?? mismatch(name, "an integer", value));

const CONVERTERS: Readonly<Record<string, Converter>> = {
  str: asString,
  text: textOf,
  int: asInteger,
  number: asNumber,
  bool: isTruthy,
  list: listOf,
  dict: (value, name) => (isDict(value) ? value : mismatch(name, "a dict", value)),
  raw: (value) => value,
} satisfies Record<keyof ParameterTypes, Converter>;

function parseDefault(text: string): Value {
  if (text === "None") return null;
  if (text === "True" || text === "False") return text === "True";
  if (text.startsWith("'")) return text.slice(1, -1);
  return text.includes(".") ? new Float(Number(text)) : Number(text);
}

function parseParameter(text: string): Parameter {
  const [, stars = "", name, type, fallback] = /^(\**)(\w+)(?:: (\w+))?(?: = (.+))?$/s.exec(text) ?? [];
  const convert = type === undefined ? unmarked : CONVERTERS[type];
  if (name === undefined || !convert) throw new Error(`Malformed parameter: ${text}`);
  return { name, stars: stars.length, convert, fallback: fallback === undefined ? undefined : parseDefault(fallback) };
}

const parsed = new Map<string, Parameter[]>();

/** The arguments of a call, one for each parameter of `signature`. */
export function bindArguments(signature: string, positional: readonly Value[], keywords: Dict): Bound[] {
  let parameters = parsed.get(signature);
  if (!parameters) {
    parameters = signature === "" ? [] : signature.split(", ").map(parseParameter);
    parsed.set(signature, parameters);
  }
  const bound: Bound[] = [];
  const unused = keywords.size === 0 ? undefined : new Map(keywords);
  let next = 0;
  for (const { name, stars, convert, fallback } of parameters) {
    if (stars === 1) {
      bound.push(positional.slice(next).map((value) => convert(value, name) as Value));
      next = positional.length;
    } else if (stars === 2) {
      bound.push(new Map(unused));
      unused?.clear();
    } else {
      const keyword = unused?.get(name);
      if (keyword !== undefined && next < positional.length) throw new ArgumentFailure(`'${name}' is given twice.`);
      unused?.delete(name);
      const given = next < positional.length ? positional[next++] : keyword;
      const value = given === undefined ? fallback : given;
      if (value === undefined) throw new ArgumentFailure(`'${name}' is required.`);
      bound.push(value === null && fallback === null ? null : convert(value, name));
    }
  }
  if (next < positional.length) {
    throw new ArgumentFailure(`It takes at most ${next} positional argument(s), but got ${positional.length}.`);
  }
  for (const key of unused?.keys() ?? []) {
    const names = parameters.map(({ name }) => name);
    throw new ArgumentFailure(`There is no argument '${str(key)}'.${suggestion(str(key), names)}`);
  }
  return bound;
}

/**
 * `define("value: text, width: int = 4, fill: str = None, *rest, **extra", (value, width, fill, rest, extra, context) => …)`
 *
 * Annotations are the keys of `ParameterTypes`. A default is None, True, False, a number or a 'string' without ", ".
 */
export function define<const Signature extends string>(
  signature: Signature,
  run: (...args: [...ParametersOf<Signature>, CallContext]) => Value,
): Callable {
  const untyped = run as (...args: unknown[]) => Value;
  return (positional, keywords, context) => untyped(...bindArguments(signature, positional, keywords), context);
}
