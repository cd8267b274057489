// One state run at a time on a host. The kernel holds the locks, so a run that dies leaves nothing to clear away.
import { closeSync, mkdirSync, openSync, readFileSync, renameSync, rmSync, writeSync } from "node:fs";
import { join } from "node:path";
import { limits } from "../config/limits.ts";
import { addon } from "../host/native/load.ts";
import { systemFolder, unlessRefused } from "../host/system-file.ts";
import { errorCode, Failure } from "../value/failure.ts";

export interface Entrant {
  readonly fun: string;
  readonly jid: string;
  /** How many runs may be ahead for this one to wait behind them; 0 never waits. */
  readonly aheadMax: number;
  /** Run beside any other run. */
  readonly isConcurrent: boolean;
}

/** Says which runs are in the way. */
export class Busy extends Failure {
  constructor(readonly runs: readonly string[]) {
    super(runs.join("\n"));
  }
}

/** A run that a state starts belongs to the run that is already in progress. */
let isInRun = false;

export function withinRun<T>(action: () => T): T {
  const wasInRun = isInRun;
  isInRun = true;
  try {
    return action();
  } finally {
    isInRun = wasInRun;
  }
}

/** A ticket arrives here by a rename before its run changes anything, and is removed or closed when that run ends. */
export const queueFolder = (dataDir: string): string => join(dataDir, "state-runs");

/**
 * One lock keeps runs apart. Besides, each run, started or waiting, holds a lock on a ticket of its own, whose name
 * is its place in the queue and whose text says what it is.
 */
export function inTurn<T>(dataDir: string, entrant: Entrant, action: () => T, waitMsMax = limits.stateQueueMsMax): T {
  if (isInRun) return action();
  using held = new DisposableStack();
  const folder = queueFolder(dataDir);
  const lock = held.adopt(openLock(dataDir), closeSync);
  const ticket = takeTicket(folder, entrant, held);
  const deadline = performance.now() + waitMsMax;
  while (!entrant.isConcurrent) {
    const others = liveTickets(folder).filter(({ name }) => name !== ticket);
    const ahead = others.filter(({ name }) => name < ticket).length;
    const mayWait = ahead < entrant.aheadMax;
    if ((!mayWait || ahead === 0) && addon().tryLock(lock)) break;
    const runs = others.length > 0 ? others.map(({ text }) => text) : ["Another state run is in progress."];
    if (!mayWait) throw new Busy([...runs, "To wait for a turn, add queue=True."]);
    if (performance.now() > deadline) throw new Busy([...runs, `Gave up after ${waitMsMax / 1000} s in the queue.`]);
    Bun.sleepSync(limits.stateQueueCheckMs);
  }
  return withinRun(action);
}

/** One sentence for each run that has started or is waiting, oldest first. */
export const runsInProgress = (dataDir: string): string[] => liveTickets(queueFolder(dataDir)).map(({ text }) => text);

function openLock(dataDir: string): number {
  try {
    mkdirSync(queueFolder(dataDir), { recursive: true, mode: 0o700 });
    return openSync(join(dataDir, "state.lock"), "a", 0o600);
  } catch (error) {
    const cause = `Cannot take the state lock in ${dataDir} (${errorCode(error)}).`;
    throw new Failure(`${cause} Run as the user who owns that folder, or name your own with --root-dir.`);
  }
}

/** The ticket gets its name only once it is locked, so nobody takes it for a dead run's. */
function takeTicket(folder: string, { fun, jid }: Entrant, held: DisposableStack): string {
  const name = `${String(Math.floor(addon().bootClockMs() * 1000)).padStart(20, "0")}-${process.pid}`;
  const draft = join(folder, `.${name}`);
  const fd = held.adopt(openSync(draft, "w", 0o600), closeSync);
  held.defer(() => {
    for (const path of [draft, join(folder, name)]) rmSync(path, { force: true });
  });
  addon().tryLock(fd);
  writeSync(fd, `${fun} is running as PID ${process.pid} with jid ${jid}, since ${new Date().toISOString()}.`);
  renameSync(draft, join(folder, name));
  return name;
}

export function liveTickets(folder: string): { name: string; text: string }[] {
  const names = systemFolder(folder).filter((name) => !name.startsWith("."));
  return names.sort().flatMap((name) => {
    const path = join(folder, name);
    const fd = unlessRefused(() => openSync(path, "r"));
    if (fd === undefined) return [];
    try {
      if (!addon().tryLock(fd)) return { name, text: readFileSync(fd, "utf8") };
      rmSync(path, { force: true });
      return [];
    } finally {
      closeSync(fd);
    }
  });
}
