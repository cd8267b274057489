// Other processes, as /proc shows them.
import { closeSync, readFileSync } from "node:fs";
import { readdir, readFile } from "node:fs/promises";
import { constants } from "node:os";
import { errorCode } from "../value/failure.ts";
import type { ExitStatus } from "./native/addon.d.ts";
import { addon } from "./native/load.ts";

const PROCESSES_AT_ONCE = 32;

/** The program's name alone, since its arguments may hold secrets. */
export function commandOf(pid: number): string | undefined {
  try {
    return readFileSync(`/proc/${pid}/comm`, "utf8").trim();
  } catch {
    return undefined;
  }
}

/** Signals every process of a session, whatever its process group. A daemon that left the session is spared. */
export function signalSession(sessionId: number, signal: NodeJS.Signals | number): void {
  const send = (target: number) => {
    try {
      process.kill(target, signal);
    } catch (error) {
      if (errorCode(error) !== "ESRCH" && errorCode(error) !== "EPERM") throw error;
    }
  };
  send(-sessionId);
  void otherGroupsOf(sessionId).then((groups) => {
    for (const group of groups) send(-group);
  });
}

async function otherGroupsOf(sessionId: number): Promise<Set<number>> {
  const groups = new Set<number>();
  for await (const { group, session } of allProcesses())
    if (session === sessionId && group && group !== sessionId) groups.add(group);
  return groups;
}

/** Off the event loop, since a busy host has tens of thousands of processes. */
async function* allProcesses() {
  const pids = (await readdir("/proc").catch(() => [])).filter((name) => /^\d+$/.test(name));
  while (pids.length > 0) {
    const read = (pid: string) => readFile(`/proc/${pid}/stat`, "utf8").catch(() => "");
    for (const stat of await Promise.all(pids.splice(0, PROCESSES_AT_ONCE).map(read))) {
      // After the name, which may hold anything, come the state, the parent, the group and the session.
      const [, parent, group, session] = stat
        .slice(stat.lastIndexOf(")") + 2)
        .split(" ")
        .map(Number);
      yield { pid: Number.parseInt(stat, 10), parent, group, session };
    }
  }
}

/** Reaps the children that this process had as an earlier program. It must not have started any of its own yet. */
export async function inheritChildren(): Promise<Map<number, Promise<ExitStatus>>> {
  const exits = new Map<number, Promise<ExitStatus>>();
  for await (const { pid, parent } of allProcesses()) if (parent === process.pid) exits.set(pid, childExit(pid));
  return exits;
}

export const signalName = (signal: number): string =>
  Object.entries(constants.signals).find(([, number]) => number === signal)?.[0] ?? `signal ${signal}`;

export const exitText = ({ code, signal }: ExitStatus): string =>
  signal === undefined ? `exited with status ${code}` : `was killed by ${signalName(signal)}`;

/** A process is polled only when there is no pidfd to be had. */
const EXIT_POLL_MS = 25;

function tryPidfd(pid: number): number | undefined {
  try {
    return addon().openPidfd(pid);
  } catch {
    return undefined;
  }
}

const readable = (fd: number): Promise<void> =>
  new Promise((resolve) => {
    const watch = addon().watchReadable(fd, () => {
      watch.stop();
      resolve();
    });
  });

/** Resolves when the process ends. Undefined if it is in a namespace from which we cannot see it. */
export function processExit(pid: number): Promise<void> | undefined {
  if (pid <= 0) return undefined;
  const pidfd = tryPidfd(pid);
  if (pidfd !== undefined) return readable(pidfd).finally(() => closeSync(pidfd));
  return strangerExit(undefined, async () => commandOf(pid) !== undefined).then(() => undefined);
}

/** Reaps a child when it ends, without blocking. */
export async function childExit(pid: number): Promise<ExitStatus> {
  const pidfd = tryPidfd(pid);
  if (pidfd !== undefined) await readable(pidfd).finally(() => closeSync(pidfd));
  for (; ; await Bun.sleep(EXIT_POLL_MS)) {
    const status = addon().reap(pid);
    if (status) return status;
  }
}

/**
 * Waits for a process that is not our child, and gives its status where the kernel keeps that.
 * `isAlive` must know the process by something other than its id, which may have gone to another.
 */
export async function strangerExit(
  pid: number | undefined,
  isAlive: () => Promise<boolean>,
): Promise<ExitStatus | undefined> {
  const pidfd = pid === undefined ? undefined : tryPidfd(pid);
  try {
    const isWatched = pidfd !== undefined && (await isAlive());
    if (isWatched) await readable(pidfd);
    while (await isAlive()) await Bun.sleep(4 * EXIT_POLL_MS);
    if (!isWatched) return undefined;
    // The status is there only once the process's new parent has collected it.
    if (!addon().pidfdExitStatus(pidfd)) await Bun.sleep(4 * EXIT_POLL_MS);
    return addon().pidfdExitStatus(pidfd);
  } finally {
    if (pidfd !== undefined) closeSync(pidfd);
  }
}
