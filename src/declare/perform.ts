// For the execution functions that make a change and answer True, or fail with the cause.
import type { Context } from "./context.ts";
import { applySteps, type Step } from "./steps.ts";

export function perform(context: Context, ...steps: Step[]): true {
  applySteps(steps, context);
  return true;
}
