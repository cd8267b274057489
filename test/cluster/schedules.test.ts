// The master's schedule in a cluster.
import { afterAll, beforeAll, describe, expect, test } from "bun:test";
import { Cluster } from "../support/cluster.ts";
import { until } from "../support/fleet.ts";
import { Postgres, postgresObstacle } from "../support/postgres.ts";

const names = async (fleet) => Object.keys(await fleet.runner("schedule.list", "return_yaml=False")).sort();

describe.skipIf(Boolean(postgresObstacle))(
  `a cluster's schedule${postgresObstacle ? ` (${postgresObstacle})` : ""}`,
  () => {
    let server: Postgres;
    beforeAll(async () => (server = await Postgres.start({ fsync: "off" })));
    afterAll(() => server[Symbol.asyncDispose]());

    /** The job's records, by the id of the run. */
    async function runsOf({ database }, name) {
      const sql =
        "SELECT jid, request_id, hosts.record FROM jobs JOIN hosts USING (jid) WHERE starts_with(request_id, $1)";
      const found = await server.query(database, sql, `schedule/${name}/`);
      return found
        .map(({ jid, request_id, record }) => ({ jid, id: request_id.split("/")[2], ...record }))
        .sort((a, b) => a.id.localeCompare(b.id));
    }

    test("each tick is run or recorded once, through a kill, a freeze, a restart and a crash of the database", async () => {
      const often = { function: "test.arg", maxrunning: 50 };
      const schedule = {
        interval: { ...often, seconds: 1 },
        cron: { ...often, cron: "* * * * * *" },
        boot: { ...often, days: 1, run_on_start: true },
      };
      await using cluster = await Cluster.start(server, { master: { schedule, cluster_lease: 2 } });
      const [first, second] = cluster.masters;
      async function goesOn() {
        const since = Date.now();
        const hasRun = ({ sentAt, status }) => sentAt > since && status === "returned";
        await until("a further run", async () => (await runsOf(cluster, "cron")).some(hasRun));
      }
      await goesOn();
      await first.stop("SIGKILL");
      await goesOn();
      await first.start();
      second.process.signal("SIGSTOP");
      await goesOn();
      second.process.signal("SIGCONT");
      await second.process.says(/has lost its database[\s\S]*Joined the cluster/);
      await first.stop();
      await goesOn();
      await first.start();
      await server.kill();
      await server.start();
      await goesOn();

      for (const [name, step] of [
        ["interval", 1],
        ["cron", 1000],
      ]) {
        const runs = await runsOf(cluster, name);
        const ticks = runs.flatMap(({ id, cause }) => {
          const length = Number(/missed (\d+) runs/.exec(cause)?.[1] ?? 1);
          return Array.from({ length }, (_, index) => Number(id.replace("n", "")) + index * step);
        });
        expect(ticks).toEqual(ticks.map((_, index) => ticks[0] + index * step));
        // An interval that began anew at a hand-over would have fewer ticks than seconds.
        const times = runs.flatMap(({ sentAt }) => sentAt ?? []);
        expect(Math.abs(ticks.length - 1 - (times.at(-1) - times[0]) / 1000)).toBeLessThan(2.5);
      }
      expect(await runsOf(cluster, "boot")).toHaveLength(1);
    }, 90_000);

    test("any master edits, shows and runs it, and it moves with a master between the stores", async () => {
      await using cluster = await Cluster.start(server, { masters: 1, master: { store: undefined } });
      const [lone, store] = [cluster.at(0), server.url(cluster.database)];
      await lone.runner("schedule.add", "own", "function=test.arg", "hours=1");
      const dueAt = await lone.runner("schedule.show_next_fire_time", "own");
      await lone.master.stop();
      lone.master.configure({ store });
      await lone.master.start();
      await cluster.addMaster().start();
      const [leader, follower] = [lone, cluster.at(1)];
      expect(await follower.runner("schedule.show_next_fire_time", "own")).toEqual(dueAt);

      await Promise.all([
        leader.runner("schedule.add", "a", "function=test.arg", "hours=1"),
        follower.runner("schedule.add", "b", "function=test.sleep", "job_args=[60]", "hours=1"),
      ]);
      expect(await names(leader)).toEqual(["a", "b", "own"]);
      expect((await follower.runner("schedule.delete", "a", "persist=False")).comment).toContain("in a cluster");
      expect((await follower.runner("schedule.run_job", "b")).result).toBe(true);
      expect(await follower.runner("schedule.job_status", "b")).toHaveProperty("_last_run");
      expect((await leader.runner("schedule.run_job", "b")).comment).toContain("maxrunning");

      // Each side changes while the other is away.
      await follower.master.stop();
      await leader.runner("schedule.delete", "a");
      await follower.runner("schedule.add", "c", "function=test.arg", "hours=1");
      await follower.master.start();
      expect(await names(follower)).toEqual(["b", "c", "own"]);
      expect(await names(leader)).toEqual(["b", "c", "own"]);

      await follower.master.stop();
      follower.master.configure({ store: undefined });
      await follower.master.start();
      expect(await names(follower)).toEqual(["b", "c", "own"]);
      expect(await follower.runner("schedule.show_next_fire_time", "own")).toEqual(dueAt);
    });

    test("a run whose master has gone gives up its place, and no edit is taken without the database", async () => {
      const schedule = { long: { function: "test.sleep", args: [60], seconds: 1 } };
      await using cluster = await Cluster.start(server, { master: { schedule, reconnect_grace: 1 } });
      const statuses = async () => (await runsOf(cluster, "long")).map(({ status }) => status);
      await until("a run", async () => (await statuses()).includes("running"));
      await cluster.masters[0].stop();
      await until("the next run", async () => /unreachable.*skipped.*running/.test(String(await statuses())));

      await server.kill();
      const refused = await cluster.at(1).runner("schedule.delete", "long");
      await server.start();
      expect(refused).toMatchObject({ result: false, comment: expect.stringContaining("lost its database") });
      expect(await names(cluster.at(1))).toEqual(["long"]);
    });
  },
);
