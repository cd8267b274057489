// What it costs a minion to have schedules, while none is due.
import { strictEqual } from "node:assert";
import { readdirSync, readFileSync } from "node:fs";
import { Fleet } from "../support/fleet.ts";
import type { Report } from "./report.ts";
import { numbers } from "./support.ts";

const SCHEDULES = 100;
const SETTLE_MS = 40_000;
const IDLE_MS = 60_000;

export const title = `a connected minion with ${SCHEDULES} schedules that are not due, beside one with none`;

/** Intervals, cron lines and times of day, none of them within the next hour. */
function trigger(index: number) {
  const hour = (new Date().getUTCHours() + 2 + (index % 20)) % 24;
  const triggers = [{ hours: 2 + index }, { cron: `${index % 60} ${hour} * * *` }, { when: `${hour}:30` }];
  return { ...triggers[index % 3], ...(index % 3 > 0 && { timezone: "UTC" }), run_on_start: false };
}

/** Over all of its threads. The scheduler's figure is exact, where the ticks of /proc/PID/stat would read 0 or 1. */
const cpuMs = (pid: number) =>
  readdirSync(`/proc/${pid}/task`)
    .map((thread) => Number.parseFloat(readFileSync(`/proc/${pid}/task/${thread}/schedstat`, "utf8")) / 1e6)
    .reduce((sum, ms) => sum + ms);

export async function run(report: Report) {
  await using fleet = await Fleet.start({ minions: ["bare"] });
  const entries = numbers(SCHEDULES).map((index) => [`job${index}`, { function: "test.ping", ...trigger(index) }]);
  await fleet.addMinion("busy", { schedule: Object.fromEntries(entries) }).start();
  const { busy } = await fleet.results("busy", "schedule.list", "return_yaml=False");
  strictEqual(Object.keys(busy).length, SCHEDULES);
  const pids = ["bare", "busy"].map((id) => fleet.minion(id).process.pid);
  await Bun.sleep(SETTLE_MS);
  const before = pids.map(cpuMs);
  await Bun.sleep(IDLE_MS);
  const [bare, scheduled] = pids.map((pid, index) => (100 * (cpuMs(pid) - before[index])) / IDLE_MS);
  strictEqual(Object.keys(await fleet.runner("jobs.list_jobs")).length, 1);
  report.row("with no schedule", `${bare.toFixed(3)} % of a core`);
  report.aim(`with ${SCHEDULES} schedules`, scheduled, "% of a core", { atMost: 0.1 });
}
