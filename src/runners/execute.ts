// Runs one runner, in the command's process or in a job's.
import type { Arguments } from "../formats/arguments.ts";
import { ArgumentFailure, Failure } from "../value/failure.ts";
import type { Value } from "../value/value.ts";
import type { RunnerContext, RunnerDefinition } from "./declare.ts";

export function callRunner(
  name: string,
  runner: RunnerDefinition,
  { positional, keywords }: Arguments,
  context: RunnerContext,
): Promise<Value | undefined> {
  context.outputter = runner.outputter;
  return runner.call(positional, keywords, context).catch((error) => {
    throw error instanceof ArgumentFailure ? new Failure(`Wrong arguments for ${name}: ${error.message}`) : error;
  });
}
