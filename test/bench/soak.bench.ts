// Mixed jobs at a steady pace. Memory, descriptors and latency must end where they stood after warming up.
import { strictEqual } from "node:assert";
import { statSync } from "node:fs";
import { encode } from "../../src/value/codec.ts";
import { descriptorCount, Operator, procFile } from "../chaos/load.ts";
import { Fleet, until } from "../support/fleet.ts";
import { Relay } from "../support/relay.ts";
import { cpuMs } from "./cluster-meter.ts";
import { summarize } from "./measure.ts";
import type { Report } from "./report.ts";
import { FILES, LARGE_RETURN, Mix, REAL, SIMULATED } from "./soak-mix.ts";
import { asValue, megabytes, numbers } from "./support.ts";
import { Swarm } from "./swarm.ts";

export const title = "mixed jobs on 1,000 simulated and ten real minions";
export const runsOnlyIfNamed = true;

const MINUTES = Number(process.env.SALTBOX_SOAK_MINUTES ?? 30);
const ROUND_MS = 6000;
const WINDOWS = 10;
const ROUNDS_PER_WINDOW = Math.max(1, Math.round((MINUTES * 60_000) / ROUND_MS / WINDOWS));
const WINDOW_MS = ROUNDS_PER_WINDOW * ROUND_MS;
/** The first two windows warm up. */
const [WARM_WINDOWS, LAST_WINDOWS] = [
  [2, 3],
  [8, 9],
];
/** The store is full after the first window, and then gives up as much as it takes. */
const RETENTION = { keep_jobs_seconds: Math.min(120, WINDOW_MS / 1000), keep_jobs_bytes: 256 * 2 ** 20 };
const RELAYED = REAL.slice(-2);

const GAUGE_UNITS = {
  "master's memory": "MB",
  "minions' memory": "MB",
  "master's descriptors": "open",
  "minions' descriptors": "open",
};

const treeOf = (pid) => [pid, ...procFile(pid, `task/${pid}/children`).split(" ").filter(Boolean).flatMap(treeOf)];

/** Over the daemons and all their processes, any of which but a daemon may end meanwhile. */
function total(daemons, read) {
  const pids = daemons.map(({ process }) => process.pid);
  const readIfThere = (pid) => {
    try {
      return read(pid);
    } catch (error) {
      if (pids.includes(pid)) throw error;
      return 0;
    }
  };
  return pids.flatMap(treeOf).reduce((sum, pid) => sum + readIfThere(pid), 0);
}

function readGauges({ master, minions }: Fleet) {
  const memory = (pid) => megabytes(pid, "Pss");
  const descriptors = (pid) => descriptorCount({ pid });
  return {
    "master's memory": total([master], memory),
    "minions' memory": total([...minions.values()], memory),
    "master's descriptors": total([master], descriptors),
    "minions' descriptors": total([...minions.values()], descriptors),
  };
}

/** Gives a sample for each step: its time, and the gauges after it. Steps are spread over their round. */
async function runWindow(window: number, fleet: Fleet, mix: Mix, relay: Relay) {
  const samples: Record<string, number>[] = [];
  const steps = Object.entries(mix.steps);
  for (const round of numbers(ROUNDS_PER_WINDOW).map((index) => window * ROUNDS_PER_WINDOW + index)) {
    const roundStart = performance.now();
    for (const [index, [name, step]] of steps.entries()) {
      const start = performance.now();
      await step(round);
      samples.push({ [name]: performance.now() - start, ...readGauges(fleet) });
      await Bun.sleep(roundStart + ((index + 1) * ROUND_MS) / (steps.length + 1) - performance.now());
    }
    await mix.cutLinks(relay, RELAYED);
    await Bun.sleep(roundStart + ROUND_MS - performance.now());
  }
  return samples;
}

const medianOf = (name, samples) => summarize(samples.flatMap((sample) => sample[name] ?? [])).median;

const printColumns = (report: Report, cells) => report.note(cells.map((cell) => String(cell).padStart(9)).join(""));

export async function run(report: Report) {
  await using fleet = await Fleet.start({ minions: REAL.slice(0, -RELAYED.length), files: FILES, master: RETENTION });
  const { master } = fleet;
  using relay = await Relay.forLink(fleet);
  await Promise.all(RELAYED.map((id) => fleet.addMinion(id, relay.ports).start()));
  const grains = (await fleet.results(REAL[0], "grains.items"))[REAL[0]];
  await using swarm = new Swarm();
  await swarm.join(fleet.ports, SIMULATED.length, encode(asValue(grains)));
  await swarm.order("answerTo", { fun: "state.apply", body: LARGE_RETURN });
  await swarm.order("fillQueues");
  using operator = await Operator.of(fleet);
  const mix = new Mix(fleet, swarm, operator);

  using listener = await Operator.of(fleet);
  let [isListening, returnsHeard] = [false, 0];
  const onItem = ({ tag }) => {
    if (tag === undefined) isListening = true;
    else returnsHeard++;
  };
  // A listener that is dropped shows in the count.
  listener.call("events.listen", { pattern: "salt/job/*/ret/*" }, { onItem }).catch(() => {});
  await until("the listener to attach", () => isListening);

  const units = { ...GAUGE_UNITS, ...Object.fromEntries(Object.keys(mix.steps).map((name) => [name, "ms"])) };
  printColumns(report, ["minute", "store", "master", ...Object.keys(units).map((name) => /\w{1,8}/.exec(name)[0])]);
  printColumns(report, ["", "MB", "% core", ...Object.values(units)]);
  const windows = [];
  const start = performance.now();
  for (const window of numbers(WINDOWS)) {
    const [windowStart, cpuBefore] = [performance.now(), cpuMs(master.process.pid)];
    const samples = await runWindow(window, fleet, mix, relay);
    windows.push(samples);
    const figures = [
      (performance.now() - start) / 60_000,
      statSync(`${master.dataDir}/store.sqlite`).size / 2 ** 20,
      ((cpuMs(master.process.pid) - cpuBefore) / (performance.now() - windowStart)) * 100,
      ...Object.keys(units).map((name) => medianOf(name, samples)),
    ];
    printColumns(
      report,
      figures.map((figure) => Number(figure.toFixed(1))),
    );
    await until(
      () => `${mix.returns} return events, not ${returnsHeard}`,
      () => returnsHeard === mix.returns,
    );
  }
  strictEqual((await operator.call("jobs.get", { jid: mix.largeJids[0] })).result, undefined, "Nothing was pruned.");
  report.amount("returns checked, and heard by the listener", mix.returns, "in all");

  for (const [name, unit] of Object.entries(units)) {
    const [warm, last] = [WARM_WINDOWS, LAST_WINDOWS].map((some) =>
      medianOf(
        name,
        some.flatMap((at) => windows[at]),
      ),
    );
    const label = `${name}: ${Number(warm.toFixed(1))} to ${Number(last.toFixed(1))} ${unit}`;
    report.aim(label, last / warm, "times", { atMost: 1.1 });
  }
}
