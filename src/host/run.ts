// Runs a program and waits for it. This blocks, so it is for job processes only.
import { closeSync, openSync } from "node:fs";
import { limits } from "../config/limits.ts";
import { errorCode, Failure, Missing, messageOf } from "../value/failure.ts";
import { type Environment, variablesOf } from "./environment.ts";
import type { ExitStatus, SpawnRequest } from "./native/addon.d.ts";
import { addon } from "./native/load.ts";
import { findProgram } from "./program-path.ts";
import { closeLater, prepareForNextCommand } from "./run-descriptors.ts";
import { guardCommand } from "./run-guard.ts";
import { Input, Output, POLL_READABLE, type Stream } from "./run-streams.ts";
import { unlessRefused } from "./system-file.ts";

export interface StartOptions {
  /** The whole environment; by default, ours. Its PATH finds the program. */
  readonly env?: Environment | undefined;
  readonly cwd?: string | undefined;
  readonly umask?: number | undefined;
  readonly user?: SpawnRequest["user"];
}

export interface RunOptions extends StartOptions {
  /** Without it, the program reads an empty input. */
  readonly stdin?: string | Uint8Array | undefined;
  /** Send stderr down the pipe of stdout, which keeps the two in order. */
  readonly mergeStderr?: boolean | undefined;
  readonly timeoutMs?: number | undefined;
  /** What is kept of each stream. The rest is read and dropped, and a last line says so. */
  readonly outputBytesMax?: number | undefined;
  readonly onOutput?: ((piece: Uint8Array, stream: "stdout" | "stderr") => void) | undefined;
}

export interface ProgramResult {
  readonly pid: number;
  /** The exit status, or minus the number of the signal that ended it. */
  readonly retcode: number;
  readonly stdout: Uint8Array;
  readonly stderr: Uint8Array;
  readonly timedOut: boolean;
}

/** How often to look for an end that no descriptor announces. */
const RECHECK_MS = 10;
/** Most programs end this soon, with output that fits their pipes. Reading it only then saves waking for each piece. */
const HEAD_START_MS = 5;
/** `poll` takes a C int. */
const POLL_MS_MAX = 2 ** 31 - 1;
const KILLED = -9;

/**
 * Returns when the program exits, whatever it has left running. At the timeout, its whole process group is ended and
 * the output so far is returned. A program that cannot be started is a `Failure`.
 */
export function runProgram(argv: readonly string[], options: RunOptions = {}): ProgramResult {
  const { stdin, onOutput, outputBytesMax = limits.commandOutputBytesMax, timeoutMs = Infinity } = options;
  const { nullDevice, isolation } = surroundings();
  using guard = guardCommand(nullDevice);
  const output = (name: "stdout" | "stderr") =>
    new Output(outputBytesMax, onOutput && ((piece) => onOutput(piece, name)));
  const input = stdin?.length ? new Input(Buffer.from(stdin)) : undefined;
  const stdout = output("stdout");
  const stderr = options.mergeStderr ? undefined : output("stderr");
  const streams = [input, stdout, stderr].filter((stream) => stream !== undefined);
  try {
    let pid: number;
    try {
      const fds = [input?.farEnd ?? nullDevice, stdout.farEnd, (stderr ?? stdout).farEnd];
      pid = start(argv, options, { fds, isolation, announceFd: guard.announceFd });
    } finally {
      for (const stream of streams) closeSync(stream.farEnd);
    }
    prepareForNextCommand();
    const { retcode, timedOut } = supervise(pid, streams, timeoutMs);
    input?.close();
    finishReading(streams);
    return { pid, retcode, stdout: stdout.bytes(), stderr: stderr?.bytes() ?? new Uint8Array(), timedOut };
  } finally {
    for (const stream of streams) stream.close();
  }
}

const detached = new Set<number>();

/** Starts a program that outlives this process, in a session of its own, with its output discarded. */
export function startDetached(argv: readonly string[], options: StartOptions = {}, stdinFd?: number): number {
  const { nullDevice } = surroundings();
  const pid = start(argv, options, { fds: [stdinFd ?? nullDevice, nullDevice, nullDevice], isolation: "session" });
  detached.add(pid);
  return pid;
}

let known: { readonly nullDevice: number; readonly isolation: SpawnRequest["isolation"] } | undefined;

