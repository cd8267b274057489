// Runs the benchmarks that are named, or all. Each NAME.bench.ts here exports its `title` and a `run(report)`.
import { cpus, loadavg, release, totalmem } from "node:os";
import { join } from "node:path";
import { chartOf } from "./chart.ts";
import { tableOf } from "./comparison.ts";
import { Report } from "./report.ts";
import { letPythonKeepBytecode, SALT_BIN } from "./salt-fleet.ts";

const SUFFIX = ".bench.ts";
const STATUS_USAGE = 64;
const CHART = join(import.meta.dir, "../../docs/performance.svg");

const known = [...new Bun.Glob(`*${SUFFIX}`).scanSync(import.meta.dir)].map((file) => file.replace(SUFFIX, "")).sort();
const words = process.argv.slice(2);
const named = words.filter((word) => word !== "--chart");
if (named.some((name) => !known.includes(name))) {
  console.error(`Usage: scripts/bench [--chart] [NAME...]\nThe names are: ${known.join(", ")}`);
  process.exit(STATUS_USAGE);
}

if (words.includes("--chart") && !SALT_BIN) {
  console.error("The chart sets saltbox beside Salt. Set SALT_BIN to the folder of Salt's commands.");
  process.exit(STATUS_USAGE);
}

const gigabytes = Math.round(totalmem() / 2 ** 30);
console.log(`${cpus().length} x ${cpus()[0].model}, ${gigabytes} GB, Linux ${release()}, load ${loadavg()[0]}`);
console.log("Times are medians, with the least and the most in brackets.");
if (!SALT_BIN) console.log("Salt and Ansible are left out: set SALT_BIN to the folder of Salt's commands.");

letPythonKeepBytecode();
const report = new Report();
for (const name of named.length > 0 ? named : known) {
  const { title, run, runsOnlyIfNamed } = await import(`./${name}${SUFFIX}`);
  if (runsOnlyIfNamed && named.length === 0) continue;
  console.log(`\n${name}: ${title}`);
  try {
    await run(report);
  } catch (error) {
    // A wrong answer fails the run. A missed aim does not, since a busy machine is enough to cause one.
    console.error(error);
    process.exitCode = 1;
  }
}
if (report.comparisons.length > 0) {
  console.log(`\n${tableOf(report.comparisons)}`);
  if (words.includes("--chart") && !process.exitCode) await Bun.write(CHART, chartOf(report.comparisons));
}
console.log(`\n${report.summary()}`);
