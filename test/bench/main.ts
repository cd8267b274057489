// Runs the benchmarks that are named, or all. Each NAME.bench.ts here exports its `title` and a `run(report)`.
import { cpus, loadavg, release, totalmem } from "node:os";
import { Report } from "./report.ts";

const SUFFIX = ".bench.ts";
const STATUS_USAGE = 64;

const known = [...new Bun.Glob(`*${SUFFIX}`).scanSync(import.meta.dir)].map((file) => file.replace(SUFFIX, "")).sort();
const named = process.argv.slice(2);
if (named.some((name) => !known.includes(name))) {
  console.error(`Usage: scripts/bench [NAME...]\nThe names are: ${known.join(", ")}`);
  process.exit(STATUS_USAGE);
}

const gigabytes = Math.round(totalmem() / 2 ** 30);
console.log(`${cpus().length} x ${cpus()[0].model}, ${gigabytes} GB, Linux ${release()}, load ${loadavg()[0]}`);
console.log("Times are medians, with the least and the most in brackets.");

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
console.log(`\n${report.summary()}`);
