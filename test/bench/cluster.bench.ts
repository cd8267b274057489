// What it costs to share a store in PostgreSQL: in time for a command, in statements for a job, and for each host.
import { deepStrictEqual, strictEqual } from "node:assert";
import { encode } from "../../src/value/codec.ts";
import { names, Operator, repeat } from "../chaos/load.ts";
import { Cluster } from "../support/cluster.ts";
import { freePort } from "../support/fleet.ts";
import { newKeyPair, returnOfSize, TestMinion } from "../support/peer.ts";
import { Postgres, postgresObstacle } from "../support/postgres.ts";
import { COUNTING, cpuMs, Meter } from "./cluster-meter.ts";
import { compare } from "./measure.ts";
import type { Report } from "./report.ts";
import { asValue, megabytes, numbers, onMinion } from "./support.ts";

const TRUE = encode(true);
const SETTLE_MS = 5000;

export const title = "several masters on one PostgreSQL";

export async function run(report: Report) {
  if (postgresObstacle) return report.note(`Skipped: ${postgresObstacle}.`);
  await using server = await Postgres.start(COUNTING);
  const grains = await timePings(server, report);
  await countStatements(server, report);
  await measureHosts(server, grains, report);
}

/** Gives the real minion's grains. */
async function timePings(server, report: Report) {
  await using cluster = await Cluster.start(server, { minions: { web1: 0 } });
  const check = (stdout: string) => deepStrictEqual(JSON.parse(stdout), { web1: true });
  const pingAt = (index) => ({ argv: onMinion(cluster.at(index), "test.ping"), check });
  const [holder, other] = await compare(100, [pingAt(0), pingAt(1)]);
  report.times("ping at the master with the link", holder);
  report.times("ping at the other master", other);
  report.aim("ping at the other master", other.median, "ms", { atMost: 50 });
  return (await cluster.fleet.results("web1", "grains.items")).web1;
}

/** Light minions reach only 127.0.0.1, so these masters differ in their ports. */
async function addMaster(cluster: Cluster) {
  const master = cluster.addMaster({ interface: "127.0.0.1", link_port: freePort(), join_port: freePort() });
  await master.start();
  return master;
}

/** Light minions that all answer alike. */
class Hosts implements Disposable {
  body = TRUE;
  /** Each answers at a random moment of this time. */
  spreadMs = 0;
  private readonly minions = new Map<string, TestMinion>();

  constructor(private readonly grains = {}) {}

  /** One that has a link gives it up. */
  join(master, ids) {
    return repeat(ids.length, 50, async (index) => {
      const id = ids[index];
      const earlier = this.minions.get(id);
      earlier?.close();
      const minion = await TestMinion.join(master.settings, id, {
        keyPair: earlier?.keyPair ?? newKeyPair(),
        isFirstLink: !earlier,
        grains: Object.fromEntries(asValue({ ...this.grains, id })),
        answer: ({ jid }) => {
          if (this.spreadMs === 0) return this.body;
          setTimeout(() => minion.sendReturn(jid, this.body), Math.random() * this.spreadMs);
        },
      });
      minion.received.push = () => 0;
      this.minions.set(id, minion);
    });
  }

  [Symbol.dispose]() {
    for (const minion of this.minions.values()) minion.close();
  }
}

async function countStatements(server, report: Report) {
  const rounds = 3;
  await using cluster = await Cluster.start(server, { masters: 1 });
  await addMaster(cluster);
  await using meter = await Meter.on(server, cluster);
  using hosts = new Hosts();
  const ids = numbers(1000).map((n) => `host${String(n).padStart(3, "0")}`);
  const half = (index) => ids.filter((_, n) => n % 2 === index);
  for (const [index, master] of cluster.masters.entries()) await hosts.join(master, half(index));
  await meter.measureIdle();

  const targets = { 10: "host00?", 100: "host0??", 1000: "host*" };
  async function row(label, ...flags) {
    const uses = [];
    for (const [count, target] of Object.entries(targets)) {
      const expected = Object.fromEntries(ids.slice(0, Number(count)).map((id) => [id, true]));
      const ping = async () => deepStrictEqual(await cluster.at(1).results(...flags, target, "test.ping"), expected);
      uses.push(await meter.each(rounds, () => repeat(rounds, 1, ping)));
    }
    report.row(`  ${label}`, uses.map(({ sent, all }) => `${Math.round(sent)} (${Math.round(all)})`).join(", "));
    // Among 10 hosts a batch may be one host, and so busy only one master. From 100 on, each batch has hosts of both.
    const [, hundred, thousand] = uses;
    return (thousand.sent - hundred.sent) / 9;
  }
  report.note("Statements sent for a job on 10, 100 and 1,000 hosts (and with those that run inside functions):");
  const growths = [await row("not in batches")];
  for (const batches of [1, 5, 10]) growths.push(await row(`in batches: ${batches}`, "-b", `${100 / batches}%`));
  hosts.spreadMs = 1000;
  growths.push(await row("not in batches, with returns spread over 1 s"));
  // A commit for each host would cost several hundred. A ratio of such small counts would mostly measure the load.
  report.aim("each further 100 hosts, at worst", Math.max(...growths), "statements", { atMost: 5 });
}

