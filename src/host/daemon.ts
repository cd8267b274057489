// What the two daemons have in common as processes: one to a folder, a watchdog, and a report on their health.
import { closeSync, constants, openSync } from "node:fs";
import { VERSION } from "../config/version.ts";
import { Failure } from "../value/failure.ts";
import { Float, type Value } from "../value/value.ts";
import type { DaemonLog } from "./daemon-log.ts";
import { addon } from "./native/load.ts";
import type { Watchdog } from "./watchdog.ts";

export interface Daemon {
  /** One line on how it is, for the service manager. */
  summary(): string;
  /** Finishes what must be finished, within a few seconds. */
  stop(): Promise<void>;
}

/** The kernel's lock, which ends with the process however that ends. Undefined if another process has it. */
export function tryLockFile(path: string): Disposable | undefined {
  const fd = openSync(path, constants.O_RDWR | constants.O_CREAT | constants.O_NOFOLLOW, 0o600);
  if (addon().tryLock(fd)) return { [Symbol.dispose]: () => closeSync(fd) };
  closeSync(fd);
  return undefined;
}

const LOCK_RETRY_MS = 20;

export async function lockFile(path: string, patienceMs: number): Promise<Disposable | undefined> {
  for (const deadline = performance.now() + patienceMs; ; await Bun.sleep(LOCK_RETRY_MS)) {
    const lock = tryLockFile(path);
    if (lock || performance.now() >= deadline) return lock;
  }
}

/** A daemon that was just killed holds its locks until the kernel has taken it down. */
const PREDECESSOR_MS = 500;

export async function claimFolders(role: "master" | "minion", folders: readonly string[]): Promise<void> {
  for (const folder of new Set(folders)) {
    if (await lockFile(`${folder}/${role}.lock`, PREDECESSOR_MS)) continue;
    throw new Failure(`Another ${role} is already running on ${folder}. Stop it, or give this one its own --root-dir.`);
  }
}

const tenths = (value: number) => new Float(Math.round(value * 10) / 10);

export const processHealth = (watchdog: Watchdog, log: DaemonLog): Record<string, Value> => ({
  version: VERSION,
  pid: process.pid,
  uptime_seconds: Math.round(process.uptime()),
  resident_bytes: process.memoryUsage.rss(),
  event_loop_delay_ms: tenths(watchdog.loopDelayMs.last),
  event_loop_delay_worst_ms: tenths(watchdog.loopDelayMs.worst),
  log_lines_dropped: log.droppedLines,
  recent_faults: [...log.faults],
});
