// What the daemons cost a host while they have nothing to do.
import { deepStrictEqual, strictEqual } from "node:assert";
import { readdirSync } from "node:fs";
import { systemText } from "../../src/host/system-file.ts";
import { Fleet } from "../support/fleet.ts";
import type { Report } from "./report.ts";
import { echoStates, megabytes, numberIn, numbers } from "./support.ts";

const STATES = 1023;
const SETTLE_MS = 5000;
const IDLE_MS = 10_000;

export const title = "idle daemons, when new and after 100 pings, 20 commands and three runs of 1,023 states";

export async function run(report: Report) {
  await using fleet = await Fleet.start({ files: { "salt/echoes.sls": echoStates(STATES) } });
  await observeIdle(fleet, "new", report);
  for (const _ of numbers(100)) deepStrictEqual(await fleet.results("web1", "test.ping"), { web1: true });
  for (const n of numbers(20)) deepStrictEqual(await fleet.results("web1", "cmd.run", `echo ${n}`), { web1: `${n}` });
  for (const _ of numbers(3)) {
    const { web1 } = await fleet.results("web1", "state.apply", "echoes");
    strictEqual(Object.values(web1).filter(({ result }) => result).length, STATES);
  }
  await observeIdle(fleet, "after the jobs", report);
}

async function observeIdle(fleet: Fleet, when: string, report: Report) {
  const minion = fleet.minion("web1").process.pid;
  const daemons = Object.entries({ minion, master: fleet.master.process.pid });
  await Bun.sleep(SETTLE_MS);
  const before = daemons.map(([, pid]) => wakeUps(pid));
  await Bun.sleep(IDLE_MS);
  for (const [index, [name, pid]] of daemons.entries()) {
    const perSecond = ((wakeUps(pid) - before[index]) * 1000) / IDLE_MS;
    report.row(`${name}, ${when}`, `${describe(pid)}, ${perSecond.toFixed(1)} wake-ups a second`);
    for (const child of childrenOf(pid)) report.row("  its child process", describe(child));
  }
  report.aim(`minion, ${when}`, megabytes(minion, "Rss"), "MB resident", { atMost: 40 });
}

function describe(pid: number) {
  // Private pages are those that it has written. The rest are the executable's, which the kernel can drop.
  const fields = { resident: "Rss", proportional: "Pss", private: "Anonymous" };
  const sizes = Object.entries(fields).map(([name, field]) => `${megabytes(pid, field).toFixed(1)} MB ${name}`);
  return `${sizes.join(", ")}, ${threadsOf(pid).length} threads`;
}

const threadsOf = (pid: number) => readdirSync(`/proc/${pid}/task`).map((thread) => `/proc/${pid}/task/${thread}`);

const wakeUps = (pid: number) =>
  threadsOf(pid).reduce((sum, thread) => sum + numberIn(`${thread}/status`, "voluntary_ctxt_switches"), 0);

const childrenOf = (pid: number) =>
  readdirSync("/proc")
    .map(Number)
    .filter((other) => other && systemText(`/proc/${other}/status`)?.includes(`\nPPid:\t${pid}\n`));
