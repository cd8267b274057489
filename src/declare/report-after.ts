// For the states whose dry run, as in Salt, names no changes: they are reported once they are made.
import type { Dict } from "../value/value.ts";
import type { Outcome, Plan } from "./state.ts";
import type { Step, StepResult } from "./steps.ts";

export const done = (comment: string, changes: Dict): Outcome => ({ result: true, comment, changes });

export const reportAfter = (
  steps: readonly Step[],
  pending: string,
  applied: (results: readonly StepResult[]) => Outcome,
): Plan => ({ kind: "change", steps, predicted: { result: null, comment: pending, changes: new Map() }, applied });
