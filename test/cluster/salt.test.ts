// Salt minions at the masters of a cluster: scripted ones, and a real one where Salt is installed.
import { afterAll, beforeAll, describe, expect, test } from "bun:test";
import { readFileSync, rmSync } from "node:fs";
import { SaltClient } from "../bridge/client.ts";
import { BACK, MOVE, MOVED, SaltHost, UNDO } from "../bridge/move-host.ts";
import { bridgeSettings, SaltMinion } from "../bridge/salt.ts";
import { saltbox } from "../support/binary.ts";
import { Cluster } from "../support/cluster.ts";
import { until } from "../support/fleet.ts";
import { Postgres, postgresObstacle } from "../support/postgres.ts";

const FILES = { "pillar/top.sls": "base: {'*': [data]}", "pillar/data.sls": "tier: gold" };

/** The index of the master that has the one link, once one has. */
async function holderIn(cluster, at = 0) {
  const holder = async () => {
    const { masters = {} } = (await cluster.masters[at].status()).cluster;
    return Object.entries(masters).find(([, { minions }]) => minions === 1)?.[0];
  };
  return Number(/127.0.0.(\d)/.exec(await until("a link", holder, 120_000))[1]) - 1;
}

async function listen(fleet) {
  const listener = fleet.background(["runner", "-c", fleet.master.configDir, "state.event"]);
  await until("the listener", async () => (await fleet.master.status()).queues.event_listeners === 1);
  return (tag) => listener.stdout.split("\n").filter((line) => line.startsWith(`${tag}\t`)).length;
}

/** One minion's connection to each master. */
async function subscribeToAll(cluster, client, id) {
  const ends = cluster.masters.map(({ settings }) => client.minion(id, { address: settings.interface }));
  for (const end of ends) await end.signIn();
  await Promise.all(ends.map((end) => end.subscribe({ isAwaited: false })));
  await until("the probes", () => ends.every(({ published }) => published.length > 0));
  return ends;
}

