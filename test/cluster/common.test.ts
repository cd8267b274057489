// What is set at one master holds at the others, with notifications and without.
import { afterAll, beforeAll, describe, expect, test } from "bun:test";
import { minionConfig } from "../../src/config/minion.ts";
import { enrolWithToken } from "../../src/minion/link/enrol.ts";
import { dict } from "../../src/value/value.ts";
import { readToken } from "../../src/wire/join-token.ts";
import { Cluster } from "../support/cluster.ts";
import { Postgres, postgresObstacle } from "../support/postgres.ts";

const FILES = {
  "pillar/top.sls": "base: {'*': [data]}",
  "pillar/data.sls": "tier: gold",
};

/** From then on, a master learns of a change only by looking. */
async function loseNotifications(server, database) {
  const [{ text }] = await server.query(
    database,
    "SELECT pg_get_functiondef(oid) AS text FROM pg_proc WHERE prosrc LIKE '%pg_notify(''saltbox''%'",
  );
  await server.query(database, text.replace("pg_notify('saltbox'", "pg_notify('nowhere'"));
}

describe.skipIf(Boolean(postgresObstacle))(`a cluster${postgresObstacle ? ` (${postgresObstacle})` : ""}`, () => {
  let server: Postgres;
  beforeAll(async () => (server = await Postgres.start({ fsync: "off" })));
  afterAll(() => server[Symbol.asyncDispose]());

  test("keys, labels, grains, mine, presence, peers and pillar targets are common, though notifications are lost", async () => {
    const master = { auto_accept: false, peer: { web1: ["test.ping"] } };
    await using cluster = await Cluster.start(server, { master, files: FILES });
    await loseNotifications(server, cluster.database);
    const [first, second] = [cluster.at(0), cluster.at(1)];
    const minions = [1, 2].map((number) => first.addMinion(`web${number}`, { master: `127.0.0.${number}` }));
    await Promise.all(minions.map((minion) => minion.spawn().says("Waiting for the master to accept")));
    await second.key("-ya", "web1");
    await first.key("-ya", "web2");
    await cluster.connected(0, 2);
    expect(await second.runner("manage.present")).toEqual(["web1", "web2"]);

    await first.runner("labels.set", "web2", "role=db");
    await second.run("web2", "grains.setval", "rack", "7");
    expect(await second.runner("labels.get", "web2")).toEqual({ web2: { role: "db" } });
    expect(await first.results("-C", "G@rack:7 and T@role:db and I@tier:gold", "mine.send", "test.ping")).toEqual({
      web2: true,
    });
    expect(await first.results("web1", "mine.get", "*", "test.ping")).toEqual({ web1: { web2: true } });
    expect(await first.results("web1", "publish.publish", "web2", "test.ping", "timeout=50")).toEqual({
      web1: { web2: true },
    });
    first.scratch.write("pillar/data.sls", "tier: lead");
    await second.run("web2", "saltutil.refresh_pillar");
    expect(await first.results("-C", "web2 and I@tier:lead", "test.ping")).toEqual({ web2: true });

    await first.key("-yd", "web2");
    const refused = await minions[1].call("pillar.items");
    expect([refused.status === 0, refused.stdout.includes("lead")]).toEqual([false, false]);
    expect(await second.results("*", "test.ping")).toEqual({ web1: true });
    expect(await second.runner("mine.get", "*", "test.ping")).toEqual({});
    expect(second.master.process.stderr).toContain("Link closed: its key was withdrawn. minion=web2");
  });

  test("a join token of one use admits one of the hosts that race with it at two masters, and a revoked one none", async () => {
    await using cluster = await Cluster.start(server, { master: { auto_accept: false } });
    await loseNotifications(server, cluster.database);
    const { fleet, masters } = cluster;
    const token = async (at, ...words) =>
      (await fleet.command(["token", "-c", masters[at].configDir, ...words])).stdout.trim();
    const enrol = (id, master, text) =>
      enrolWithToken(
        minionConfig(dict({ id, master, random_master: false, root_dir: fleet.scratch.path(id), ...fleet.ports })),
        text,
      ).then(
        () => id,
        (error) => error.message,
      );
    const admitted = [];
    for (const round of ["a", "b"]) {
      const text = await token(0, "create", "--label", "role=db");
      const ids = [0, 1, 2, 3, 4, 5].map((number) => `${round}${number}`);
      const outcomes = await Promise.all(ids.map((id, index) => enrol(id, `127.0.0.${1 + (index % 2)}`, text)));
      expect(outcomes.filter((outcome) => outcome.includes("has been used already"))).toHaveLength(5);
      admitted.push(...outcomes.filter((outcome) => ids.includes(outcome)));
    }
    for (const at of [0, 1]) expect((await cluster.at(at).key("--out=json")).json().minions).toEqual(admitted);
    expect(await cluster.at(1).runner("labels.get", admitted[0])).toEqual({ [admitted[0]]: { role: "db" } });

    const [revoked, valid] = [await token(0, "create"), await token(0, "create")];
    await token(0, "revoke", readToken(revoked).id);
    expect(await enrol("late", "127.0.0.2", revoked)).toContain("was revoked");
    masters[0].process.signal("SIGSTOP");
    const enrolled = enrol("last", ["127.0.0.9", "127.0.0.1", "127.0.0.2"], valid);
    expect(await enrolled).toBe("last");
  });
});