function surroundings(): NonNullable<typeof known> {
  if (known) return known;
  // On a terminal, a background group that prompts is stopped for ever. In a new session, the prompt fails instead.
  const terminal = unlessRefused(() => openSync("/dev/tty", "r"));
  if (terminal !== undefined) closeSync(terminal);
  known = { nullDevice: openSync("/dev/null", "r+"), isolation: terminal === undefined ? "group" : "session" };
  return known;
}

function start(
  argv: readonly string[],
  { env = process.env, cwd, umask, user }: StartOptions,
  placement: Pick<SpawnRequest, "fds" | "isolation" | "announceFd">,
): number {
  for (const pid of detached) if (addon().reap(pid)) detached.delete(pid);
  const [name] = argv;
  if (!name) throw new Failure("The command is empty.");
  const path = name.includes("/") ? name : findProgram(name, env.PATH ?? "", cwd);
  if (path === undefined) throw new Missing(`Cannot run '${name}': there is no such program on the PATH.`);
  try {
    return addon().spawn({ path, argv, env: variablesOf(env), cwd, umask, user, ...placement });
  } catch (error) {
    if (errorCode(error) === undefined) throw error;
    if ([...argv, ...variablesOf(env)].some((text) => text.includes("\0"))) {
      throw new Failure(`Cannot run '${name}': an argument or environment variable holds a NUL character.`);
    }
    throw new Failure(`Cannot run '${name}'${cwd ? ` in ${cwd}` : ""}: ${messageOf(error)}`, { cause: error });
  }
}

function supervise(pid: number, streams: readonly Stream[], timeoutMs: number): { retcode: number; timedOut: boolean } {
  const pidfd = addon().openPidfd(pid);
  let status: ExitStatus | undefined;
  const hasExited = () => {
    status ??= addon().reap(pid);
    return status !== undefined;
  };
  try {
    const isFed = streams.some((stream) => stream instanceof Input);
    const headStartMs = isFed || pidfd === undefined ? 0 : Math.min(HEAD_START_MS, timeoutMs);
    const timedOut =
      !pumpUntil(hasExited, [], headStartMs, pidfd) && !pumpUntil(hasExited, streams, timeoutMs - headStartMs, pidfd);
    if (timedOut) {
      signalGroup(pid, "SIGTERM");
      const isGroupGone = () => hasExited() && !signalGroup(pid, 0);
      if (!pumpUntil(isGroupGone, streams, limits.commandStopMsMax)) signalGroup(pid, "SIGKILL");
      // A process stuck in the kernel survives even that, and is collected later.
      if (!pumpUntil(hasExited, streams, limits.commandStopMsMax, pidfd)) detached.add(pid);
    }
    return { retcode: status?.code ?? (status?.signal ? -status.signal : KILLED), timedOut };
  } catch (error) {
    signalGroup(pid, "SIGKILL");
    if (!status) detached.add(pid);
    throw error;
  } finally {
    if (pidfd !== undefined) closeLater(pidfd);
  }
}

/** Whether the group had a member to take the signal. */
const signalGroup = (group: number, signal: NodeJS.Signals | 0): boolean =>
  unlessRefused(() => process.kill(-group, signal)) !== undefined;

/** False if the time runs out first. `wakeFd` becomes readable when `isDone` is worth asking again. */
function pumpUntil(isDone: () => boolean, streams: readonly Stream[], timeoutMs: number, wakeFd?: number): boolean {
  const deadline = performance.now() + timeoutMs;
  while (!isDone()) {
    const leftMs = deadline - performance.now();
    if (leftMs <= 0) return false;
    const open = streams.filter((stream) => stream.isOpen);
    const fds = open.map((stream) => stream.fd);
    const events = open.map((stream) => stream.events);
    if (wakeFd !== undefined) {
      fds.push(wakeFd);
      events.push(POLL_READABLE);
    }
    const ready = addon().poll(
      fds,
      events,
      Math.min(Math.ceil(leftMs), wakeFd === undefined ? RECHECK_MS : POLL_MS_MAX),
    );
    for (const [index, found] of ready.entries()) if (found) open[index]?.pump(found);
  }
  return true;
}

/** Reads what is left. A pipe that a background child still holds goes to `cat`, so that writing to it stays safe. */
function finishReading(streams: readonly Stream[]): void {
  pumpUntil(() => streams.every((stream) => !stream.isOpen), streams, limits.commandLingerMsMax);
  for (const { fd, isOpen } of streams) if (isOpen) startDetached(["cat"], { env: {}, cwd: "/" }, fd);
}
