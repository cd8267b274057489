// Commands whose runs a test can count and hold up, and ways to look at a job while it runs.
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { type Daemon, type Fleet, type Running, until } from "./fleet.ts";

/** Adds a line to the host's counter. */
export const COUNT = 'echo run >> "$HOST_DIR/count"';
/** Lasts until `release`. */
export const WAIT = 'until [ -e "$HOST_DIR/go" ]; do sleep 0.1; done';
export const HELD = `${COUNT}; ${WAIT}; echo done`;
/** Fails on the hosts given to `makeFail`. */
export const MAY_FAIL = `${COUNT}; test ! -e "$HOST_DIR/fail"`;

export const linesOf = (path: string) => (existsSync(path) ? readFileSync(path, "utf8").split("\n").slice(0, -1) : []);

export const runsOn = (minion: Daemon) => linesOf(`${minion.root}/count`).length;

/** For each minion, in the order in which they were added. */
export const runs = (fleet: Fleet) => [...fleet.minions.values()].map(runsOn);

export const started = (minion: Daemon, count = 1) =>
  until(`${minion.name} to start run ${count}`, () => runsOn(minion) >= count);

export function release(...minions: Daemon[]) {
  for (const { root } of minions) writeFileSync(`${root}/go`, "");
}

export function makeFail(...minions: Daemon[]) {
  for (const { root } of minions) writeFileSync(`${root}/fail`, "");
}

/** Each host's status. */
export async function statuses(fleet: Fleet, jid: string) {
  return Object.fromEntries(
    Object.entries(await fleet.runner("jobs.status", jid)).map(([id, host]) => [id, host.status]),
  );
}

/** Starts `saltbox run`, and gives it with its jid. */
export async function attended(fleet: Fleet, ...words: string[]): Promise<{ command: Running; jid: string }> {
  const command = fleet.startRun("--show-jid", ...words);
  return { command, jid: (await command.says(/jid: (\d{20})/))[1] };
}

/** Waits until the job has left its return in the minion's spool. */
export const spooled = (minion: Daemon, jid: string) =>
  until(`the return of ${jid}`, () => existsSync(`${minion.dataDir}/jobs/${jid}.return`));

/** Stops a minion, and waits until the master knows. */
export async function takeDown(fleet: Fleet, id: string, signal = "SIGTERM") {
  await fleet.minion(id).stop(signal);
  await absent(fleet, id);
}

export const absent = (fleet: Fleet, id: string) =>
  until(`${id} to be absent`, async () => !(await fleet.runner("manage.present")).includes(id));

export const present = (fleet: Fleet, id: string) =>
  until(`${id} to be present`, async () => (await fleet.runner("manage.present")).includes(id));

/** A zombie has ended. */
export function isAlive(pid: number | string) {
  try {
    return !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, "utf8"));
  } catch {
    return false;
  }
}

export const ended = (pid: number | string) => until(`process ${pid} to end`, () => !isAlive(pid));

/** Waits until the wall clock has passed a job's expiry. `jid` is the UTC time at which the job was made. */
export function outlived(jid: string, lifeMs: number) {
  const madeAt = Date.parse(jid.replace(/(....)(..)(..)(..)(..)(..)(...).../, "$1-$2-$3T$4:$5:$6.$7Z"));
  return until(`job ${jid} to expire`, () => Date.now() > madeAt + lifeMs + 10);
}
