// Jobs across the masters of a cluster.
import { afterAll, beforeAll, describe, expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { Cluster } from "../support/cluster.ts";
import { freePort, until } from "../support/fleet.ts";
import { Postgres, postgresObstacle } from "../support/postgres.ts";
import { Relay } from "../support/relay.ts";

/** Notes its start, and ends when the test lets it. */
const HELD = 'echo run >> "$HOST_DIR/runs"; until [ -e "$HOST_DIR/../go" ]; do sleep 0.05; done; echo done';
const runsOn = ({ fleet }, id) => readFileSync(`${fleet.minion(id).root}/runs`, "utf8");

describe.skipIf(Boolean(postgresObstacle))(`a cluster${postgresObstacle ? ` (${postgresObstacle})` : ""}`, () => {
  let server: Postgres;
  beforeAll(async () => (server = await Postgres.start({ fsync: "off" })));
  afterAll(() => server[Symbol.asyncDispose]());
  const minions = { web1: 0, web2: 1, web3: 1 };
  const ALL = { web1: true, web2: true, web3: true };

  test("any master takes any command for any host, and all hear its events", async () => {
    await using cluster = await Cluster.start(server, { minions });
    const [first, second] = [cluster.at(0), cluster.at(1)];
    const listener = first.background(["runner", "-c", first.master.configDir, "state.event"]);
    await until("the listener", async () => (await first.master.status()).queues.event_listeners === 1);
    expect(await first.results("*", "test.ping")).toEqual(ALL);
    expect(await second.results("-G", "kernel:Linux", "test.ping")).toEqual(ALL);
    const large = await first.results(
      "web2",
      "cmd.run",
      `head -c 300000 /dev/zero | tr '\\0' x # ${"y".repeat(70_000)}`,
    );
    expect(large.web2).toBe("x".repeat(300_000));
    expect((await first.run("--follow", "web2", "cmd.run", "echo live; sleep 0.3")).stderr).toContain("live");

    await second.run("web2", "event.send", "site/hello");
    const jid = await second.submit("web3", "test.echo", "far");
    await until(
      () => listener.stdout,
      () => listener.stdout.includes(`salt/job/${jid}/ret/web3`),
    );
    expect(
      listener.stdout.match(new RegExp(`site/hello\\s|salt/job/${jid}/\\S+`, "g")).map((tag) => tag.trim()),
    ).toEqual(["site/hello", `salt/job/${jid}/new`, `salt/job/${jid}/ret/web3`]);

    await first.runner("labels.set", "web2", "role=db");
    expect(await second.results("-C", "T@role:db", "test.ping")).toEqual({ web2: true });
    const { cluster: report } = await second.master.status();
    expect(Object.values(report.masters).map(({ minions, is_leader }) => [minions, is_leader])).toEqual([
      [1, true],
      [2, false],
    ]);

    await first.key("-yd", "web2");
    await second.master.process.says("Link closed: its key was withdrawn. minion=web2");
    for (const { process } of cluster.masters) expect(process.stderr).not.toMatch(/ERROR/);
  });

  test("when the master that took a job is killed, the other gets every return, and each host ran it once", async () => {
    await using cluster = await Cluster.start(server, { minions });
    const jid = await cluster.at(0).submit("*", "cmd.run", HELD);
    for (const id in minions) await cluster.at(1).reaches(jid, id, "running");
    await cluster.masters[0].stop("SIGKILL");
    cluster.fleet.scratch.write("go", "");
    for (const id in minions) await cluster.at(1).reaches(jid, id, "returned", 10_000);
    expect(Object.keys(minions).map((id) => runsOn(cluster, id))).toEqual(["run\n", "run\n", "run\n"]);
  });

  test("another master finishes the batch of a leader that froze, and that one does no harm when it wakes", async () => {
    await using cluster = await Cluster.start(server, { minions, master: { cluster_lease: 2, heartbeat_interval: 1 } });
    const jid = await cluster.at(0).submit("-b", "1", "*", "cmd.run", HELD);
    await cluster.at(1).reaches(jid, "web1", "running");
    cluster.masters[0].process.signal("SIGSTOP");
    cluster.fleet.scratch.write("go", "");
    for (const id in minions) await cluster.at(1).reaches(jid, id, "returned");
    cluster.masters[0].process.signal("SIGCONT");
    await cluster.masters[0].process.says(/has lost its database[\s\S]*Joined the cluster/);
    expect(await cluster.at(0).results("*", "test.ping")).toEqual(ALL);
    expect(Object.keys(minions).map((id) => runsOn(cluster, id))).toEqual(["run\n", "run\n", "run\n"]);
  });

  test("without the database a master acknowledges nothing and says so, and all resumes by itself", async () => {
    await using own = await Postgres.start({ fsync: "off" });
    await using cluster = await Cluster.start(own, { minions });
    const waiting = cluster.at(0).startRun("--out=json", "--static", "*", "cmd.run", HELD);
    await until("the job to start", () =>
      Object.keys(minions).every((id) => Bun.file(`${cluster.fleet.minion(id).root}/runs`).size),
    );
    await own.kill();
    cluster.fleet.scratch.write("go", "");
    await cluster.masters[1].process.says("has lost its database");
    expect((await cluster.masters[1].status()).cluster.state).toBe("lost");
    expect(await cluster.at(1).run("*", "test.ping")).toMatchObject({
      status: 1,
      stderr: expect.stringContaining("lost its database"),
    });
    await own.start();
    expect(JSON.parse((await waiting.finished).stdout)).toEqual({ web1: "done", web2: "done", web3: "done" });
    expect(await cluster.at(1).runner("jobs.list_jobs").then(Object.keys)).toHaveLength(1);
    expect(await cluster.at(1).results("*", "test.ping")).toEqual(ALL);
  });

  test("after a failover that loses commits, nothing runs twice, and what is unknown is said to be", async () => {
    await using own = await Postgres.start({ fsync: "off" });
    await using cluster = await Cluster.start(own, { minions: { web1: 0, web2: 1 } });
    const [first, second] = [cluster.at(0), cluster.at(1)];
    const jid = await first.submit("-b", "1", "*", "cmd.run", HELD);
    await second.reaches(jid, "web1", "running");
    const standby = own.scratch.path("standby");
    await own.tool(
      "pg_basebackup",
      "-h",
      "127.0.0.1",
      "-p",
      String(own.port),
      "-U",
      "saltbox",
      "-D",
      standby,
      "-c",
      "fast",
      "-N",
    );
    cluster.fleet.scratch.write("go", "");
    await second.reaches(jid, "web2", "returned");

    await own.kill();
    own.own(own.scratch.write("standby/standby.signal", ""));
    await Object.assign(own, { dataDir: standby }).start();
    await cluster.masters[0].process.says(/is a standby/);
    await own.tool("pg_ctl", "promote", "-D", standby);
    for (const { process } of cluster.masters) await process.says(/has lost its database[\s\S]*Joined the cluster/);
    expect((await first.reaches(jid, "web1", "died")).cause).toContain("failed over");
    expect((await second.reaches(jid, "web2", "died")).cause).toContain("not run again");
    expect(["web1", "web2"].map((id) => runsOn(cluster, id))).toEqual(["run\n", "run\n"]);
  });

  test("a submission whose commit is never answered is one job", async () => {
    await using cluster = await Cluster.start(server, { minions: { web1: 0 } });
    const [host, port] = ["127.0.0.1", freePort()];
    using relay = await Relay.between([
      { host, port },
      { host, port: server.port },
    ]);
    await cluster.addMaster({ store: server.url(cluster.database, port) }).start();
    // The commit waits at the database for this lock, while its answer is cut off.
    await using sql = new Bun.SQL(server.url(cluster.database), { max: 1 });
    await sql`BEGIN`;
    await sql`LOCK saltbox.jobs IN SHARE MODE`;
    cluster.fleet.scratch.write("go", "");
    const command = cluster.at(2).startRun("web1", "cmd.run", HELD);
    await until("the commit", async () => (await sql`SELECT FROM pg_locks WHERE NOT granted`).length > 0);
    relay.silence("down");
    await sql`COMMIT`;
    await until("the job", () => Bun.file(`${cluster.fleet.minion("web1").root}/runs`).size);
    relay.allow();
    relay.cut();
    expect(await command.finished).toMatchObject({ status: 0, stdout: "web1:\n    done\n" });
    expect(Object.keys(await cluster.at(0).runner("jobs.list_jobs"))).toHaveLength(1);
  });
});
