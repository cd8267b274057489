// What a connected minion that does nothing costs on a metered link.
import { strictEqual } from "node:assert";
import { Wire } from "../chaos/wire.ts";
import { Fleet } from "../support/fleet.ts";
import type { Report } from "./report.ts";

const SETTLE_MS = 10_000;
/** A whole number of heartbeats at each interval. */
const IDLE_MS = 300_000;
const DAY_MS = 86_400_000;

export const title = "IP packets of an idle link, both ways, between two network namespaces";
export const runsOnlyIfNamed = true;

async function megabytesADay(master) {
  await using wire = await Wire.lay({ delayMs: 300 });
  await using fleet = await Fleet.start({ minions: [], master });
  await wire.join(fleet, "edge");
  await Bun.sleep(SETTLE_MS);
  const before = await wire.carried();
  await Bun.sleep(IDLE_MS);
  const after = await wire.carried();
  strictEqual(fleet.master.process.stderr.match(/Minion connected|Link closed/g).length, 1);
  const [up, down] = ["up", "down"].map((way) => ((after[way] - before[way]) * DAY_MS) / IDLE_MS / 1e6);
  return { up, down };
}

export async function run(report: Report) {
  const intervals = [undefined, 15, 60];
  const costs = await Promise.all(intervals.map((heartbeat_interval) => megabytesADay({ heartbeat_interval })));
  for (const [index, { up, down }] of costs.entries()) {
    const label = `heartbeat_interval: ${intervals[index] ?? "default"}`;
    const unit = `MB a day (${up.toFixed(2)} up, ${down.toFixed(2)} down)`;
    if (intervals[index]) report.aim(label, up + down, unit, { atMost: 5 });
    else report.amount(label, up + down, unit);
  }
}
