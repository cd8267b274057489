// Parses `and`, `or`, `not` and brackets around other targets.
import { limits } from "../config/limits.ts";
import { Failure } from "../value/failure.ts";
import type { Matcher } from "./subject.ts";

export const OPERATORS: ReadonlySet<string> = new Set(["and", "or", "not", "(", ")"]);

export const splitWords = (expression: string): string[] => expression.split(/\s+/).filter((word) => word !== "");

/** `not` binds tightest and `or` loosest. As in Salt, `a not b` means `a and not b`. */
export function compileCompound(words: readonly string[], compileWord: (word: string) => Matcher): Matcher {
  let next = 0;
  const take = (operator: string) => words[next] === operator && ++next > 0;
  const fail = (problem: string): never => {
    throw new Failure(`The compound target '${words.join(" ")}' ${problem}.`);
  };

  function anyOf(depth: number): Matcher {
    const choices = [allOf(depth)];
    while (take("or")) choices.push(allOf(depth));
    return (subject) => choices.some((matches) => matches(subject));
  }

  function allOf(depth: number): Matcher {
    const conditions = [operand(depth)];
    while (take("and") || words[next] === "not") conditions.push(operand(depth));
    const stray = words[next];
    if (stray !== undefined && stray !== "or" && stray !== ")") fail(`needs 'and' or 'or' before '${stray}'`);
    return (subject) => conditions.every((matches) => matches(subject));
  }

  function operand(depth: number): Matcher {
    if (depth > limits.targetDepthMax) fail(`is nested more than ${limits.targetDepthMax} deep`);
    if (take("not")) {
      const matches = operand(depth + 1);
      return (subject) => !matches(subject);
    }
    if (take("(")) {
      const matches = anyOf(depth + 1);
      return take(")") ? matches : fail("lacks a closing ')'. Brackets need a space on each side");
    }
    const word = words[next++];
    if (word === undefined) return fail("ends where a target should follow");
    return OPERATORS.has(word) ? fail(`has '${word}' where a target should be`) : compileWord(word);
  }

  const matches = anyOf(0);
  return next < words.length ? fail("has a ')' with no '('. Brackets need a space on each side") : matches;
}
