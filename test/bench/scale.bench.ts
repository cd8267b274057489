// One master with 100, 1,000 and 10,000 simulated minions. They share the machine with it.
import { strictEqual } from "node:assert";
import { decodeDict, encode } from "../../src/value/codec.ts";
import { processTree } from "../bridge/salt.ts";
import { Operator, residentBytes, timeDuring, watchGrowth } from "../chaos/load.ts";
import { saltbox } from "../support/binary.ts";
import { Fleet } from "../support/fleet.ts";
import { cpuMs } from "./cluster-meter.ts";
import { compare, repeat } from "./measure.ts";
import type { Report } from "./report.ts";
import { stateReturn } from "./state-return.ts";
import { asValue, megabytes, numbers } from "./support.ts";
import { Swarm } from "./swarm.ts";

export const title = "one master with simulated minions";
export const runsOnlyIfNamed = true;

const SIZES = process.env.SALTBOX_HOSTS?.split(",").map(Number) ?? [100, 1000, 10_000];
const MIDDLE_SIZE = 1000;
const FULL_SIZE = 10_000;
const RETURN_BYTES = 284_000;
/** Long enough for spare workers to end. */
const SETTLE_MS = 10_000;
const IDLE_MS = 15_000;

const PILLAR = {
  "pillar/top.sls": `base: {'*': [${numbers(10).map((n) => `part${n}`)}]}`,
  ...Object.fromEntries(
    numbers(10).map((n) => [
      `pillar/part${n}.sls`,
      `owner: {{ grains.id }}
part${n}:
  role: {{ grains.role | upper }}
{% for index in range(5) %}
  service{{ index }}:
    port: {{ 8000 + grains.rack * 10 + index }}
    enabled: {{ grains.role == "web" }}
{% endfor %}
`,
    ]),
  ),
};

async function seconds(work) {
  const start = performance.now();
  await work();
  return (performance.now() - start) / 1000;
}

/** One size's figures, with the costs that must grow no faster than the fleet. */
class Figures {
  readonly costs = new Map<string, number>();
  idleMegabytes = 0;
  linkGrowthKilobytes = undefined;

  constructor(
    readonly count: number,
    readonly report: Report,
  ) {}

  show(label, value, unit, aim, cost = undefined) {
    if (cost !== undefined) this.costs.set(label, cost);
    if (this.count === FULL_SIZE) this.report.aim(`  ${label}`, value, unit, aim);
    else this.report.amount(`  ${label}`, value, unit);
  }
}

const memoryOf = ({ master }: Fleet) =>
  processTree(master.process.pid).reduce((sum, pid) => sum + megabytes(pid, "Pss"), 0);

export async function run(report: Report) {
  const measured = new Map<number, Figures>();
  for (const count of SIZES) measured.set(count, await measure(new Figures(count, report)));
  const [middle, full] = [measured.get(MIDDLE_SIZE), measured.get(FULL_SIZE)];
  if (!middle || !full) return;
  report.note("The cost for each host, at 10,000 against 1,000:");
  for (const [label, cost] of full.costs)
    report.aim(`  ${label}`, cost / FULL_SIZE / (middle.costs.get(label) / MIDDLE_SIZE), "times", { atMost: 1 });
  const steady = full.idleMegabytes + (middle.linkGrowthKilobytes * FULL_SIZE) / 1024;
  report.aim("idle memory at 10,000 with full queues (computed)", steady, "MB", { atMost: 600 });
}

async function measure(figures: Figures) {
  await using fleet = await Fleet.start({ files: PILLAR });
  const real = await fleet.results("web1", "grains.items");
  await fleet.minion("web1").stop();
  await fleet.key("-yd", "web1");
  await using swarm = new Swarm();
  await swarm.join(fleet.ports, figures.count, encode(asValue(real.web1)));
  figures.report.note(`${figures.count.toLocaleString("en")} hosts:`);
  for (const step of [reconnect, ping, target, pillar, idle, largeReturns]) await step(fleet, figures, swarm);
  return figures;
}

