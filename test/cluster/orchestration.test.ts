// Orchestrations run on one master of a cluster, and are seen and steered from any.
import { afterAll, beforeAll, describe, expect, test } from "bun:test";
import { atStep, command, MASTER, startOrchestration, startRunner } from "../orchestration/support.ts";
import { Cluster } from "../support/cluster.ts";
import { until } from "../support/fleet.ts";
import { COUNT, ended, HELD, release, runs, started, WAIT } from "../support/jobs.ts";
import { Postgres, postgresObstacle } from "../support/postgres.ts";

const waitFor = (name, more = {}) => ["salt.wait_for_event", { name, id_list: ["web2"], timeout: 30, ...more }];

describe.skipIf(Boolean(postgresObstacle))(
  `an orchestration${postgresObstacle ? ` (${postgresObstacle})` : ""}`,
  () => {
    let server: Postgres;
    beforeAll(async () => (server = await Postgres.start({ fsync: "off" })));
    afterAll(() => server[Symbol.asyncDispose]());
    const minions = { web1: 0, web2: 1 };

    test("is listed, watched and cancelled, with its children, at another master", async () => {
      await using cluster = await Cluster.start(server, { minions });
      const [other, own] = [cluster.at(0), cluster.at(1)];
      const orchestration = startOrchestration(own, { hold: command("*", HELD), never: command("*", COUNT) });
      for (const minion of own.minions.values()) await started(minion);
      const { jid, children, master } = await atStep(other, "salt.function hold");
      expect(master).toContain("127.0.0.2");
      expect(Object.keys(await other.runner("jobs.active")).sort()).toEqual([jid, ...children].sort());
      const watch = startRunner(other, "jobs.watch", jid);
      await other.runner("jobs.cancel", jid);
      expect((await watch.finished).status).toBe(1);
      expect((await orchestration.command.finished).status).not.toBe(0);
      await other.reaches(jid, MASTER, "cancelled");
      for (const id in minions) await own.reaches(children[0], id, "cancelled");
      expect(runs(own)).toEqual([1, 1]);
    });

    test("outlasts a crash of the database and a restart of its master, and hears each event once", async () => {
      await using cluster = await Cluster.start(server, { minions });
      const [own, other] = [cluster.at(0), cluster.at(1)];
      const listener = startRunner(other, "state.event", "app/*");
      const orchestration = startOrchestration(own, {
        hold: command("*", HELD),
        early: waitFor("app/early"),
        away: waitFor("app/away"),
        twice: waitFor("app/early", { timeout: 0 }),
        last: command("*", COUNT),
      });
      for (const minion of own.minions.values()) await started(minion);
      await until("the listener", async () => (await other.master.status()).queues.event_listeners === 1);
      await server.kill();
      release(...own.minions.values());
      await listener.says("Lost the event bus");
      await server.start();
      await listener.says("Listening again");
      await atStep(other, "salt.wait_for_event early");
      await other.run("web2", "event.send", "app/early");
      const { jid } = await atStep(other, "salt.wait_for_event away");
      await own.master.stop();
      await other.reaches(jid, MASTER, "unreachable");
      await cluster.connected(1, 2);
      await other.run("web2", "event.send", "app/away");
      await own.master.start();
      const { steps } = await orchestration.ended();
      const results = Object.fromEntries(Object.entries(steps).map(([id, { result }]) => [id, result]));
      expect(results).toEqual({ hold: true, early: true, away: true, twice: false, last: true });
      expect(runs(own)).toEqual([2, 2]);
      expect(listener.stdout.match(/^app\/\w+/gm)).toEqual(["app/early", "app/away"]);
    });

    test("is unreachable when its master has gone, can be ended, and stays ended if that master returns", async () => {
      await using cluster = await Cluster.start(server, { master: { cluster_lease: 2 } });
      const [own, other] = [cluster.at(0), cluster.at(1)];
      startOrchestration(own, { hold: ["cmd.run", { name: WAIT }] }, "--async");
      const { jid, pid } = await atStep(other, "cmd.run hold");
      await own.master.stop("SIGKILL");
      expect((await other.reaches(jid, MASTER, "unreachable")).cause).toContain("has left the cluster");
      await other.runner("jobs.cancel", jid);
      expect((await other.reaches(jid, MASTER, "cancelled")).cause).toContain("out of the cluster");
      await own.master.start();
      await ended(pid);
      expect(await own.runner("jobs.master")).toEqual([]);
    });

    test("ends with its command even without the database, and a refused submission makes no job", async () => {
      await using cluster = await Cluster.start(server, { masters: 1 });
      const { fleet } = cluster;
      const orchestration = startOrchestration(fleet, { hold: ["cmd.run", { name: WAIT }] });
      const { jid } = await atStep(fleet, "cmd.run hold");
      await server.kill();
      await fleet.master.process.says("has lost its database");
      const refused = await startRunner(fleet, "test.sleep", "0").finished;
      await orchestration.command.stop("SIGKILL");
      await server.start();
      expect(refused).toMatchObject({ status: 1, stderr: expect.stringContaining("lost its database") });
      await fleet.reaches(jid, MASTER, "cancelled");
      expect(Object.keys(await fleet.runner("jobs.list_jobs"))).toEqual([jid]);
    });
  },
);
