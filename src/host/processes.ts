// Other processes, as /proc shows them.
import { closeSync, readdirSync, readFileSync } from "node:fs";
import { constants } from "node:os";
import { errorCode } from "../value/failure.ts";
import type { ExitStatus } from "./native/addon.d.ts";
import { addon } from "./native/load.ts";

function readProc(pid: number | string, file: string): string | undefined {
  try {
    return readFileSync(`/proc/${pid}/${file}`, "utf8");
  } catch {
    return undefined;
  }
}

/** The program's name alone, since its arguments may hold secrets. */
export const commandOf = (pid: number): string | undefined => readProc(pid, "comm")?.trim();

/** Signals every process of a session, whatever its process group. A daemon that left the session is spared. */
export function signalSession(sessionId: number, signal: NodeJS.Signals | number): void {
  const members = readdirSync("/proc").filter((name) => {
    const stat = /^\d+$/.test(name) ? readProc(name, "stat") : undefined;
    // After the name, which may hold anything, come the state, the parent, the group and the session.
    return Number(stat?.slice(stat.lastIndexOf(")") + 2).split(" ")[3]) === sessionId;
  });
  // The leader's group goes first and as a whole, so that it cannot start anything that the list lacks.
  for (const target of [-sessionId, ...members.map(Number)]) {
    try {
      process.kill(target, signal);
    } catch (error) {
      if (errorCode(error) !== "ESRCH" && errorCode(error) !== "EPERM") throw error;
    }
  }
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
