// The API, the dashboard's data and the monitoring routes on each master of a cluster.
import { afterAll, beforeAll, describe, expect, test } from "bun:test";
import { ApiClient, CLIENTS, EVERYTHING, PASSWORD } from "../api/support.ts";
import { reads, scrape } from "../monitoring/support.ts";
import { runProcess } from "../support/binary.ts";
import { Cluster } from "../support/cluster.ts";
import { freePort, until } from "../support/fleet.ts";
import { PASSWORD as DATABASE_PASSWORD, Postgres, postgresObstacle } from "../support/postgres.ts";

const PING = [{ client: "local", tgt: "*", fun: "test.ping" }];

describe.skipIf(Boolean(postgresObstacle))(`a cluster's API${postgresObstacle ? ` (${postgresObstacle})` : ""}`, () => {
  let server: Postgres;
  beforeAll(async () => (server = await Postgres.start({ fsync: "off" })));
  afterAll(() => server[Symbol.asyncDispose]());

  async function start() {
    const [first, second] = [freePort(), freePort()].map((port) => ({ host: "127.0.0.1", port }));
    const access = { sharedsecret: PASSWORD, external_auth: { sharedsecret: { admin: EVERYTHING } } };
    const master = { ...access, netapi_enable_clients: CLIENTS, rest_cherrypy: first, cluster_lease: 2 };
    const cluster = await Cluster.start(server, { masters: 1, minions: { web1: 0 }, master });
    await cluster.addMaster({ rest_cherrypy: second }).start();
    await cluster.startMinion("web2", 1);
    return Object.assign(cluster, {
      apis: [first, second].map(({ port }) => new ApiClient(`http://127.0.0.1:${port}`)),
    });
  }

  test("logins and tokens hold at every master until they are ended at any, and sums over masters are right", async () => {
    await using cluster = await start();
    const [first, second] = cluster.apis;
    const token = (...words) => cluster.fleet.command(["token", "-c", cluster.masters[0].configDir, ...words]);
    const lasting = (await token("create", "--api", "--user", "admin", "--eauth", "sharedsecret")).stdout.trim();
    const [id] = Object.keys((await token("list", "--out=json")).json());
    const session = await first.logIn();
    for (const [secret, end] of [
      [lasting, () => token("revoke", id)],
      [session.token, () => session.post("/logout")],
    ]) {
      const there = new ApiClient(second.url, secret);
      await using events = await there.events();
      await using live = await there.events("/saltbox/data/live");
      expect((await there.post("/", PING)).body).toEqual({ return: [{ web1: true, web2: true }] });
      expect(JSON.stringify((await there.get("/saltbox/data/fleet")).body)).toMatch(/web1.*web2/);
      await session.post("/hook/hello", {});
      await events.next("salt/netapi/hook/hello");
      await end();
      expect((await there.post("/", PING)).status).toBe(401);
      await Promise.all([events.ended, live.ended]);
      expect(live.text).toContain('"reason":"login"');
    }

    const scrapes = await Promise.all(cluster.apis.map((api) => scrape({ api })));
    const sums = {
      "saltbox_hosts{state=connected}": 2,
      "saltbox_keys{state=accepted}": 2,
      "saltbox_job_hosts_finished_total{side=minion,origin=request,status=returned}": 4,
      saltbox_cluster_links: 2,
      saltbox_cluster_members: 2,
      saltbox_cluster_leader: 1,
      saltbox_cluster_database_lost: 0,
    };
    const sum = (series) => [series, (scrapes[0][series] ?? 0) + (scrapes[1][series] ?? 0)];
    expect(Object.fromEntries(Object.keys(sums).map(sum))).toEqual(sums);
  });

  test.each([
    ["crashed", () => server.kill(), () => server.start()],
    ["frozen", () => server.signalAll("SIGSTOP"), () => server.signalAll("SIGCONT")],
  ])("while the database is %s each route says so, and all recover", async (_, fail, mend) => {
    await using cluster = await start();
    const api = cluster.apis[1];
    const admin = await api.logIn();
    await using events = await admin.events();
    await fail();
    try {
      const answers = await Promise.all([
        ...Array.from({ length: 8 }, () => admin.post("/", PING)),
        admin.get("/events"),
        admin.get("/saltbox/data/jobs"),
        api.post("/login", { username: "admin", password: PASSWORD, eauth: "sharedsecret" }),
      ]);
      await events.ended;
      answers.push(await api.get("/health"));
      expect(answers.at(-1).body.status).toBe("database-lost");
      for (const { status, body } of answers) {
        expect([status, JSON.stringify(body)]).toEqual([503, expect.stringContaining("lost its database")]);
        expect(JSON.stringify(body)).not.toContain(DATABASE_PASSWORD);
      }
      const remote = { "X-Forwarded-For": "192.0.2.7" };
      expect((await api.get("/health", remote)).body).toEqual({ status: "database-lost" });
      expect((await admin.get("/metrics", remote)).body).toEqual({
        status: 503,
        return: "This master has lost its database.",
      });
      const lost = await reads({ api }, { saltbox_cluster_database_lost: 1, saltbox_store_writable: 0 });
      expect(lost["saltbox_hosts{state=disconnected}"]).toBeUndefined();
    } finally {
      await mend();
    }
    await until("health", async () => (await api.get("/health")).status === 200);
    await reads({ api }, { saltbox_cluster_database_lost: 0 });
    expect(await cluster.at(1).runner("jobs.list_jobs")).toEqual({});
    expect((await admin.post("/", PING)).body).toEqual({ return: [{ web1: true, web2: true }] });
  });

  test.skipIf(!Bun.which("promtool"))("promtool passes the cluster's rules", async () => {
    expect(await runProcess(["promtool", "test", "rules", `${import.meta.dir}/alerts.test.yml`])).toMatchObject({
      status: 0,
    });
  });
});
