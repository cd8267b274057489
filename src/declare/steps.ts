// The writes that a plan can ask for, as data, and the one place that carries them out.
import type { Dict, Value } from "../value/value.ts";
import type { Context } from "./context.ts";
import { callFunction } from "./function.ts";

/** Calls an execution function. The result is what it returns. */
interface CallStep {
  readonly op: "call";
  readonly name: string;
  readonly keywords: Dict;
}

export type Step = CallStep;
export type StepResult = Value;

/** Applies steps in order. The first that fails throws, and the rest are not tried. */
export const applySteps = (steps: readonly Step[], context: Context): StepResult[] =>
  steps.map((step) => callFunction(context, step.name, [], step.keywords));
