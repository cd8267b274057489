// Runs the system's own tools: to ask a question, or to make a change. Operands are array elements, never shell text.
import { limits } from "../config/limits.ts";
import { Failure } from "../value/failure.ts";
import { type CommandSetting, startOptions } from "./command-setting.ts";
import { runProgram } from "./run.ts";
import { waitWithinLimit } from "./time-limit.ts";

export interface ToolOptions extends Pick<CommandSetting, "env" | "cwd" | "runas" | "umask"> {
  /** The way to hand over a secret, with `env`: an argument list is visible to every user. */
  readonly stdin?: string | Uint8Array | undefined;
  readonly timeoutMs?: number | undefined;
}

export interface Answer {
  readonly retcode: number;
  readonly stdout: string;
  readonly stderr: string;
}

/** Of a failed tool's output, a message shows this much, from the end. */
const COMPLAINT_LENGTH_MAX = 4000;

/** The answer is in the C locale, so that it can be parsed. None within the limit is a `Failure`. */
export function query(argv: readonly string[], options: ToolOptions = {}): Answer {
  const { stdin, timeoutMs = limits.systemQueryMsMax, cwd = "/", env, runas, umask } = options;
  const start = startOptions({ cwd, runas, umask, env: { LC_ALL: "C", ...env } }, undefined);
  const { retcode, stdout, stderr, timedOut } = waitWithinLimit(timeoutMs, (allowedMs) =>
    runProgram(argv, { ...start, stdin, timeoutMs: allowedMs }),
  );
  if (timedOut) throw new Failure(`${argv[0]} did not finish within ${timeoutMs / 1000} seconds.`);
  return {
    retcode,
    stdout: Buffer.from(stdout).toString().trimEnd(),
    stderr: Buffer.from(stderr).toString().trimEnd(),
  };
}

/** Like `query`, but any status other than zero is a `Failure` that quotes the tool, and the limit is for changes. */
export function runTool(argv: readonly string[], options: ToolOptions = {}): Answer {
  const answer = query(argv, { ...options, timeoutMs: options.timeoutMs ?? limits.systemChangeMsMax });
  if (answer.retcode === 0) return answer;
  const complaint = (answer.stderr || answer.stdout).slice(-COMPLAINT_LENGTH_MAX);
  throw new Failure(`${argv[0]} exited with ${answer.retcode}${complaint ? `: ${complaint}` : "."}`);
}

/** For a user's text that becomes an operand of a tool which has no `--`, or which reads it line by line. */
export function operand(what: string, text: string): string {
  if (text !== "" && !text.startsWith("-") && !/\p{Cc}/u.test(text)) return text;
  throw new Failure(
    `${JSON.stringify(text)} cannot be ${what}: it is empty, starts with a dash or holds a control character.`,
  );
}

/** For an operand that may be an address. One with a password is refused, since any user can read an argument list. */
export function addressOperand(what: string, text: string, remedy: string): string {
  if (/:\/\/[^/@\s]*:[^/@\s]+@/.test(text)) throw new Failure(`The address of ${what} holds a password. ${remedy}`);
  return operand(what, text);
}
