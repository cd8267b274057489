// Lets synchronous code wait for work that Bun only does asynchronously. The work runs in a child of this program.
import { deserialize, serialize } from "node:v8";
import { limits } from "../config/limits.ts";
import { explain, Failure } from "../value/failure.ts";
import { runProgram } from "./run.ts";
import { selfCommand } from "./self.ts";
import { waitWithinLimit } from "./time-limit.ts";

const dns = (): typeof import("./dns-queries.ts") => require("./dns-queries.ts");

const tasks = {
  http: () => (require("./http-exchange.ts") as typeof import("./http-exchange.ts")).exchange,
  resolve: () => dns().resolveName,
  "name-servers": () => dns().nameServers,
  "mail-servers": () => dns().mailServers,
  connect: () => dns().firstListening,
  jobs: () => (require("../wire/blocking-master.ts") as typeof import("../wire/blocking-master.ts")).runJobsTask,
  events: () => (require("../wire/event-wait.ts") as typeof import("../wire/event-wait.ts")).awaitEventsTask,
  pam: () => (require("./pam.ts") as typeof import("./pam.ts")).askPam,
  "password-hash": () =>
    (require("../formats/password-hashes.ts") as typeof import("../formats/password-hashes.ts")).fitsHash,
  regex: () => (require("../formats/regex/trial.ts") as typeof import("../formats/regex/trial.ts")).runTrial,
};

export type TaskName = keyof typeof tasks;
type Task<Name extends TaskName> = ReturnType<(typeof tasks)[Name]>;
export type TaskRequest<Name extends TaskName> = Parameters<Task<Name>>[0];
export type TaskResult<Name extends TaskName> =
  Task<Name> extends (request: never) => Promise<infer Result> ? Result : never;
type Answer<Result> = { readonly result: Result } | { readonly failure: string };

/** `timeoutMs` is the task's own deadline. A child that overruns it is ended. */
export function runBlocking<Name extends TaskName>(
  name: Name,
  request: TaskRequest<Name>,
  timeoutMs: number,
): TaskResult<Name> {
  const { path, argv } = selfCommand("blocking-task");
  const { retcode, stdout, timedOut } = waitWithinLimit(timeoutMs + limits.blockingGraceMs, (allowedMs) =>
    runProgram([path, ...argv.slice(1)], {
      // Bun reads proxies and TLS switches from the environment. Only our own settings may decide those.
      env: {},
      stdin: serialize({ name, request }),
      timeoutMs: allowedMs,
      outputBytesMax: limits.blockingAnswerBytesMax,
    }),
  );
  if (timedOut) throw new Failure(`The ${name} request did not end within ${timeoutMs / 1000} s.`);
  if (retcode !== 0) throw new Failure(`The process for the ${name} request ended with status ${retcode}.`);
  if (stdout.length >= limits.blockingAnswerBytesMax)
    throw new Failure(`The answer to the ${name} request exceeds ${limits.blockingAnswerBytesMax} bytes.`);
  return resultIn<TaskResult<Name>>(stdout);
}

/** For a daemon, whose event loop must not do the work. The signal ends the child, and its reason is thrown. */
export async function runAside<Name extends TaskName>(
  name: Name,
  request: TaskRequest<Name>,
  signal: AbortSignal,
): Promise<TaskResult<Name>> {
  signal.throwIfAborted();
  const { path, argv } = selfCommand("blocking-task");
  const child = Bun.spawn([path, ...argv.slice(1)], {
    argv0: argv[0],
    env: {},
    stdin: serialize({ name, request }),
    stderr: "ignore",
  });
  // A program that it started could keep the pipe open.
  const ended = Promise.withResolvers<never>();
  const end = () => {
    ended.reject(signal.reason);
    child.kill("SIGKILL");
  };
  signal.addEventListener("abort", end);
  const [stdout, status] = await Promise.race([
    Promise.all([new Response(child.stdout).bytes(), child.exited]),
    ended.promise,
  ]).finally(() => signal.removeEventListener("abort", end));
  if (status !== 0) throw new Failure(`The process for the ${name} request ended with status ${status}.`);
  return resultIn<TaskResult<Name>>(stdout);
}

function resultIn<Result>(stdout: Uint8Array): Result {
  const answer: Answer<Result> = deserialize(stdout);
  if ("failure" in answer) throw new Failure(answer.failure);
  return answer.result;
}

/** The child's side: one request on stdin, and one answer on stdout. */
export async function serveBlockingTask(): Promise<void> {
  const { name, request }: { name: TaskName; request: never } = deserialize(await Bun.stdin.bytes());
  const answer: Answer<unknown> = await tasks[name]()(request).then(
    (result) => ({ result }),
    (error) => ({ failure: explain(error) }),
  );
  await Bun.write(Bun.stdout, serialize(answer));
}
