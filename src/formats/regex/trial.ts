// Nothing can interrupt the engine, so a search that could take very long is first tried in a child process.
import { limits } from "../../config/limits.ts";
import { withTimeLimit } from "../../host/time-limit.ts";
import { repr } from "../../value/repr.ts";
import { compileRegex, type PythonRegex } from "./index.ts";

interface Trial {
  readonly pattern: string;
  readonly flags: number;
  readonly method: "search" | "match" | "fullmatch" | "findall";
  readonly text: string;
}

/** The ways to share the text among the start and the open-ended repeats. Nested ones are the engine's to give up on. */
function worstSteps({ pattern, text }: Trial): number {
  const repeats = pattern.match(/[*+]|\d\d\}|,\}/g)?.length ?? 0;
  let steps = 1;
  for (let count = 1; count <= repeats + 1; count++) steps *= (text.length + count) / count;
  return steps;
}

/** The compiled pattern, once it is known that the method ends on this text. */
export function triedRegex(trial: Trial): PythonRegex {
  const regex = compileRegex(trial.pattern, trial.flags);
  if (worstSteps(trial) > limits.regexUntriedStepsMax) {
    const { runBlocking }: typeof import("../../host/blocking.ts") = require("../../host/blocking.ts");
    withTimeLimit(`The regular expression ${repr(trial.pattern)}`, limits.regexTrialMsMax, () =>
      runBlocking("regex", trial, limits.regexTrialMsMax),
    );
  }
  return regex;
}

/** The child's side. */
export async function runTrial({ pattern, flags, method, text }: Trial): Promise<void> {
  compileRegex(pattern, flags)[method](text);
}
