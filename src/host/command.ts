// A command as an operator writes it, and how it is run: with or without a shell, and with its output as text.
import { tmpdir } from "node:os";
import { quoteShellWord, splitShellWords } from "../formats/shell-words.ts";
import { Failure } from "../value/failure.ts";
import { type Content, TemporaryFile } from "./atomic-file.ts";
import { type CommandSetting, startOptions } from "./command-setting.ts";
import { decodeLossily } from "./encoding.ts";
import { isExecutable } from "./program-path.ts";
import { type RunOptions, runProgram, type StartOptions, startDetached } from "./run.ts";
import { waitWithinLimit } from "./time-limit.ts";

export interface Command extends CommandSetting {
  /** A list is the program and its arguments. Text goes to `shell`, or without one is split into words. */
  readonly line: string | readonly string[];
  readonly shell?: string | undefined;
  /** Written to a temporary file, which is run with `line` as its arguments. */
  readonly script?: Script | undefined;
  readonly stdin?: string | Uint8Array | undefined;
  readonly mergeStderr?: boolean | undefined;
  readonly timeoutMs?: number | undefined;
  readonly encoding?: string | undefined;
  /** Start it and do not wait. */
  readonly isDetached?: boolean | undefined;
  /** Keep its output from anyone who follows the job. */
  readonly isQuiet?: boolean | undefined;
}

export interface Script {
  readonly content: Content;
  readonly suffix: string;
  /** Without one, the script is run as a program. */
  readonly interpreter?: string | undefined;
}

export interface CommandResult {
  readonly pid: number;
  /** Null for a detached command. */
  readonly retcode: number | null;
  readonly stdout: string;
  readonly stderr: string;
  readonly timedOut: boolean;
}

export function runCommand(command: Command, onText?: (text: string) => void): CommandResult {
  const { shell, script } = command;
  if (shell !== undefined) checkShell(shell);
  const options = startOptions(command, shell);
  if (!script) return launch(command, argvOf(command.line, shell), options, onText);
  // As in Salt, the script goes in `cwd` if there is one, which is the way round a temp folder mounted noexec.
  const folder = script.interpreter === undefined && command.cwd ? command.cwd : tmpdir();
  const file = new TemporaryFile(folder, script.suffix, script.content, { mode: 0o500, uid: options.user?.uid });
  const program = script.interpreter === undefined ? [file.path] : [script.interpreter, file.path];
  const words = (texts: readonly string[]) => texts.map(quoteShellWord).join(" ");
  const line = `${words(program)} ${typeof command.line === "string" ? command.line : words(command.line)}`;
  if (command.isDetached) {
    const runThenRemove = ["/bin/sh", "-c", '"$@"; rm -f -- "$0"', file.path, ...argvOf(line, shell)];
    return launch(command, runThenRemove, options, onText);
  }
  using _removed = file;
  return launch(command, argvOf(line, shell), options, onText);
}

const soundShells = new Set<string>();

/** Once is enough, since one that goes missing later fails to start. */
function checkShell(shell: string): void {
  if (!soundShells.has(shell) && !isExecutable(shell))
    throw new Failure(`The shell ${shell} is not an executable file.`);
  soundShells.add(shell);
}

function argvOf(line: Command["line"], shell: string | undefined): readonly string[] {
  if (typeof line !== "string") return line;
  return shell === undefined ? splitShellWords(line) : [shell, "-c", line];
}

function launch(
  { stdin, mergeStderr, timeoutMs, encoding, isDetached, isQuiet }: Command,
  argv: readonly string[],
  options: StartOptions,
  onText: ((text: string) => void) | undefined,
): CommandResult {
  if (isDetached) {
    if (stdin !== undefined || timeoutMs !== undefined) {
      throw new Failure("A command in the background takes no stdin and no timeout. Put them in the command itself.");
    }
    return { pid: startDetached(argv, options), retcode: null, stdout: "", stderr: "", timedOut: false };
  }
  // An unknown encoding must fail before the command has had its effect.
  if (encoding !== undefined) decodeLossily(new Uint8Array(), encoding);
  const onOutput = onText && !isQuiet ? asText(onText) : undefined;
  const result = waitWithinLimit(timeoutMs ?? Infinity, (allowedMs) =>
    runProgram(argv, { ...options, stdin, mergeStderr, timeoutMs: allowedMs, onOutput }),
  );
  return { ...result, stdout: decodeLossily(result.stdout, encoding), stderr: decodeLossily(result.stderr, encoding) };
}

/** Each stream has its own decoder, which holds back a character that is split between two pieces. */
function asText(onText: (text: string) => void): RunOptions["onOutput"] {
  const decoders = { stdout: new TextDecoder(), stderr: new TextDecoder() };
  return (piece, stream) => onText(decoders[stream].decode(piece, { stream: true }));
}
