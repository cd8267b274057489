// Asks one of the system's own tools a question.
import { limits } from "../config/limits.ts";
import { Failure } from "../value/failure.ts";
import { runProgram } from "./run.ts";

export interface Answer {
  readonly retcode: number;
  readonly stdout: string;
  readonly stderr: string;
}

/** The answer is in the C locale, so that it can be parsed. None within the limit is a `Failure`. */
export function query(argv: readonly string[]): Answer {
  const env = { ...process.env, LC_ALL: "C" };
  const { retcode, stdout, stderr, timedOut } = runProgram(argv, { env, cwd: "/", timeoutMs: limits.systemQueryMsMax });
  if (timedOut) throw new Failure(`${argv[0]} gave no answer within ${limits.systemQueryMsMax / 1000} seconds.`);
  return {
    retcode,
    stdout: Buffer.from(stdout).toString().trimEnd(),
    stderr: Buffer.from(stderr).toString().trimEnd(),
  };
}