describe.skipIf(Boolean(postgresObstacle))(`a cluster${postgresObstacle ? ` (${postgresObstacle})` : ""}`, () => {
  let server: Postgres;
  beforeAll(async () => (server = await Postgres.start({ fsync: "off" })));
  afterAll(() => server[Symbol.asyncDispose]());

  test("of the masters that a Salt minion subscribes to, one sends its jobs, and what it sends to all counts once", async () => {
    const ports = bridgeSettings();
    await using cluster = await Cluster.start(server, {
      masters: 3,
      master: { ...ports, cluster_lease: 3 },
      files: FILES,
    });
    await using client = new SaltClient(cluster.fleet, ports);
    const heard = await listen(cluster.at(0));
    const ends = await subscribeToAll(cluster, client, "old1");
    const holder = await holderIn(cluster);
    const [second, third] = [(holder + 1) % 3, (holder + 2) % 3];
    const sentBy = (fun) => ends.map(({ jobs }) => jobs.filter((job) => job.fun === fun).length);
    for (const at of [0, 1, 2]) expect(await cluster.at(at).results("old1", "test.ping")).toEqual({ old1: true });
    expect(sentBy("test.ping")).toEqual([0, 1, 2].map((at) => (at === holder ? 3 : 0)));

    const toAll = (cmd, fields) => Promise.all(ends.map((end, at) => end.request(cmd, fields(at))));
    for (const _ of [1, 2]) await toAll("_minion_event", () => ({ tag: "site/same", data: { n: 1 } }));
    await toAll("_minion_event", (at) => ({ tag: "salt/minion/old1/start", data: `started at ${at}` }));
    const scheduled = { fun: "test.version", return: "1", schedule: "tick", pid: 9, _stamp: "2026-01-01T00:00:00.1" };
    for (const jid of ["req", "nocache"]) await toAll("_return", () => ({ ...scheduled, jid }));
    await ends[second].request("_minion_event", { tag: "site/last", data: {} });
    await until("the last event", () => heard("site/last"));
    expect(["site/same", "salt/minion/old1/start", "salt/job/nocache/ret/old1"].map(heard)).toEqual([2, 1, 1]);
    expect(Object.keys(await cluster.at(third).runner("jobs.list_jobs", "search_function=test.version"))).toHaveLength(
      1,
    );
    await ends[second].request("_mine", { data: { address: "a" }, clear: false });
    expect(await cluster.at(third).runner("mine.get", "old1", "address")).toEqual({ old1: "a" });
    expect(await ends[third].request("_pillar", { grains: ends[third].grains })).toEqual({ tier: "gold" });
    expect(await holderIn(cluster)).toBe(holder);

    // The link closes, and then the next holder is killed with a job under way.
    await ends[holder].unsubscribe();
    await cluster.masters[holder].process.says("Link closed");
    const next = await holderIn(cluster);
    const last = 3 - holder - next;
    ends[next].answer = () => undefined;
    const jid = await cluster.at(holder).submit("old1", "test.sleep", "1");
    const job = await ends[next].nextJob("test.sleep");
    ends[last].running.set(jid, job);
    await cluster.masters[next].stop("SIGKILL");
    await until("the last master to take over", async () => (await holderIn(cluster, last)) === last);
    await ends[holder].sendReturn(job, "slept");
    await cluster.at(last).reaches(jid, "old1", "returned");
    expect(await cluster.at(holder).results("old1", "test.echo", "x")).toEqual({ old1: true });
    expect(sentBy("test.sleep").toSorted()).toEqual([0, 0, 1]);

    const keysBefore = await Promise.all([holder, last].map((at) => ends[at].signIn()));
    await cluster.at(holder).key("-yd", "old1");
    for (const [index, at] of [holder, last].entries()) {
      const { aes } = await client.minion("old2", { address: `127.0.0.${at + 1}` }).signIn();
      expect([typeof aes, aes === keysBefore[index].aes]).toEqual(["string", false]);
    }
    for (const { process } of cluster.masters) expect(process.stderr).not.toMatch(/ERROR|clone/);
  });

  test("without its database a master keeps no subscription and acknowledges no return, and stores it afterwards", async () => {
    await using own = await Postgres.start({ fsync: "off" });
    const ports = bridgeSettings();
    await using cluster = await Cluster.start(own, { masters: 1, master: ports });
    await using client = new SaltClient(cluster.fleet, ports);
    const minion = await client.join("old1", { answer: () => undefined });
    const jid = await cluster.fleet.submit("old1", "test.sleep", "1");
    const job = await minion.nextJob("test.sleep");
    await own.kill();
    await cluster.masters[0].process.says("Link closed: the master has lost its database");
    const count = minion.published.length;
    let isAcknowledged = false;
    const returned = minion.sendReturn(job, "slept").then(() => (isAcknowledged = true));
    // This is refused only after a wait, in which the minion has dialled many times.
    expect((await cluster.fleet.run("old1", "test.ping")).stderr).toContain("lost its database");
    expect([isAcknowledged, minion.published.length]).toEqual([false, count]);
    await own.start();
    await returned;
    expect(await cluster.fleet.runner("jobs.lookup_jid", jid)).toEqual({ old1: "slept" });
    await cluster.connected(0, 1);

    const other = cluster.addMaster();
    rmSync(`${other.root}/etc/saltbox/pki/master/master.pem`);
    await other.start();
    await until("the keys to differ", async () => (await other.status()).cluster.salt_keys_differ);
  });

  test.skipIf(saltbox.length > 1)(
    "a host is moved and moved back from a master that has neither link (needs SALTBOX_BIN)",
    async () => {
      let cluster: Cluster;
      const start = async ({ master, files }) => {
        cluster = await Cluster.start(server, { master, files });
        return cluster.fleet;
      };
      const files = { "salt/minion": "{master: [127.0.0.2, 127.0.0.1], master_type: failover}" };
      await using host = await SaltHost.start({ files, start });
      expect((await cluster.at(1).runner(...MOVE)).old1).toMatchObject(MOVED);
      expect([await host.served(), await host.daemons()]).toEqual(["saltbox", "saltbox"]);
      // As with failover, salt-minion comes back at the other master alone.
      const { minion } = host;
      host.minion = host.client.minion("old1", { address: "127.0.0.2" });
      expect((await host.runner(...UNDO, "timeout=3")).comment).toMatch(/did not connect.*stays with saltbox/);
      expect([await host.served(), await host.daemons()]).toEqual(["saltbox", "saltbox"]);
      host.minion = minion;
      expect((await cluster.at(1).runner(...UNDO)).old1).toMatchObject(BACK);
      expect([await host.served(), await host.daemons()]).toEqual(["salt", "salt"]);
    },
  );

  for (const [mode, settings] of Object.entries({
    "all its masters at once": {},
    failover: { master_type: "failover", master_alive_interval: 2, retry_dns: 0, auth_timeout: 3, master_tries: -1 },
  }))
    test.skipIf(!process.env.SALT_BIN)(
      `a real Salt minion with ${mode} outlives its master (needs SALT_BIN)`,
      async () => {
        const ports = bridgeSettings();
        await using cluster = await Cluster.start(server, { master: ports, files: FILES });
        const heard = await listen(cluster.at(1));
        await using minion = new SaltMinion(cluster.fleet, "old1", ports, {
          master: ["127.0.0.1", "127.0.0.2"],
          ...settings,
        }).spawn();
        const holder = await holderIn(cluster);
        const other = cluster.at(1 - holder);
        const note = async () =>
          (await other.results("-t", "60", "old1", "cmd.shell", 'echo run >> "$HOST_DIR/runs"; echo ok')).old1;
        expect(await note()).toBe("ok");
        expect(await other.results("-t", "60", "old1", "pillar.items")).toEqual({ old1: { tier: "gold" } });
        for (const tag of ["site/once", "site/last"]) await other.run("-t", "60", "old1", "event.send", tag);
        await until("the last event", () => heard("site/last"));
        expect(heard("site/once")).toBe(1);
        await cluster.masters[holder].stop("SIGKILL");
        await until("the other master", async () => (await holderIn(cluster, 1 - holder)) !== holder, 120_000);
        expect(await note()).toBe("ok");
        expect(readFileSync(`${minion.root}/runs`, "utf8")).toBe("run\nrun\n");
      },
      300_000,
    );
});
