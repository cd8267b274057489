// The two engines hold the same, and `saltbox store copy` moves it between them.
import { Database } from "bun:sqlite";
import { afterAll, beforeAll, describe, expect, test } from "bun:test";
import { existsSync, mkdirSync, readdirSync, statSync } from "node:fs";
import { visitStore } from "../../src/store/open.ts";
import { TABLES } from "../../src/store/transfer.ts";
import { runSaltbox, Scratch, saltbox } from "../support/binary.ts";
import { Cluster } from "../support/cluster.ts";
import { Fleet, Running, until } from "../support/fleet.ts";
import { PASSWORD, Postgres, postgresObstacle } from "../support/postgres.ts";
import { contentsOf, play, randomHistory } from "./histories.ts";
import { finishedJob, pruneAll, putKey } from "./samples.ts";

async function visiting(settings, work) {
  if (settings.data_dir) mkdirSync(settings.data_dir, { recursive: true, mode: 0o700 });
  const store = await visitStore(settings);
  return await work(store).finally(() => store.close());
}

describe.skipIf(Boolean(postgresObstacle))(`two engines${postgresObstacle ? ` (${postgresObstacle})` : ""}`, () => {
  let server: Postgres;
  beforeAll(async () => (server = await Postgres.start({ fsync: "off" })));
  afterAll(() => server[Symbol.asyncDispose]());

  class Stage extends Scratch {
    words = (from, to) => ["store", "copy", "-c", this.root, "--from", this.wordFor(from), "--to", this.wordFor(to)];
    wordFor = (end) => end.store ?? (end.data_dir ? `${end.data_dir}/store.sqlite` : end);
    file = (name) => ({ data_dir: this.path(name) });
    copy = (from, to) => runSaltbox(this.words(from, to));

    async database() {
      const name = await server.newDatabase();
      return { store: server.url(name), query: (text) => server.query(name, text) };
    }
  }

  test.each([1, 2, 3, 4])("random changes leave both with the same contents (seed %d)", async (seed) => {
    using stage = new Stage();
    const history = randomHistory(seed, 200);
    const outcome = async (store) => ({ held: await play(store, history), ...(await contentsOf(store)) });
    const [embedded, shared] = await Promise.all([
      visiting(stage.file("a"), outcome),
      visiting(await stage.database(), outcome),
    ]);
    expect(new Set(embedded.held).size).toBe(2);
    expect(shared).toEqual(embedded);
  });

  test("a copy keeps everything, through each pair of engines", async () => {
    using stage = new Stage();
    const chain = [stage.file("a"), await stage.database(), await stage.database(), stage.file("b"), stage.file("c")];
    const event = { op: "addEvent", event: { tag: "t", chainMark: 0, data: new Uint8Array() } };
    const lastEvent = async (store) => (await store.events(0, 1000)).at(-1).number;
    const link = { master: 1, journalId: "j" };
    const spent = await visiting(chain[0], async (store) => {
      await play(store, randomHistory(7, 200));
      const token = {
        id: "t1",
        createdAt: 1,
        expiresAt: 9,
        usesMax: 1,
        uses: 0,
        pattern: "*",
        labels: new Uint8Array(),
      };
      await store.write([
        { op: "forgetMinion", id: "web2", cause: "", at: 1 },
        { op: "deleteKey", key: putKey("web2").key },
        { op: "deleteToken", id: "t1" },
        { op: "addToken", token },
        { op: "spendToken", use: { token: "t1", minion: "web2", publicKey: "k1" }, at: 2 },
        { op: "putMinion", id: "linked", presence: { isConnected: true, link } },
        // More rows than a page has, and more bytes.
        ...Array.from({ length: 2500 }, (_, index) => putKey(`host${index}`)),
        ...[900, 901, 902].flatMap((index) => finishedJob(index, new Uint8Array(3e6).fill(index))),
        event,
      ]);
      const number = await lastEvent(store);
      await store.write([{ op: "deleteEvent", number }]);
      return number;
    });
    const original = await visiting(chain[0], contentsOf);
    original.minions.find(({ id }) => id === "linked").presence = { isConnected: true };
    for (const [index, to] of chain.slice(1).entries()) {
      const copied = await stage.copy(chain[index], to);
      expect(copied).toMatchObject({ status: 0, stderr: "" });
      expect(copied.stdout.match(/^ {2}.*: +[1-9]\d*$/gm)).toHaveLength(TABLES.length);
      expect(copied.stdout).not.toContain(PASSWORD);
      expect(await visiting(to, contentsOf)).toEqual(original);
    }
    expect(statSync(stage.path("b/store.sqlite")).mode & 0o777).toBe(0o600);
    for (const end of chain.slice(1))
      expect(await visiting(end, (store) => store.write([event]).then(() => lastEvent(store)))).toBe(spent + 1);
  });

  test("copied jobs count for keep_jobs_bytes as those made in place do", async () => {
    using stage = new Stage();
    const [file, copy, native] = [stage.file("a"), await stage.database(), await stage.database()];
    const history = randomHistory(8, 100).map((changes) => changes.filter(({ op }) => op !== "updateJob"));
    for (const end of [file, native]) await visiting(end, (store) => play(store, history));
    expect((await stage.copy(file, copy)).status).toBe(0);
    const sizes = async (store) => [
      await store.sizeBytes(),
      await pruneAll(store, { bytesMax: 0 }),
      await store.sizeBytes(),
    ];
    const expected = await visiting(native, sizes);
    expect(expected[1]).toBeGreaterThan(0);
    expect(await visiting(copy, sizes)).toEqual(expected);
  });

  test("no table or column of either engine is left out", async () => {
    using stage = new Stage();
    const [file, database] = [stage.file("a"), await stage.database()];
    for (const end of [file, database]) await visiting(end, async () => {});
    const copied = new Set(
      TABLES.flatMap(({ name, columns }) => Object.keys(columns).map((column) => `${name}.${column}`)),
    );
    const others = (rows) => rows.map(({ name }) => name).filter((name) => !copied.has(name));
    using sqlite = new Database(stage.wordFor(file));
    const embedded =
      sqlite.query(`SELECT t.name || '.' || c.name AS name FROM sqlite_schema t, pragma_table_info(t.name) c
      WHERE t.type = 'table' AND t.name NOT IN ('sqlite_sequence', 'hosts')`);
    expect(others(embedded.all())).toEqual([]);
    const shared = await database.query(`SELECT table_name || '.' || column_name AS name FROM information_schema.columns
      JOIN pg_tables ON (schemaname, tablename) = (table_schema, table_name)
      WHERE schemaname = 'saltbox' AND tablename NOT IN ('cluster', 'members', 'feed', 'shared') ORDER BY 1`);
    const derived = [
      "hosts.changed_at",
      "hosts.is_final",
      "hosts.standing",
      "jobs.bytes",
      "jobs.origin",
      "jobs.search",
    ];
    expect(others(shared)).toEqual(derived);
  });

  test("what cannot be copied is refused, and no password is shown", async () => {
    using stage = new Stage({ "notes.txt": "not a store\n".repeat(50) });
    const [file, other, database, empty] = [
      stage.file("a"),
      stage.file("b"),
      await stage.database(),
      await stage.database(),
    ];
    for (const end of [file, other, database]) await visiting(end, (store) => store.write([putKey("web1")]));
    const cases = [
      [file, database, "is not empty: it has keys"],
      [database, other, "is not empty: it has keys"],
      [database, stage.path("notes.txt"), "is not a saltbox store"],
      [stage.path("notes.txt"), empty, "is not a saltbox store"],
      [stage.path("absent"), empty, "There is no /"],
      [empty, stage.file("c"), "There is no store in the database"],
      [database, database, "Both ends are"],
      [file, database.store.replace("saltbox:", "saltbox:x"), "password authentication failed"],
      [file, database.store.replace("://", ":/"), "is not a URL"],
      [file, `host=db password=${PASSWORD}`, "is not a URL"],
    ];
    for (const [from, to, message] of cases) {
      const { status, stderr } = await stage.copy(from, to);
      expect([status > 0, stderr]).toEqual([true, expect.stringContaining(message)]);
      expect(stderr).not.toContain(PASSWORD);
    }
    expect(await empty.query("SELECT FROM pg_namespace WHERE nspname = 'saltbox'")).toEqual([]);
  });

  test("a copy that reads back wrong is not kept", async () => {
    using stage = new Stage();
    const [file, database] = [stage.file("a"), await stage.database()];
    await visiting(file, (store) => store.write([putKey("web1"), ...finishedJob(1, new Uint8Array([1, 2]))]));
    await visiting(database, async () => {});
    await database.query(`CREATE FUNCTION spoil() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN NEW.body = '\\x0103'; RETURN NEW; END $$;
      CREATE TRIGGER spoil BEFORE INSERT ON saltbox.bodies FOR EACH ROW EXECUTE FUNCTION spoil()`);
    expect((await stage.copy(file, database)).stderr).toContain("differs from the original in its table 'bodies'");
    expect(await database.query("SELECT FROM saltbox.keys")).toEqual([]);
  });

  test("a copy that is killed leaves an empty target, and keeps masters off meanwhile", async () => {
    using stage = new Stage();
    const [file, database, back] = [stage.file("a"), await stage.database(), stage.file("b")];
    await visiting(file, (store) => store.write([putKey("web1"), ...finishedJob(1, new Uint8Array([1]))]));
    await visiting(database, async () => {});
    async function killHalfway(from, to, lockMode) {
      await using sql = new Bun.SQL(database.store, { max: 1 });
      await sql.unsafe(`BEGIN; LOCK saltbox.bodies IN ${lockMode} MODE`);
      const copy = new Running([...saltbox, ...stage.words(from, to)]);
      await until(
        "the copy to wait",
        async () => (await database.query("SELECT FROM pg_locks WHERE NOT granted")).length,
      );
      await expect(visitStore(database)).rejects.toThrow("'saltbox store copy' is at work on it");
      await copy.stop("SIGKILL");
      await sql.unsafe("ROLLBACK");
      await until(
        "its lock to go",
        async () => !(await database.query("SELECT FROM pg_locks WHERE locktype = 'advisory'")).length,
      );
    }
    await killHalfway(file, database, "SHARE");
    expect(await database.query("SELECT FROM saltbox.keys")).toEqual([]);
    expect((await stage.copy(file, database)).status).toBe(0);
    await killHalfway(database, back, "ACCESS EXCLUSIVE");
    expect(existsSync(stage.wordFor(back))).toBe(false);
    expect((await stage.copy(database, back)).status).toBe(0);
    expect(readdirSync(back.data_dir).sort()).toEqual(["store.lock", "store.sqlite"]);
  });

  test("a fleet moves to PostgreSQL and back, and its unfinished jobs carry on", async () => {
    await using fleet = await Fleet.start({ minions: ["web1", "away"], master: { store: "embedded" } });
    const { master, scratch } = fleet;
    const store = server.url(await server.newDatabase()).replace(`:${PASSWORD}`, "");
    const copy = (...words) => fleet.command(["store", "copy", "-c", master.configDir, ...words]);
    const gated = (gate) =>
      `echo ${gate} >> $HOST_DIR/runs; until [ -e ${scratch.path(gate)} ]; do sleep 0.05; done; echo ${gate}`;
    await fleet.minion("away").stop();
    const queued = await fleet.submit("--deliver-within=1h", "away", "test.echo", "late");
    const first = await fleet.submit("web1", "cmd.run", gated("first"));
    await fleet.reaches(first, "web1", "running");

    master.configure({ store, store_password_file: scratch.write("password", PASSWORD), auto_accept: false });
    expect((await copy("--from", "embedded")).stderr).toContain("A master or another command is using");
    await master.stop();
    expect((await copy("--from", "embedded")).status).toBe(0);
    await master.start();
    expect(master.process.stderr).not.toContain("store copy");
    scratch.write("first", "");
    await fleet.reaches(first, "web1", "returned");
    const second = await fleet.submit("web1", "cmd.run", gated("second"));
    await fleet.reaches(second, "web1", "running");

    expect((await copy("--to", scratch.path("spare.sqlite"))).stderr).toContain(
      "A saltbox master is running on the database",
    );
    await master.stop();
    expect((await copy("--to", "embedded")).stderr).toContain("Move it away first");
    master.configure({ data_dir: `${master.root}/second` });
    expect((await copy("--to", "embedded")).status).toBe(0);
    master.configure({ store: "embedded" });
    await master.start();
    scratch.write("second", "");
    await fleet.minion("away").start();
    await Promise.all([fleet.reaches(second, "web1", "returned"), fleet.reaches(queued, "away", "returned")]);
    expect(await fleet.runner("jobs.lookup_jid", first)).toEqual({ web1: "first" });
    expect(await Bun.file(`${fleet.minion("web1").root}/runs`).text()).toBe("first\nsecond\n");
  });

  test("a master that was given a database and no copy says so, as does doctor", async () => {
    await using fleet = await Fleet.start();
    const { master } = fleet;
    await Promise.all([fleet.minion("web1").stop(), master.stop()]);
    master.configure({ store: server.url(await server.newDatabase()) });
    const advice = "saltbox store copy --from embedded";
    expect((await fleet.command(["doctor", "master", "-c", master.configDir])).stdout).toContain(advice);
    await master.start();
    expect(master.process.stderr).toContain(advice);
    const copy = () => fleet.command(["store", "copy", "--from", "embedded", "-c", master.configDir]);
    expect((await copy()).stderr).toContain("A saltbox master is running on the database");
    await master.stop();
    expect((await copy()).status).toBe(0);
  });

  test("a running cluster is backed up, and restored into a new database or onto one host", async () => {
    await using cluster = await Cluster.start(server, { masters: 2, minions: { web1: 1 } });
    const { fleet } = cluster;
    const { master, scratch } = fleet;
    const given = (...words) => fleet.command([...words, "-c", master.configDir]);
    const jid = await fleet.submit("web1", "test.echo", "kept");
    await fleet.reaches(jid, "web1", "returned");
    await cluster.at(1).runner("schedule.add", "tidy", "function=jobs.active", "days=7");
    const schedule = () => fleet.runner("schedule.list", "return_yaml=False");
    await until("the schedule to spread", async () => (await schedule()).tidy);
    const archive = scratch.path("b.tar");
    expect(await given("backup", archive)).toMatchObject({
      status: 0,
      stdout: expect.stringMatching(/Accepted keys: +1\n/),
    });
    expect((await given("doctor", "master")).stdout).toContain("Masters on it: 2.");
    expect((await given("restore", archive)).stderr).toContain("A saltbox master is running on the database");
    await Promise.all(cluster.masters.map((each) => each.stop()));
    expect((await given("restore", "--force", archive)).stderr).toMatch(/is not empty.*Nothing was changed/);

    for (const [name, store] of [
      ["second", server.url(await server.newDatabase())],
      ["third", "embedded"],
    ]) {
      master.configure({ root_dir: scratch.path(name), store, auto_accept: false });
      expect(await given("restore", archive)).toMatchObject({ status: 0, stderr: "" });
      expect(existsSync(scratch.path(name, "var/lib/saltbox/master/store.sqlite"))).toBe(store === "embedded");
      await master.start();
      await master.process.says("Minion connected. minion=web1 ");
      expect(await fleet.runner("jobs.lookup_jid", jid)).toEqual({ web1: "kept" });
      expect(await schedule()).toMatchObject({ tidy: { days: 7 } });
      await master.stop();
    }
  });

  test("keys and tokens are managed at a stopped master, and the running ones follow", async () => {
    await using cluster = await Cluster.start(server, { masters: 2, minions: { web1: 1 } });
    const [stopped, running] = [cluster.at(0), cluster.at(1)];
    await stopped.master.stop();
    const token = (fleet, ...words) => fleet.command(["token", ...words, "-c", fleet.master.configDir, "--out=json"]);
    const { id } = (await token(stopped, "create")).json();
    expect((await token(running, "list")).json()[id].state).toBe("valid");
    expect((await token(stopped, "revoke", id)).status).toBe(0);
    expect((await token(running, "list")).json()[id].state).toBe("revoked");
    expect((await stopped.key("-d", "web1", "-y")).status).toBe(0);
    await running.master.process.says("its key was withdrawn");
  });
});
