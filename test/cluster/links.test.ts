// How minions find a live master of a cluster.
import { afterAll, beforeAll, describe, expect, test } from "bun:test";
import { cpSync } from "node:fs";
import { minionConfig } from "../../src/config/minion.ts";
import { masterAddresses } from "../../src/minion/link/masters.ts";
import { dict } from "../../src/value/value.ts";
import { Cluster } from "../support/cluster.ts";
import { until } from "../support/fleet.ts";
import { Postgres, postgresObstacle } from "../support/postgres.ts";
import { Relay } from "../support/relay.ts";

const masterOf = async (minion) => (await minion.status().catch(() => undefined))?.link?.master;
const linkedTo = (minion, address, timeoutMs?) =>
  until(
    () => `a link to ${address}:\n${minion.process.stderr}`,
    async () => (await masterOf(minion)) === address,
    timeoutMs,
  );

test("masters are tried at random, unless Salt's keys ask for the listed order", async () => {
  const master = ["127.0.0.3", "127.0.0.1", "127.0.0.2"];
  const firsts = async (settings) => {
    const config = minionConfig(dict({ master, ...settings }));
    const orders = await Promise.all(Array.from({ length: 80 }, () => masterAddresses(config, 0, () => {})));
    return [...new Set(orders.map(([first]) => first))].sort();
  };
  for (const settings of [
    {},
    { master_type: "failover", random_master: true },
    { master_type: "failover", master_shuffle: true },
  ])
    expect(await firsts(settings)).toEqual(master.toSorted());
  for (const settings of [{ random_master: false }, { master_shuffle: false }, { master_type: "failover" }])
    expect(await firsts(settings)).toEqual(["127.0.0.3"]);
});

describe.skipIf(Boolean(postgresObstacle))(`a cluster${postgresObstacle ? ` (${postgresObstacle})` : ""}`, () => {
  let server: Postgres;
  beforeAll(async () => (server = await Postgres.start({ fsync: "off" })));
  afterAll(() => server[Symbol.asyncDispose]());

  test("a minion passes over dead and frozen masters, to enrol, to call and to link, and tries the one that failed last", async () => {
    await using cluster = await Cluster.start(server, {
      masters: 3,
      master: { heartbeat_interval: 0.5, cluster_lease: 2 },
    });
    const [first, second] = cluster.masters;
    first.process.signal("SIGSTOP");
    const master = ["127.0.0.9", "127.0.0.1", "127.0.0.2", "127.0.0.3"];
    const minion = cluster.fleet.addMinion("web1", { master, random_master: false });
    minion.spawn();
    await linkedTo(minion, "127.0.0.2", 15_000);
    const { stdout } = await cluster.fleet.command(["doctor", "minion", "-c", minion.configDir, "--out=json"]);
    expect(JSON.parse(stdout).minion).toMatchObject({ join_port: { status: "ok" }, key: { status: "ok" } });
    await minion.stop();
    expect(await minion.call("pillar.items")).toMatchObject({ status: 0 });
    minion.spawn();
    await linkedTo(minion, "127.0.0.2", 15_000);

    await first.stop("SIGKILL");
    second.process.signal("SIGSTOP");
    await linkedTo(minion, "127.0.0.3", 15_000);
    expect(minion.process.stderr).not.toContain("Cannot reach a master at 127.0.0.2");
    expect(await cluster.at(2).results("web1", "test.ping")).toEqual({ web1: true });
  });

  test("a schedule fires once a tick with two masters, and when the first stops, the second has the next run's result", async () => {
    const files = { "salt/tick.sls": 'tick: {cmd.run: [{name: date +%s%3N | tee -a "$HOST_DIR/ticks"}]}' };
    const schedule = { tick: { function: "state.apply", args: ["tick"], seconds: 2 } };
    await using cluster = await Cluster.start(server, { minions: { web1: 0 }, files, minion: { schedule } });
    const ticks = async () =>
      (
        await Bun.file(`${cluster.fleet.minion("web1").root}/ticks`)
          .text()
          .catch(() => "")
      )
        .split("\n")
        .filter(Boolean);
    await until("two ticks", async () => (await ticks()).length >= 2);
    await cluster.masters[0].stop();
    const count = (await ticks()).length;
    await until("the next ticks", async () => (await ticks()).length > count + 1);
    const seen = await ticks();
    const second = cluster.at(1);
    const stored = await until("the results", async () => {
      const jids = Object.keys(await second.runner("jobs.list_jobs", "search_function=state.apply")).sort();
      const returns = await Promise.all(jids.slice(0, seen.length).map((jid) => second.runner("jobs.lookup_jid", jid)));
      const printed = returns.map((found) => /"stdout":"(\d+)"/.exec(JSON.stringify(found))?.[1]);
      return printed.length === seen.length && printed.every(Boolean) && printed;
    });
    expect(stored).toEqual(seen);
    // A run for each master would make twice as many.
    expect(seen.length).toBeLessThanOrEqual(Math.round((Number(seen.at(-1)) - Number(seen[0])) / 2000) + 2);
  });

  test("a clone that knows only another master is refused and shown at both, and a restarted minion gets in there", async () => {
    await using cluster = await Cluster.start(server, { minions: { web1: 0 }, master: { heartbeat_interval: 30 } });
    const { fleet, masters } = cluster;
    const original = fleet.minion("web1");
    const clone = fleet.addMinion("copy", { id: "web1", master: "127.0.0.2" });
    cpSync(`${original.root}/etc/saltbox/pki`, `${clone.root}/etc/saltbox/pki`, { recursive: true });
    await clone.spawn().says("is taken for its clone");
    for (const master of masters) expect(Object.keys((await master.status()).clones)).toEqual(["web1"]);
    await clone.stop();
    expect(original.process.stderr).not.toContain("was lost");
    expect(masters[1].process.stderr).not.toContain("Minion connected");

    // Its connection stays open and silent, as when a restart's close is lost on the way.
    const relayed = fleet.addMinion("web2", { master: "127.0.0.1" });
    using relay = await Relay.forLink(fleet);
    relayed.configure(relay.ports);
    await relayed.start();
    relay.silence();
    await relayed.stop("SIGKILL");
    relayed.configure({ master: "127.0.0.2", ...fleet.ports });
    relayed.spawn();
    await linkedTo(relayed, "127.0.0.2", 15_000);
    expect(relayed.process.stderr).not.toContain("refused");
    expect(await fleet.results("*", "test.ping")).toEqual({ web1: true, web2: true });
  });
});
