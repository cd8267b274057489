// A backup of a large store, what it does to the master meanwhile, and its restore.
import { Database } from "bun:sqlite";
import { deepStrictEqual, strictEqual } from "node:assert";
import { statSync } from "node:fs";
import { median, Operator } from "../chaos/load.ts";
import { saltbox } from "../support/binary.ts";
import { Fleet } from "../support/fleet.ts";
import type { Report } from "./report.ts";
import { numbers } from "./support.ts";

const RETURNS = 8000;
const RETURN_BYTES = 250_000;

export const title = "backup and restore of a store of 2 GB";
export const runsOnlyIfNamed = true;

export async function run(report: Report) {
  await using fleet = await Fleet.start();
  const { master } = fleet;
  const jid = await fleet.submit("web1", "test.ping");
  await master.stop();
  {
    using store = new Database(`${master.dataDir}/store.sqlite`);
    for (const n of numbers(RETURNS))
      store.run("INSERT INTO bodies VALUES (?, ?, randomblob(?))", [jid, `h${n}`, RETURN_BYTES]);
  }
  await master.start();
  await master.process.says("Minion connected");
  const path = fleet.scratch.path("backup.tar");

  async function measure(verb: string) {
    const start = performance.now();
    const child = Bun.spawn([...saltbox, verb, "-c", master.configDir, path], { stdout: "ignore" });
    strictEqual(await child.exited, 0);
    report.amount(verb, (performance.now() - start) / 1000, "s");
    report.aim(`${verb}, peak memory`, child.resourceUsage().maxRSS / 1e6, "MB", { atMost: 100 });
  }

  using operator = await Operator.of(fleet);
  const pings = [];
  let isDone = false;
  const backup = measure("backup").finally(() => (isDone = true));
  for (; !isDone; await Bun.sleep(50)) {
    const start = performance.now();
    deepStrictEqual(await operator.run("web1", "test.ping"), { returned: 1 });
    pings.push(performance.now() - start);
  }
  await backup;
  report.times("test.ping during the backup", {
    median: median(pings),
    least: Math.min(...pings),
    most: Math.max(...pings),
    count: pings.length,
  });
  report.amount("the file", statSync(path).size / 1e9, "GB");
  await master.stop();
  master.configure({ root_dir: fleet.scratch.path("elsewhere") });
  await measure("restore");
}
