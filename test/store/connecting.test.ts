// Getting into the database: addresses, passwords and TLS, and each way in which a master's start fails.
import { afterAll, beforeAll, describe, expect, test } from "bun:test";
import { chmodSync, cpSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { networkInterfaces } from "node:os";
import { visitStore } from "../../src/store/open.ts";
import { DatabaseAddress } from "../../src/store/postgres/address.ts";
import { runProcess, Scratch } from "../support/binary.ts";
import { Cluster } from "../support/cluster.ts";
import { Fleet, freePort, until } from "../support/fleet.ts";
import { PASSWORD, Postgres, postgresObstacle } from "../support/postgres.ts";

const optionsOf = (url, file?) => new DatabaseAddress(url, file).options();

describe("an address", () => {
  test.each([
    ["postgres://u:p%2Fq+r@db:6000/d", { username: "u", password: "p/q+r", hostname: "db", port: 6000, database: "d" }],
    ["postgresql://u:a,b@c@[2001:db8::1]/d\n", { password: "a,b@c", hostname: "2001:db8::1", port: 5432 }],
    ["postgres://db/d?user=u&password=a+b&port=7", { username: "u", password: "a+b", port: 7 }],
    ["postgres://u@/d?host=/run/postgresql", { username: "u", path: "/run/postgresql/.s.PGSQL.5432" }],
    ["postgres://u@%2Frun%2FPg:7/d", { path: "/run/Pg/.s.PGSQL.7" }],
  ])("%j is read", (url, options) => expect(optionsOf(url)).toMatchObject(options));

  test("is verified by default, unless it is this host's", () => {
    const modeAt = (host) => optionsOf(`postgres://u@${host}/d`).url.split("=")[1];
    for (const host of ["db", "10.0.0.1", "[2001:db8::1]", "127.0.0.1.example", "localhost.example"])
      expect(modeAt(host)).toBe("verify-full");
    for (const host of ["localhost", "127.0.0.1", "[::1]"]) expect(modeAt(host)).toBe("prefer");
  });

  test.each([
    ["mysql://u:hunter2@db/d", "starts in another way"],
    ["postgres://u:12/hunter2@db/d", "In a password"],
    ["postgres://u:12?hunter2@db/d", "In a password"],
    ["postgres://u:12#hunter2@db/d", "In a password"],
    ["postgres://u:hunter2/d", "In a password"],
    ["postgres://u:hunter2%zz@db/d", "two hex digits"],
    ["postgres://u:hunter2%00@db/d", "control character"],
    ["postgres://u:hunter2@a:1,b:2/d", "several hosts"],
    ["postgres://u:hunter2@db", "no database"],
    ["postgres://u:hunter2@/d", "no host"],
    ["postgres://u@db/d?port=hunter2", "its port"],
    ["postgres://u@db/d?password=a&hunter2", "a parameter other than"],
    ["postgres://u@db/d?sslmode=hunter2", "sslmode is none of"],
    ["postgres://u@db/d?sslmode=verify-ca", "Give sslrootcert a file"],
    ["postgres://u@db/d?sslcert=/c", "go together"],
  ])("%s is refused without its password", (url, cause) => {
    expect(() => optionsOf(url)).toThrow(cause);
    expect(() => optionsOf(url)).not.toThrow("hunter2");
  });

  test("takes a password file as people save it", () => {
    using scratch = new Scratch();
    const read = (content) => optionsOf("postgres://u:other@db/d", scratch.write("password", content)).password;
    for (const text of ["a b", "a b\n", "a b\r\n", "\ufeffa b\r\n\r\n"]) expect(read(text)).toBe("a b");
    for (const text of ["", "a\nb\n"]) expect(() => read(text)).toThrow("on one line");
    expect(() => read(Buffer.from("\ufeffab", "utf16le"))).toThrow("Save it as UTF-8");
    chmodSync(scratch.path("password"), 0o666);
    expect(() => read("a")).toThrow("Any user can write");
    expect(() => optionsOf("postgres://db/d", scratch.path("absent"))).toThrow("which 'store_password_file' names");
  });
});

const HAS_IPV6 = Object.values(networkInterfaces()).some((list) => list.some(({ address }) => address === "::1"));

describe.skipIf(Boolean(postgresObstacle))(`a database${postgresObstacle ? ` (${postgresObstacle})` : ""}`, () => {
  let server: Postgres;
  let files: Scratch;

  async function certify(name, authority?, names?) {
    const signed = authority
      ? ["-CA", `${authority}.crt`, "-CAkey", `${authority}.key`, "-addext", "basicConstraints=CA:FALSE"]
      : [];
    const words = `openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout ${name}.key -out ${name}.crt -subj /CN=${name}`;
    const made = await runProcess(
      [...words.split(" "), ...signed, ...(names ? ["-addext", `subjectAltName=${names}`] : [])],
      { cwd: files.root },
    );
    expect(made.status).toBe(0);
  }

  beforeAll(async () => {
    files = new Scratch();
    await Promise.all([certify("ours"), certify("theirs")]);
    await Promise.all([certify("server", "ours", "IP:127.0.0.1,IP:::1"), certify("holder", "ours")]);
    server = await Postgres.start({ fsync: "off" });
    await server.query("postgres", "CREATE USER holder SUPERUSER");
    await server.process.stop("SIGINT");
    const rules = ["local all all scram-sha-256", "hostssl all holder all cert", "host all all all scram-sha-256"];
    writeFileSync(`${server.dataDir}/pg_hba.conf`, rules.join("\n"));
    chmodSync(server.own(files.path("server.key")), 0o600);
    Object.assign(server.settings, {
      listen_addresses: `127.0.0.1,127.0.0.2${HAS_IPV6 ? ",::1" : ""}`,
      ssl: "on",
      ssl_cert_file: files.path("server.crt"),
      ssl_key_file: files.path("server.key"),
      ssl_ca_file: files.path("ours.crt"),
    });
    await server.start();
  });
  afterAll(async () => {
    await server[Symbol.asyncDispose]();
    files[Symbol.dispose]();
  });

  /** How the session is protected, or why there is none. */
  async function connect(host, parameters = "", user = `saltbox:${PASSWORD}`) {
    const url = `postgres://${user}@${host}:${server.port}/postgres?${parameters.replaceAll("~", files.root)}`;
    const store = await visitStore({ store: url }).catch((error) => error);
    if (store instanceof Error) return store.message;
    const [{ ssl }] = await store.query("SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()");
    await store.close();
    return ssl ? "TLS" : "plain";
  }

  test.each([
    ["127.0.0.1", "", /^TLS$/],
    ["127.0.0.1", "sslmode=disable", /^plain$/],
    ["127.0.0.2", "sslmode=require", /^TLS$/],
    ["127.0.0.2", "sslmode=require&sslrootcert=~/ours.crt", /^TLS$/],
    ["127.0.0.2", "sslmode=require&sslrootcert=~/theirs.crt", /certificate.*Check sslmode/],
    ["127.0.0.2", "sslmode=verify-ca&sslrootcert=~/ours.crt", /^TLS$/],
    ["127.0.0.1", "sslmode=verify-ca&sslrootcert=~/theirs.crt", /certificate.*Check sslmode/],
    ["127.0.0.1", "sslmode=verify-full&sslrootcert=~/ours.crt", /^TLS$/],
    ["127.0.0.2", "sslmode=verify-full&sslrootcert=~/ours.crt", /match.*Check sslmode/],
    ["localhost", "sslmode=verify-full&sslrootcert=~/ours.crt", /match.*Check sslmode/],
    ["127.0.0.1", "sslmode=verify-full&sslrootcert=~/theirs.crt", /certificate.*Check sslmode/],
    ["127.0.0.1", "sslmode=verify-full", /certificate.*Check sslmode/],
    ["127.0.0.1", "sslrootcert=system", /certificate.*Check sslmode/],
    ["127.0.0.1", "sslrootcert=~/absent", /Cannot read .* which 'sslrootcert' names/],
  ])("at %s with '%s'", async (host, parameters, outcome) => expect(await connect(host, parameters)).toMatch(outcome));

  test("a client's certificate stands in for a password", async () => {
    const withPair = (name) => `sslrootcert=~/ours.crt&sslcert=~/${name}.crt&sslkey=~/${name}.key`;
    expect(await connect("127.0.0.1", withPair("holder"), "holder")).toBe("TLS");
    expect(await connect("127.0.0.1", withPair("theirs"), "holder")).toContain("Cannot use the database");
    expect(await connect("127.0.0.1", "", "holder")).toContain("requires a valid client certificate");
  });

  test("through a Unix socket", async () => expect(await connect("", `host=${server.scratch.root}`)).toBe("plain"));

  test.skipIf(!HAS_IPV6)("at an IPv6 address", async () =>
    expect(await connect("[::1]", "sslrootcert=~/ours.crt")).toBe("TLS"),
  );

  test("many that start at once on an empty database make one store", async () => {
    const database = await server.newDatabase();
    const stores = await Promise.all(Array.from({ length: 8 }, () => visitStore({ store: server.url(database) })));
    await Promise.all(stores.map((store) => store.close()));
    expect(await server.query(database, "SELECT format FROM saltbox.cluster")).toEqual([{ format: 1 }]);
  });

  async function refusal(master, env = {}) {
    const { status, stdout, stderr } = await master.fleet.command(["master", "-c", master.configDir], { env });
    expect([status, stdout + stderr]).toEqual([1, expect.not.stringMatching(`${PASSWORD}|Internal error`)]);
    return stderr;
  }

  test("each fault stops a master, with its cause and without the password", async () => {
    await using cluster = await Cluster.start(server, { masters: 1 });
    const master = cluster.addMaster();
    const good = master.settings.store;
    const altered = async (statement) => {
      const name = await server.newDatabase();
      await (await visitStore({ store: server.url(name) })).close();
      await server.query(name, statement.replace("NAME", name));
      return server.url(name);
    };
    await server.query("postgres", `CREATE USER guest PASSWORD '${PASSWORD}'`);
    await server.query("postgres", "CREATE DATABASE latin ENCODING 'LATIN1' TEMPLATE template0");
    const asGuest = (url) => url.replace("saltbox:", "guest:");
    const cases = [
      [good.replace("postgres:", "http:"), "is not a URL such as"],
      [[good], "'store'"],
      [{ url: good }, "'store'"],
      [good.replace(PASSWORD, `${PASSWORD}!`), "password authentication failed"],
      [good.replace(`:${PASSWORD}`, ""), "its password"],
      [server.url("postgres", freePort()), "Check that PostgreSQL"],
      [server.url("absent"), "Create it"],
      [server.url("latin"), "its encoding is LATIN1"],
      [asGuest(good), "the user may not make tables"],
      [asGuest(server.url(await server.newDatabase())), "the user may not make tables"],
      [await altered("UPDATE saltbox.cluster SET format = 99"), "format 99, from a newer saltbox"],
      [await altered("ALTER DATABASE NAME SET default_transaction_read_only = on"), "it is read-only"],
      [await altered("UPDATE saltbox.cluster SET master_key = 'ab:cd'"), "another key than this one"],
      [`${good}?sslmode=verify-full`, "Check sslmode"],
    ];
    for (const [store, cause] of cases) {
      master.configure({ store });
      expect(await refusal(master, { NODE_TLS_REJECT_UNAUTHORIZED: "0", PGSSLMODE: "disable" })).toContain(cause);
    }
    master.configure({ store: good });
    cpSync(cluster.masters[0].dataDir, master.dataDir, { recursive: true });
    expect(await refusal(master)).toContain("data_dir is a copy");
    writeFileSync(`${master.configDir}/master`, `store: "${good}" x\n`);
    expect(await refusal(master)).toContain("master:1");
  });

  test("a standby is refused, as is a server without TLS where that is required", async () => {
    await using standby = await Postgres.start({ fsync: "off" });
    await standby.process.stop("SIGINT");
    writeFileSync(`${standby.dataDir}/standby.signal`, "");
    await standby.start();
    await expect(visitStore({ store: standby.url("postgres") })).rejects.toThrow("it is a standby");
    await expect(visitStore({ store: `${standby.url("postgres")}?sslmode=require` })).rejects.toThrow("Check sslmode");
  });

  test.each(["store", "SALTBOX_STORE_PASSWORD", "PGPASSWORD"])("a password in %s goes no further", async (place) => {
    const pillar = {
      "pillar/top.sls": "base: {'*': [a]}",
      "pillar/a.sls": "seen: {{ [opts, salt['cmd.run']('env')] | json }}",
    };
    await using fleet = await Fleet.start({ minions: [], files: pillar, master: { log_level: "trace" } });
    const { master } = fleet;
    await master.stop();
    const url = server.url(await server.newDatabase());
    master.configure({ store: place === "store" ? url : url.replace(`:${PASSWORD}`, "") });
    if (place !== "store") master.launcher = ["env", `${place}=${PASSWORD}`];
    await master.start();
    await fleet.addMinion("web1").start();
    master.configure({ store: `${master.settings.store}?sslmode=require`, keep_jobs_seconds: 5000 });
    master.process.signal("SIGHUP");
    await master.process.says(/reloaded/i);

    const runner = fleet.background(["runner", "-c", master.configDir, "--async", "test.sleep", "60"]);
    await runner.finished;
    const environments = () =>
      fleet
        .descendants()
        .map((pid) => readFileSync(`/proc/${pid}/environ`, "utf8") + readFileSync(`/proc/${pid}/cmdline`, "utf8"));
    await until("the runner's process", () => environments().some((text) => text.includes("runner-job")));
    const pillars = await fleet.results("web1", "pillar.items");
    expect(pillars.web1.seen[1]).toContain("HOST_DIR=");
    const kept = readdirSync(master.dataDir, { recursive: true, withFileTypes: true }).filter((entry) =>
      entry.isFile(),
    );
    const shown = {
      pillars,
      environments: environments(),
      status: await master.status(),
      settings: await fleet.runner("wheel.config.values"),
      doctor: await fleet.command(["doctor", "master", "-c", master.configDir]),
      files: kept.map(({ parentPath, name }) => readFileSync(`${parentPath}/${name}`, "latin1")),
      log: master.process.stderr,
    };
    expect(Object.keys(shown).filter((name) => JSON.stringify(shown[name]).includes(PASSWORD))).toEqual([]);
  });
});
