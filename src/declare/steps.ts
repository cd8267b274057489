// The writes that a plan can ask for, as data, and the one place that carries them out.
import { closeSync, lstatSync, lutimesSync, mkdirSync, openSync, renameSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { quoteShellWord } from "../formats/shell-words.ts";
import { type Acl, type AclScope, writeAcl } from "../host/acl.ts";
import { type Content, MODE_BITS, type Permissions, TemporaryFile, writeAtomically } from "../host/atomic-file.ts";
import { type Command, type CommandResult, runCommand } from "../host/command.ts";
import { canonicalPath, entryAt } from "../host/entry.ts";
import { Handle } from "../host/handle.ts";
import { makeSpecialFile, placeHardLink, placeSymlink, type SpecialFile } from "../host/nodes.ts";
import { makeFolder, setPermissions } from "../host/permissions.ts";
import { type Answer, query, runTool, type ToolOptions } from "../host/query.ts";
import { waitWithinLimit } from "../host/time-limit.ts";
import { copyTree, moveTree, ownTree, pinned, removeTree } from "../host/trees.ts";
import { type Newcomers, writeUserFile } from "../host/user-file.ts";
import { errorCode, Failure, messageOf } from "../value/failure.ts";
import type { Dict, Value } from "../value/value.ts";
import type { BlockingMaster, JobAnswers, JobsRequest } from "../wire/blocking-master.ts";
import type { EventWait, Sighting } from "../wire/event-wait.ts";
import type { Context } from "./context.ts";
import { callFunction } from "./function.ts";

/** No step follows a symbolic link at its `path`: a state that means to follow one resolves it when it observes. */
type FileStep = {
  readonly path: string;
  /** For work within a tree: no folder of `path` was a link when it was observed, and the step fails if one is now. */
  readonly isPinned?: boolean;
} & (
  | ({ readonly op: "write"; readonly content: Content } & Permissions)
  | ({ readonly op: "mkdir" } & Permissions)
  | ({ readonly op: "permit" } & Permissions)
  /** Writes in a folder that a user controls, making it if need be. Only links that are safe are followed. */
  | { readonly op: "write-for-user"; readonly content: string; readonly newcomers: Newcomers }
  /** Removes a file, a link, or a folder with all that is in it. */
  | { readonly op: "remove" }
  | { readonly op: "rename"; readonly to: string }
  /** Like `rename`, but between file systems too. */
  | { readonly op: "move"; readonly to: string }
  /** Copies a whole tree. The owner is for all of it, and the mode for its top. */
  | ({ readonly op: "copy"; readonly from: string } & Permissions)
  /** Gives a whole tree an owner. Its result has `returned`, which says whether that changed anything. */
  | ({ readonly op: "own" } & Omit<Permissions, "mode">)
  /** These two take the place of a file or link in one step. */
  | ({ readonly op: "symlink"; readonly target: string } & Omit<Permissions, "mode">)
  | { readonly op: "link"; readonly target: string }
  | ({ readonly op: "mknod" } & SpecialFile)
  | { readonly op: "acl"; readonly scope: AclScope; readonly acl: Acl }
  /** Creates the file if need be. Times are in seconds, and default to now. */
  | { readonly op: "touch"; readonly atime: number | undefined; readonly mtime: number | undefined }
  /** Keeps a dated copy under the cache folder. */
  | { readonly op: "backup" }
);

/** Gives a command a temporary copy of what is about to be written to `path`, and fails if the command does. */
interface CheckStep extends Permissions {
  readonly op: "check";
  readonly path: string;
  readonly content: Content;
  readonly line: string;
  readonly folder: string | undefined;
  readonly suffix: string;
}

/** Calls a function until its answer will do or the time is up. Its result has the last answer as `returned`. */
interface PollStep {
  readonly op: "poll";
  readonly name: string;
  readonly keywords: Dict;
  readonly until: (returned: Value) => boolean;
  readonly timeoutMs: number;
  readonly intervalMs: number;
}

export type Step =
  | FileStep
  | CheckStep
  | PollStep
  /** Starts jobs from the master, and waits for them. Its result has `jobs`. */
  | ({ readonly op: "jobs"; readonly operator: BlockingMaster } & JobsRequest)
  /** Waits for events on the master's bus. Its result has `sightings`. */
  | { readonly op: "events"; readonly operator: BlockingMaster; readonly wait: EventWait }
  | { readonly op: "pause"; readonly ms: number }
  /** Its result has `ran`. A status other than zero is for the state to judge. */
  | { readonly op: "run"; readonly command: Command }
  /** Has one of the system's tools make a change, and fails if the tool does. Its result has `answer`. */
  | ({ readonly op: "tool"; readonly argv: readonly string[] } & ToolOptions)
  /** Asks a tool what only the earlier steps let it answer. Status 1 means no, and fails with `otherwise`. */
  | ({ readonly op: "require"; readonly argv: readonly string[]; readonly otherwise: string } & ToolOptions)
  /** Like `call`, but if the function fails, its result has `failure`, for the state to report with what did change. */
  | { readonly op: "attempt"; readonly name: string; readonly keywords: Dict }
  /** Calls an execution function. Its result has `returned`. */
  | { readonly op: "call"; readonly name: string; readonly positional?: readonly Value[]; readonly keywords: Dict };

export interface StepResult {
  readonly ran?: CommandResult;
  readonly answer?: Answer;
  readonly failure?: Failure;
  readonly returned?: Value;
  readonly jobs?: readonly JobAnswers[];
  readonly sightings?: readonly Sighting[];
}

/** Applies steps in order. The first that fails throws, and the rest are not tried. */
export const applySteps = (steps: readonly Step[], context: Context): StepResult[] =>
  steps.map((step) => applyStep(step, context));

/** Runs a command, and shows its output to anyone who follows the job. */
export const runInJob = (command: Command, { job, runas }: Context): CommandResult =>
  runCommand({ ...command, runas: command.runas ?? runas }, job.isFollowed ? (text) => job.output(text) : undefined);

export const defaultShell = ({ grains }: Context): string => String(grains.get("shell") ?? "/bin/sh");

/** How a message names each step whose `op` is not a verb for it. */
const ACTIONS = new Map<Step["op"], string>([
  ["acl", "set the ACL of"],
  ["copy", "copy to"],
  ["mkdir", "create"],
  ["mknod", "create"],
  ["own", "set the owner of"],
  ["permit", "set the owner or mode of"],
  ["symlink", "link"],
]);

function applyStep(step: Step, context: Context): StepResult {
  if (step.op === "run") return { ran: runInJob(step.command, context) };
  if (step.op === "tool") return { answer: runTool(step.argv, step) };
  if (step.op === "require") return { answer: demand(step) };
  if (step.op === "attempt") return attempt({ ...step, op: "call" }, context);
  if (step.op === "call") return { returned: callFunction(context, step.name, step.positional, step.keywords) };
  if (step.op === "poll") return { returned: poll(step, context) };
  if (step.op === "jobs") return { jobs: step.operator.runJobsKeeping(step.keeping, step.requests) };
  if (step.op === "events") return { sightings: step.operator.awaitEvents(step.wait) };
  if (step.op === "pause") return pause(step.ms);
  try {
    if (step.op === "check") check(step, context);
    else if (step.isPinned) return pinned(step.path, (path) => applyFileStep({ ...step, path }, context));
    else return applyFileStep(step, context);
    return {};
  } catch (error) {
    if (errorCode(error) === undefined) throw error;
    throw new Failure(`Cannot ${ACTIONS.get(step.op) ?? step.op} ${step.path}: ${messageOf(error)}`, { cause: error });
  }
}

export function poll({ name, keywords, until, timeoutMs, intervalMs }: PollStep, context: Context): Value {
  const deadline = performance.now() + timeoutMs;
  for (;;) {
    const returned = callFunction(context, name, [], keywords);
    const leftMs = deadline - performance.now();
    if (until(returned) || leftMs <= 0) return returned;
    pause(Math.min(intervalMs, leftMs));
  }
}

function pause(ms: number): StepResult {
  waitWithinLimit(ms, Bun.sleepSync);
  return {};
}

function demand(step: Extract<Step, { op: "require" }>): Answer {
  const answer = query(step.argv, step);
  if (answer.retcode === 0) return answer;
  throw new Failure(answer.retcode === 1 ? step.otherwise : `${step.argv[0]} failed: ${answer.stderr}`);
}

function attempt(step: Step, context: Context): StepResult {
  try {
    return applyStep(step, context);
  } catch (error) {
    if (error instanceof Failure) return { failure: error };
    throw error;
  }
}

function applyFileStep(step: FileStep, context: Context): StepResult {
  switch (step.op) {
    case "write":
      writeAtomically(step.path, step.content, step);
      break;
    case "write-for-user":
      writeUserFile(step.path, step.content, step.newcomers);
      break;
    case "mkdir":
      makeFolder(step.path, step);
      break;
    case "permit":
      setPermissions(step.path, step);
      break;
    case "remove":
      remove(step.path);
      break;
    case "rename":
      renameSync(step.path, step.to);
      break;
    case "move":
      moveTree(step.path, step.to);
      break;
    case "copy":
      copyTree(step.from, step.path, step);
      break;
    case "own":
      return { returned: ownTree(step.path, step) };
    case "symlink":
      placeSymlink(step.path, step.target, step);
      break;
    case "link":
      placeHardLink(step.path, step.target);
      break;
    case "mknod":
      makeSpecialFile(step.path, step);
      break;
    case "acl": {
      using held = Handle.itself(step.path);
      writeAcl(held.path, step.scope, step.acl);
      break;
    }
    case "touch":
      touch(step.path, step.atime, step.mtime);
      break;
    case "backup":
      backUp(step.path, join(context.config.cachedir, "file_backup"));
      break;
  }
  return {};
}

function remove(path: string): void {
  const kind = entryAt(path)?.kind;
  if (kind === "directory" && canonicalPath(path) === "/") throw new Failure("The root directory is never removed.");
  if (kind) removeTree(path);
}

function touch(path: string, atime: number | undefined, mtime: number | undefined): void {
  if (!lstatSync(path, { throwIfNoEntry: false })) closeSync(openSync(path, "wx"));
  const now = Date.now() / 1000;
  lutimesSync(path, atime ?? now, mtime ?? now);
}

/** The copy's name ends as Salt's do, such as `_Fri_Dec_25_08:15:42_123000_2026`. */
function backUp(path: string, folder: string): void {
  const now = new Date();
  const [weekday, month, day, year, time] = now.toString().split(" ");
  const microseconds = String(now.getMilliseconds() * 1000).padStart(6, "0");
  const copy = join(folder, [path, weekday, month, day, time, microseconds, year].join("_"));
  // The original may be guarded by its folder alone.
  mkdirSync(dirname(copy), { recursive: true, mode: 0o700 });
  const { mode, uid, gid } = statSync(path);
  writeAtomically(copy, { copyOf: path }, { mode: mode & MODE_BITS, uid, gid });
}

function check(step: CheckStep, context: Context): void {
  using copy = new TemporaryFile(step.folder ?? tmpdir(), step.suffix, step.content, step);
  const line = `${step.line.trimEnd()} ${quoteShellWord(copy.path)}`;
  const { retcode, stdout } = runInJob(
    { line, shell: defaultShell(context), mergeStderr: true, isQuiet: true },
    context,
  );
  if (retcode === 0) return;
  throw new Failure(`check_cmd exited with ${retcode}, so ${step.path} was not written.\n${stdout}`.trimEnd());
}
