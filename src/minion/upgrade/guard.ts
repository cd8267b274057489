// The old version, in the minion's own process, while it decides on the new one.
//
// It runs the new program as a child, on probation, and then becomes the minion again as one version or the other. So a
// service manager sees one process that never ends, and none is needed. The installed file is replaced last: whatever
// is killed before that, the next start is the old version's.
import { dlopen } from "bun:ffi";
import { write } from "node:fs";
import { constants } from "node:os";
import { limits } from "../../config/limits.ts";
import { type Arrival, become, environmentWith } from "../../host/hand-over.ts";
import { Logger } from "../../host/log.ts";
import { Notifier } from "../../host/notify.ts";
import { isSameFile, ProgramSwap } from "../../host/program-swap.ts";
import { decodeDict } from "../../value/codec.ts";
import { Failure, messageOf } from "../../value/failure.ts";
import { asDict } from "../../value/value.ts";
import { BlockingClient, connectBlocking } from "../../wire/blocking-client.ts";
import { endingOf, Tail } from "./ending.ts";

export interface GuardPlan {
  readonly arrival: Arrival;
  /** The minion's own command line. */
  readonly argv: readonly string[];
  readonly candidate: string;
  readonly program: string;
  readonly dataDir: string;
  readonly sockDir: string;
  readonly keepsPrevious: boolean;
  readonly needsLink: boolean;
  readonly timeoutMs: number;
  readonly settleMs: number;
  readonly guardPid?: number;
}

const POLL_MS = 50;
const ANSWER_MS = 1000;
const LAST_WORDS_MS = 200;
const PR_SET_PDEATHSIG = 1;

/** By its path where that will do, since the process takes its name from the path. */
export const ownCode = (program: string): string =>
  isSameFile(program, "/proc/self/exe") ? program : "/proc/self/exe";

/** Returns only when it is told to stop. */
export async function guard(plan: GuardPlan): Promise<void> {
  let isStopped = false;
  for (const signal of ["SIGTERM", "SIGINT"] as const) process.on(signal, () => (isStopped = true));
  // The next minion reads its configuration anyway.
  process.on("SIGHUP", () => {});
  const notifier = new Notifier(new Logger("quiet"));
  notifier.ready(() => "Waiting for the new version to connect.");
  const swap = new ProgramSwap(plan.program, plan.dataDir);
  const start = (path: string, trouble?: string) =>
    become({ path, argv: plan.argv, note: { ...plan.arrival, trouble } satisfies Arrival });

  let trouble = await probation(plan, () => isStopped).catch((error) => `could not start: ${messageOf(error)}.`);
  if (isStopped) return void swap.discard();
  notifier.passOn();
  let isSwapped = false;
  try {
    if (trouble === undefined && plan.candidate !== plan.program) {
      swap.commit(plan.keepsPrevious);
      isSwapped = true;
    }
  } catch (error) {
    trouble = `connected, but could not be put at ${plan.program}: ${messageOf(error)}.`;
  }
  regardless(() => swap.discard());
  try {
    if (trouble === undefined) start(plan.program);
  } catch (error) {
    trouble = `connected, but could not start again: ${messageOf(error)}.`;
    if (isSwapped && plan.keepsPrevious) regardless(() => swap.restore());
  }
  start(ownCode(plan.program), `The new program ${trouble}`);
}

/** No trouble with a file may keep the minion from starting. */
function regardless(work: () => unknown): void {
  try {
    work();
  } catch {}
}

/** Resolves, once the child has ended, to what was wrong with it. */
async function probation(plan: GuardPlan, isStopped: () => boolean): Promise<string | undefined> {
  const env = environmentWith({ ...plan, guardPid: process.pid });
  const child = Bun.spawn(["/proc/self/exe", "upgrade-guard", "launch"], {
    argv0: "saltbox",
    env,
    stdio: ["ignore", "inherit", "pipe"],
  });
  const stderr = new Tail(child.stderr, (piece) => new Promise((resolve) => write(2, piece, resolve)));
  const lastWords = () => Promise.race([stderr.ended, Bun.sleep(LAST_WORDS_MS)]);
  const client = new BlockingClient("minion", () => connectBlocking("minion", plan.sockDir));
  let deadline = performance.now() + plan.timeoutMs;
  let settledAt: number | undefined;
  let obstacle: string | undefined;
  try {
    for (; !isStopped(); await Bun.sleep(POLL_MS)) {
      if (child.exitCode !== null || child.signalCode !== null) {
        await lastWords();
        return `${endingOf(child)} ${settledAt === undefined ? "before" : "just after"} it connected.${stderr.quoted}`;
      }
      obstacle = obstacleOf(client, child.pid, plan.needsLink);
      if (obstacle === undefined && settledAt === undefined) {
        settledAt = performance.now() + plan.settleMs;
        deadline += plan.settleMs;
      }
      if (obstacle === undefined && performance.now() >= Number(settledAt)) return undefined;
      if (obstacle !== undefined && performance.now() > deadline) break;
    }
    const failed = settledAt === undefined ? "did not connect" : "lost its link, and did not connect again";
    return `${failed} within ${plan.timeoutMs / 1000} s. ${obstacle}`;
  } finally {
    child.kill("SIGTERM");
    const timer = setTimeout(() => child.kill("SIGKILL"), limits.upgradeStopMsMax);
    await child.exited;
    clearTimeout(timer);
    await lastWords();
  }
}

function obstacleOf(client: BlockingClient, pid: number, needsLink: boolean): string | undefined {
  try {
    const status = decodeDict(client.ask("status", undefined, undefined, ANSWER_MS).body);
    if (status.get("pid") !== pid) return "Another minion has taken its socket.";
    const link = asDict(status.get("link"));
    return !needsLink || link.get("connected") === true ? undefined : String(link.get("trouble"));
  } catch {
    return "It does not answer on its socket.";
  }
}

/** In the guard's child. A minion on probation must not outlive its guard, or it would keep the old one from starting. */
export function launch({ candidate, argv, arrival, guardPid }: GuardPlan): void {
  const { prctl } = dlopen("libc.so.6", { prctl: { args: ["i32", "u64"], returns: "i32" } }).symbols;
  if (prctl(PR_SET_PDEATHSIG, constants.signals.SIGKILL) < 0 || process.ppid !== guardPid)
    throw new Failure("The new program cannot be tied to its guard.");
  become({ path: candidate, argv, note: { ...arrival, isOnProbation: true } satisfies Arrival });
}
