// What one very large file costs in memory on its way from the master to a minion.
import { ok, strictEqual } from "node:assert";
import { statSync, truncateSync } from "node:fs";
import { systemText } from "../../src/host/system-file.ts";
import { Fleet } from "../support/fleet.ts";
import type { Report } from "./report.ts";

const FILE_BYTES = 2 * 2 ** 30;
const SAMPLE_MS = 100;
const RUN_MS_MAX = 900_000;

export const title = "file.managed with a 2 GB source, through a master and a minion";
/** It writes 4 GB. */
export const runsOnlyIfNamed = true;

export async function run(report: Report) {
  await using fleet = await Fleet.start({ files: { "salt/image": "" } });
  truncateSync(fleet.scratch.path("salt/image"), FILE_BYTES);
  const name = fleet.scratch.path("copy");
  const [master, minion] = [fleet.master, fleet.minion("web1")];
  // The kernel keeps each process's peak, so a sample only has to come before the process ends.
  const peaks = new Map<number, { isMaster: boolean; peak: number; mapped: number }>();
  const sample = () => {
    for (const pid of [master.process.pid, minion.process.pid, ...fleet.descendants()]) {
      const status = systemText(`/proc/${pid}/status`) ?? "";
      const [peak, mapped] = ["VmHWM", "RssFile"].map(
        (field) => Number(new RegExp(`^${field}:\\s*(\\d+)`, "m").exec(status)?.[1]) / 1024,
      );
      const isMaster = pid === master.process.pid || status.includes(`\nPPid:\t${master.process.pid}\n`);
      if (peak) peaks.set(pid, { isMaster, peak, mapped });
    }
  };
  const timer = setInterval(sample, SAMPLE_MS);
  const start = performance.now();
  const words = ["web1", "state.single", "file.managed", `name=${name}`, "source=salt://image"];
  const { status, stdout } = await fleet
    .command(["run", "-c", master.configDir, ...words], { timeoutMs: RUN_MS_MAX })
    .finally(() => clearInterval(timer));
  report.amount("time", (performance.now() - start) / 1000, "s");
  sample();
  ok(status === 0, stdout);
  strictEqual(statSync(name).size, FILE_BYTES);
  for (const [side, processes] of Map.groupBy(peaks.values(), ({ isMaster }) => (isMaster ? "master" : "minion"))) {
    report.row(
      `${side}, peak of each process`,
      `${processes.map(({ peak }) => Math.round(peak)).join(", ")} MB resident`,
    );
    // Each process counts the executable's pages as its own, though the host holds them once.
    const executable = Math.max(...processes.map(({ mapped }) => mapped));
    const total = processes.reduce((sum, { peak, mapped }) => sum + peak - mapped, executable);
    report.aim(`${side}, in all, with the executable once`, total, "MB resident", { atMost: 150 });
  }
}