async function reconnect(fleet: Fleet, figures: Figures, swarm: Swarm) {
  const { master } = fleet;
  await master.stop();
  let commands = { text: "" };
  const taken = await seconds(async () => {
    await master.start();
    commands = await timeDuring(
      () => swarm.order("comeBack"),
      () => fleet.command(["status", "master", "-c", master.configDir]),
    );
  });
  strictEqual((await master.status()).links.connected, figures.count);
  figures.show("all reconnect after a restart", taken, "s", { atMost: 30 }, taken);
  figures.report.row("    saltbox status meanwhile", commands.text);
}

async function ping({ master }: Fleet, figures: Figures) {
  const argv = [...saltbox, "run", "-c", master.configDir, "--out=json", "--static", "*", "test.ping"];
  const check = (stdout) =>
    strictEqual(Object.values(JSON.parse(stdout)).filter((value) => value === true).length, figures.count);
  const [times] = await compare(5, [{ argv, check }]);
  figures.show("test.ping to all, as a whole command", times.median, "ms", { atMost: 2000 }, times.median);
  figures.report.times("    its runs", times);
}

async function target(fleet: Fleet, figures: Figures) {
  using operator = await Operator.of(fleet);
  const compound = { target: "G@kernel:Linux and G@role:web and not G@rack:4", targetType: "compound" };
  const matching = numbers(figures.count).filter((n) => n % 4 === 0 && n % 50 !== 4).length;
  const resolve = async () =>
    strictEqual((await operator.call("targets.resolve", compound)).result.minions.length, matching);
  const firstMs = 1000 * (await seconds(resolve));
  const { median } = await repeat(9, resolve);
  figures.show("a compound grain target", median, "ms", { atMost: 50 }, median);
  figures.show("  the first that reads its grains", firstMs, "ms", { atMost: 50 });
}

async function pillar(_: Fleet, figures: Figures, swarm: Swarm) {
  const taken = await seconds(async () =>
    strictEqual(
      (await swarm.order("fetchPillars", "owner")).reduce((a, b) => a + b),
      figures.count,
    ),
  );
  figures.show("pillar for each, from ten templates", taken, "s", { atMost: 30 }, taken);
}

async function idle(fleet: Fleet, figures: Figures, swarm: Swarm) {
  const { pid } = fleet.master.process;
  await Bun.sleep(SETTLE_MS);
  const cpuBefore = cpuMs(pid);
  await Bun.sleep(IDLE_MS);
  const share = ((cpuMs(pid) - cpuBefore) / IDLE_MS) * 100;
  figures.show("idle: processor", share, "% of a core", { atMost: 10 }, share);
  const memory = memoryOf(fleet);
  figures.idleMegabytes = memory;
  figures.show("idle: all of the master's processes", memory, "MB", { atMost: 600 }, memory);
  // At the full size, this would take ten minutes.
  if (figures.count !== MIDDLE_SIZE) return;
  const before = megabytes(pid, "Pss");
  await swarm.order("fillQueues");
  await Bun.sleep(SETTLE_MS);
  figures.linkGrowthKilobytes = ((megabytes(pid, "Pss") - before) * 1024) / figures.count;
  figures.report.amount("    each link grows, until its queues are full, by", figures.linkGrowthKilobytes, "kB");
}

async function largeReturns(fleet: Fleet, figures: Figures, swarm: Swarm) {
  const { count, report } = figures;
  const { process } = fleet.master;
  const body = stateReturn(RETURN_BYTES);
  await swarm.order("answerTo", { fun: "state.apply", body });
  using operator = await Operator.of(fleet);
  const [before, growth, cpuAtStart] = [residentBytes(process), watchGrowth(process), cpuMs(process.pid)];
  let jid = "";
  const taken = await seconds(async () => {
    jid = await operator.submit("*", "state.apply");
    while (decodeDict((await operator.call("status", undefined)).body).get("unfinished_jobs") > 0)
      await Bun.sleep(count / 50);
  });
  figures.show("a return of 284 kB from each", count / taken, "a second", { atLeast: 300 }, taken);
  figures.show("  the master at its largest", (before + growth()) / 2 ** 20, "MB", { atMost: 1024 });
  report.amount("    the master's processor time for each", (cpuMs(process.pid) - cpuAtStart) / count, "ms");
  let whole = 0;
  await operator.call(
    "jobs.watch",
    { jid },
    { onItem: (_, stored) => (whole += Number(Buffer.compare(stored, body) === 0)) },
  );
  strictEqual(whole, count);
}
