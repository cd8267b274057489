// Runs one runner, in the command's process or in a job's.
import { bind } from "../declare/bind.ts";
import type { Arguments } from "../formats/arguments.ts";
import { succeeded } from "../store/records.ts";
import { ArgumentFailure, Failure } from "../value/failure.ts";
import type { Value } from "../value/value.ts";
import { followJob } from "../wire/follow-job.ts";
import type { RunnerContext, RunnerDefinition } from "./declare.ts";

const naming = (name: string, error: unknown): unknown =>
  error instanceof ArgumentFailure ? new Failure(`Wrong arguments for ${name}: ${error.message}`) : error;

/** For a caller that is about to make a job, so that a wrong call leaves no record. */
export function checkArguments(name: string, runner: RunnerDefinition, { positional, keywords }: Arguments): void {
  try {
    bind(runner.args, positional, keywords);
  } catch (error) {
    throw naming(name, error);
  }
}

export function callRunner(
  name: string,
  runner: RunnerDefinition,
  { positional, keywords }: Arguments,
  context: RunnerContext,
): Promise<Value | undefined> {
  context.outputter = runner.outputter;
  return runner.call(positional, keywords, context).catch((error) => {
    throw naming(name, error);
  });
}

/** For a runner that has no terminal. All that it prints becomes notices. */
export function unattendedContext(
  parts: Omit<RunnerContext, "retcode" | "outputter" | "printLine" | "attend">,
): RunnerContext {
  const { config, master, notice } = parts;
  return {
    ...parts,
    retcode: 0,
    outputter: undefined,
    printLine(text) {
      notice(text);
      return true;
    },
    async attend(watched) {
      let isSuccess = true;
      await followJob(master, watched, {
        timeoutMs: config.timeout * 1000,
        onNotice: notice,
        onResult: (host) => (isSuccess &&= succeeded(host)),
      });
      return isSuccess;
    },
  };
}
