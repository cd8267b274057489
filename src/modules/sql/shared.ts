// What the modules for database servers have in common.
import type { Context } from "../../declare/context.ts";
import { callFunction } from "../../declare/function.ts";
import { change, type Plan, unchanged } from "../../declare/state.ts";
import { applySteps, type Step } from "../../declare/steps.ts";
import { Failure } from "../../value/failure.ts";
import { str } from "../../value/repr.ts";
import type { Value } from "../../value/value.ts";

/** A top-level key of the configuration, grains or pillar. An empty one counts as unset. */
export function setting(context: Context, key: string): string | undefined {
  return str(callFunction(context, "config.option", [key]) ?? "") || undefined;
}

/** A client would cut the statement short there. */
export function withoutNul(text: string): string {
  if (text.includes("\0")) throw new Failure("A name or value for a database cannot hold a NUL character.");
  return text;
}

/** The part of a statement that only a given value calls for. */
export const clause = (keyword: string, value: string | undefined, quote: (text: string) => string): string =>
  value ? ` ${keyword} ${quote(value)}` : "";

/** A change that is reported under one name. The subject reads like "The database shop". */
export const reported = (subject: string, verb: string, name: string, report: Value, steps: readonly Step[]): Plan =>
  change(steps, new Map([[name, report]]), { pending: `${subject} would be ${verb}`, done: `${subject} was ${verb}` });

export const creation = (subject: string, name: string, step: Step): Plan =>
  reported(subject, "created", name, "Present", [step]);

/** There is no step when there is nothing to remove. */
export const removal = (subject: string, name: string, step: Step | undefined): Plan =>
  step ? reported(subject, "removed", name, "Absent", [step]) : unchanged(`${subject} is already absent`);

export const alreadyPresent = (subject: string): Plan => unchanged(`${subject} is already present`);

/** Makes a function's change, and tells whether there was one to make. */
export function performIfAny(context: Context, ...steps: readonly (Step | undefined)[]): boolean {
  const needed = steps.filter((step) => step !== undefined);
  return applySteps(needed, context).length > 0;
}
