// One master with 100, 1,000 and 10,000 simulated minions. They share the machine with it.
import { deepStrictEqual, strictEqual } from "node:assert";
import { encode } from "../../src/value/codec.ts";
import { processTree } from "../bridge/salt.ts";
import { Operator, residentBytes, timeDuring, watchGrowth } from "../chaos/load.ts";
import { saltbox } from "../support/binary.ts";
import { Fleet } from "../support/fleet.ts";
import { cpuMs } from "./cluster-meter.ts";
import { compare, repeat } from "./measure.ts";
import type { Report } from "./report.ts";
import { asValue, megabytes, numbers } from "./support.ts";
import { Swarm } from "./swarm.ts";

export const title = "one master with simulated minions";
export const runsOnlyIfNamed = true;

const SIZES = process.env.SALTBOX_HOSTS?.split(",").map(Number) ?? [100, 1000, 10_000];
const FULL_SIZE = 10_000;
const RETURN_BYTES = 284_000;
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

export async function run(report: Report) {
  for (const count of SIZES) await measure(count, report);
}

async function measure(count: number, report: Report) {
  await using fleet = await Fleet.start({ files: PILLAR });
  const { master } = fleet;
  const real = await fleet.results("web1", "grains.items");
  await fleet.minion("web1").stop();
  await fleet.key("-yd", "web1");
  await using swarm = new Swarm();
  await swarm.join(fleet.ports, count, encode(asValue(real.web1)));
  report.note(`${count.toLocaleString("en")} hosts:`);
  const show = (label, value, unit, aim) =>
    count === FULL_SIZE ? report.aim(`  ${label}`, value, unit, aim) : report.amount(`  ${label}`, value, unit);

  await master.stop();
  let commands = { text: "" };
  const reconnecting = await seconds(async () => {
    await master.start();
    commands = await timeDuring(
      () => swarm.order("comeBack"),
      () => fleet.command(["status", "master", "-c", master.configDir]),
    );
  });
  strictEqual((await master.status()).links.connected, count);
  show("all reconnect after a restart", reconnecting, "s", { atMost: 30 });
  report.row("    saltbox status meanwhile", commands.text);

  const { pid } = master.process;
  const argv = [...saltbox, "run", "-c", master.configDir, "--out=json", "--static", "*", "test.ping"];
  const check = (stdout) =>
    strictEqual(Object.values(JSON.parse(stdout)).filter((value) => value === true).length, count);
  const [ping] = await compare(5, [{ argv, check }]);
  report.times("  test.ping to all, as a whole command", ping);
  show("its median", ping.median / 1000, "s", { atMost: 2 });

  using operator = await Operator.of(fleet);
  const target = { target: "G@kernel:Linux and G@role:web and not G@rack:4", targetType: "compound" };
  const matching = numbers(count).filter((n) => n % 4 === 0 && n % 50 !== 4).length;
  const resolved = await repeat(9, async () =>
    strictEqual((await operator.call("targets.resolve", target)).result.minions.length, matching),
  );
  show("a compound grain target", resolved.median, "ms", { atMost: 50 });

  const fetchAll = async () =>
    strictEqual(
      (await swarm.order("fetchPillars", "owner")).reduce((a, b) => a + b),
      count,
    );
  show("pillar for each, from ten templates", await seconds(fetchAll), "s", { atMost: 30 });

  const cpuBefore = cpuMs(pid);
  await Bun.sleep(IDLE_MS);
  show("idle: processor", ((cpuMs(pid) - cpuBefore) / IDLE_MS) * 100, "% of a core", { atMost: 10 });
  const memory = processTree(pid).reduce((sum, each) => sum + megabytes(each, "Pss"), 0);
  show("idle: all of the master's processes", memory, "MB", { atMost: 600 });

  await swarm.order("answerWith", RETURN_BYTES);
  const [before, growth, cpuAtStart] = [residentBytes(master.process), watchGrowth(master.process), cpuMs(pid)];
  let jid = "";
  const storing = await seconds(async () => {
    jid = await operator.submit("*", "test.ping");
    while ((await master.status()).unfinished_jobs > 0) await Bun.sleep(count / 20);
  });
  show("a return of 284 kB from each", count / storing, "a second", { atLeast: 300 });
  show("  the master at its largest", (before + growth()) / 2 ** 20, "MB", { atMost: 1024 });
  report.amount("    the master's processor time for each", (cpuMs(pid) - cpuAtStart) / count, "ms");
  const sizes = (await operator.outcomes(jid)).map(({ bytes }) => bytes > RETURN_BYTES);
  deepStrictEqual([sizes.length, sizes.every(Boolean)], [count, true]);
}
