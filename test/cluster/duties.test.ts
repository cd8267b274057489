// What a cluster's leader does for all: reactions, retention and presence events.
import { afterAll, beforeAll, describe, expect, test } from "bun:test";
import { limits } from "../../src/config/limits.ts";
import { Cluster } from "../support/cluster.ts";
import { until } from "../support/fleet.ts";
import { linesOf } from "../support/jobs.ts";
import { Postgres, postgresObstacle } from "../support/postgres.ts";

const NOTE = `note:
  local.cmd.run:
    - tgt: {{ data.id }}
    - arg: ['echo {{ data.data.n }} >> "$HOST_DIR/noted"']
`;
const sending = (range, data = "{'n': n}") =>
  `{% for n in range(${range}) %}{% do salt['event.send']('site/go', ${data}) %}{% endfor %}`;

describe.skipIf(Boolean(postgresObstacle))(`a leader${postgresObstacle ? ` (${postgresObstacle})` : ""}`, () => {
  let server: Postgres;
  beforeAll(async () => (server = await Postgres.start({ fsync: "off" })));
  afterAll(() => server[Symbol.asyncDispose]());
  const reactor = [{ "site/go": ["salt://r.sls"] }];
  const count = async ({ database }, from) =>
    (await server.query(database, `SELECT count(*)::int FROM ${from}`))[0].count;

  test("reacts once to another master's events, through a kill, a freeze and a crash of the database", async () => {
    const round = 25;
    await using cluster = await Cluster.start(server, {
      masters: 3,
      minions: { web1: 2 },
      files: { "salt/r.sls": NOTE },
      master: { reactor, reactor_minion_rate_max: 7, cluster_lease: 2 },
    });
    const noted = () => linesOf(`${cluster.fleet.minion("web1").root}/noted`).map(Number);
    let total = 0;
    async function amidReactions(fault) {
      cluster.fleet.scratch.write("salt/send.sls", sending(`${total}, ${total + round}`));
      total += round;
      await cluster.at(2).run("web1", "state.show_sls", "send");
      expect(await count(cluster, "events")).toBeGreaterThan(0);
      await fault();
      await until("the reactions", () => noted().length >= total);
    }
    await amidReactions(() => cluster.masters[0].stop("SIGKILL"));
    await amidReactions(async () => {
      cluster.masters[1].process.signal("SIGSTOP");
      await cluster.masters[2].process.says(/has left[\s\S]*has left/);
      cluster.masters[1].process.signal("SIGCONT");
    });
    await amidReactions(() => server.kill().then(() => server.start()));
    await until(
      "all to end",
      async () => (await count(cluster, "events")) + (await count(cluster, "hosts WHERE NOT is_final")) === 0,
    );
    expect(noted().sort((a, b) => a - b)).toEqual(Array.from({ length: total }, (_, n) => n));
  });

  test("has a follower refuse a flood, and passes over the reports on its reactions' runners", async () => {
    const size = 500_000;
    const room = Math.ceil(limits.reactorMinionBytesMax / size);
    await using cluster = await Cluster.start(server, {
      minions: { web1: 1 },
      files: {
        "salt/r.sls": `{% do salt['cmd.run']('until [ -e "$HOST_DIR/go" ]; do sleep 0.1; done', python_shell=True) %}`,
        "salt/own.sls": "again:\n  runner.test.arg: []\n",
        "salt/send.sls": sending(3 * room, `{'text': 'x' * ${size}}`),
      },
      master: { reactor: [...reactor, { "salt/run/*/ret": ["salt://own.sls"] }] },
    });
    const follower = cluster.at(1);
    await follower.run("web1", "state.show_sls", "send");
    expect((await follower.run("web1", "event.send", "site/go")).stdout).toContain("too many others wait");
    const stored = await count(cluster, "events");
    expect([stored >= room, stored <= 2 * room]).toEqual([true, true]);
    expect(cluster.masters[0].process.stderr).not.toContain("get no reaction");

    cluster.fleet.scratch.write("master/go", "");
    await until("the queue to empty", async () => (await count(cluster, "events")) === 0);
    await until("room", async () => (await follower.run("web1", "event.send", "site/go")).status === 0);

    await follower.runner("test.sleep", "0");
    const reactions = "jobs JOIN hosts USING (jid) WHERE starts_with(request_id, 'reaction:')";
    await until("a reaction", () => count(cluster, `${reactions} AND is_final`));
    await until("the reactor to settle", async () => (await count(cluster, "events")) === 0);
    expect(await count(cluster, reactions)).toBe(1);
  });

  test("keeps the store within both limits, and a follower's settings count only once it leads", async () => {
    const keep_jobs_bytes = 4_000_000;
    await using cluster = await Cluster.start(server, { masters: 1, master: { keep_jobs_bytes } });
    await cluster.addMaster({ keep_jobs_seconds: 0.1 }).start();
    await cluster.startMinion("web1", 1);
    const follower = cluster.at(1);
    for (let round = 0; round < 8; round++)
      await follower.run("web1", "cmd.run", "head -c 900000 /dev/zero | tr '\\0' x");
    await until("the size limit", async () => (await follower.master.status()).store_bytes <= keep_jobs_bytes);
    expect(await count(cluster, "jobs")).toBe(4);
    await cluster.masters[0].stop();
    await until("the age limit", async () => (await count(cluster, "jobs")) === 0);
  });

  test("announces each change of presence once, also one that falls in a hand-over", async () => {
    await using cluster = await Cluster.start(server, { master: { presence_events: true, cluster_lease: 3 } });
    const { fleet, masters } = cluster;
    const listener = fleet.background(["runner", "-c", masters[1].configDir, "state.event", "salt/presence/change"]);
    await until("the listener", async () => (await masters[1].status()).queues.event_listeners === 1);
    const changes = () =>
      Array.from(listener.stdout.matchAll(/\t(.*)\n/g), ([, json]) => JSON.parse(json)).flatMap((change) => [
        ...change.new.map((id) => `+${id}`),
        ...change.lost.map((id) => `-${id}`),
      ]);
    const heard = (change) =>
      until(
        () => `${change} in ${listener.stdout}`,
        () => changes().includes(change),
      );
    await cluster.startMinion("web1", 1);
    await heard("+web1");
    masters[0].process.signal("SIGSTOP");
    await fleet.minion("web1").stop();
    await heard("-web1");
    masters[0].process.signal("SIGCONT");
    await masters[0].process.says(/has lost its database[\s\S]*Joined the cluster/);
    await cluster.startMinion("web2", 0);
    await heard("+web2");
    expect(changes()).toEqual(["+web1", "-web1", "+web2"]);
  });
});