async function measureHosts(server, grains, report: Report) {
  await using cluster = await Cluster.start(server, { masters: 1 });
  const [taker, holder, bystander] = [cluster.fleet.master, await addMaster(cluster), await addMaster(cluster)];
  await using meter = await Meter.on(server, cluster);
  using operator = await Operator.of(cluster.fleet);
  using hosts = new Hosts(grains);
  const [few, many] = [names("few", 400), names("many", 1600)];
  const all = [...few, ...many];

  function cost(label, use) {
    const cpu = [holder.name, taker.name, bystander.name, "databaseMs"].map((name) => use[name].toFixed(3));
    const bytes = [use.tableBytes, use.feedBytes, use.walBytes].map((value) => Math.round(value).toLocaleString("en"));
    report.row(`  ${label}`, `${cpu.join(", ")} ms; ${bytes.join(", ")} bytes; ${use.sent.toFixed(2)} statements`);
  }
  async function settledBytes() {
    await meter.measureIdle(SETTLE_MS);
    return [holder, bystander].map(({ process }) => megabytes(process.pid, "Anonymous") * 2 ** 20);
  }
  async function restart() {
    await bystander.stop();
    const start = performance.now();
    await bystander.start();
    const { pid } = bystander.process;
    const size = megabytes(pid, "Anonymous").toFixed(1);
    return `${Math.round(performance.now() - start)} ms, ${cpuMs(pid)} ms of CPU, ${size} MB private`;
  }
  async function runJobs(target, count, rounds) {
    return await meter.each(count * rounds, () =>
      repeat(rounds, 1, async () => {
        const outcomes = await operator.outcomes(await operator.submit(target, "test.ping"));
        strictEqual(outcomes.filter(({ bytes }) => bytes === hosts.body.length).length, count);
      }),
    );
  }

  const emptyStart = await restart();
  // The first hosts also pay for compiling the code that serves them.
  await hosts.join(holder, few);
  const before = await settledBytes();
  const enrolment = await meter.each(many.length, () => hosts.join(holder, many));
  const [held, known] = (await settledBytes()).map((bytes, index) => (bytes - before[index]) / many.length / 1000);
  report.note(`With three masters, and 2,000 hosts with ${encode(asValue(grains)).length} bytes of grains each:`);
  report.amount("  memory for a host whose link a master holds", held, "kB");
  report.amount("  memory for a host whose link another holds", known, "kB");

  await meter.measureIdle(10_000);
  const { idle } = meter;
  const masterCount = cluster.masters.length;
  const statements = [idle.sent, idle.all].map((count) => (count / masterCount).toFixed(1));
  report.row("  idle statements a second, for each master", `${statements[0]} (${statements[1]})`);
  report.note(
    "For each host: CPU of the master with its link, of the leader that takes the job, of a third master and",
  );
  report.note("of PostgreSQL; growth of the tables, of the feed and of the WAL; statements sent:");
  const idleEach = Object.entries(idle).map(([name, value]) => [name, (value * 60) / all.length]);
  cost("an idle minute", Object.fromEntries(idleEach));
  cost("enrolling and connecting", enrolment);
  await runJobs("*", all.length, 2);
  cost("a ping", await runJobs("*", all.length, 10));
  hosts.body = returnOfSize(284_000);
  cost("a return of 284 kB", await runJobs("few*", few.length, 2));
  hosts.body = TRUE;
  cost("connecting again", await meter.each(all.length, () => hosts.join(holder, all)));
  report.row("connections of each master", (await meter.connections()).join(", "));
  report.row("a master starts and joins, with no hosts", emptyStart);
  report.row("a master starts and joins, with 2,000 hosts", await restart());
}
