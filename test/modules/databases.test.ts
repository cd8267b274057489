// The postgres and mysql modules, against real PostgreSQL and MariaDB servers in one throwaway system.
import { afterAll, beforeAll, describe, expect, test } from "bun:test";
import { ROOT_START_MS, rootObstacle, ThrowawayRoot } from "../support/root.ts";
import { expectConvergence, expectRefusal } from "./convergence.ts";

/** Text that would end a quote, a statement or a line, or be read as an option or a client's command. */
const ODD = "-a'b\"c`d\\e;f\n\\q $(g) :h,é\\";
const SECRET = `s3cret ${ODD}`;

let host: ThrowawayRoot;

function ask(argv: string[], sql: string): string {
  const { status, stdout, stderr } = host.exec(argv, sql);
  if (status !== 0) throw new Error(stderr);
  return stdout.trimEnd();
}
const psql = (sql: string, database = "postgres") =>
  ask(["runuser", "-u", "postgres", "--", "psql", "-qAt", "-v", "ON_ERROR_STOP=1", database], sql);
const mariadb = (sql: string) => ask(["mariadb", "-N"], sql);
const inPostgres = (sql: string, database?: string) => ({ observe: () => psql(sql, database) });
const inMariadb = (sql: string) => ({ observe: () => mariadb(sql) });

describe.skipIf(Boolean(rootObstacle))(`database servers ${rootObstacle ?? ""}`, () => {
  beforeAll(async () => {
    host = await ThrowawayRoot.start({ packages: ["postgresql", "mariadb-server"] });
    host.sh(`pg_ctlcluster 15 main start -- -o --fsync=off >/dev/null 2>&1
      install -d -o mysql /run/mysqld
      mariadbd --user=mysql >/dev/null 2>&1 &
      timeout 100 sh -c 'until mariadb-admin ping; do sleep 0.1; done' >/dev/null 2>&1`);
  }, ROOT_START_MS);
  afterAll(() => host?.[Symbol.asyncDispose]());

  describe("postgres", () => {
    const roles = inPostgres("SELECT * FROM pg_authid ORDER BY oid; TABLE pg_auth_members");
    const databases = inPostgres("SELECT datname, datdba, datacl FROM pg_database ORDER BY oid");
    const logsIn = (user: string, password: string) =>
      host.exec(["env", `PGUSER=${user}`, `PGPASSWORD=${password}`, "psql", "-wh", "127.0.0.1", "-c", "", "postgres"])
        .status === 0;

    test("roles settle, whatever their names and passwords hold", () => {
      const group = `group ${ODD}`;
      expectConvergence(host, "postgres_group.present", { name: group }, roles);
      const user = { name: ODD, password: SECRET, encrypted: "scram-sha-256", groups: [group] };
      expect(expectConvergence(host, "postgres_user.present", user, roles).changes).toEqual({ [ODD]: "Present" });
      expect(logsIn(ODD, SECRET)).toBe(true);
      expect(host.call("postgres.role_get", [ODD])).toMatchObject({ "can login": true, groups: [group] });

      const changed = { ...user, password: "ﬁ\u00a0x\u00ady", createdb: true, valid_until: "2999-01-01" };
      expect(expectConvergence(host, "postgres_user.present", changed, roles).changes).toEqual({
        [ODD]: { createdb: true, password: true, valid_until: "2999-01-01" },
      });
      expect(logsIn(ODD, changed.password)).toBe(true);
      expectConvergence(host, "postgres_user.absent", { name: ODD }, roles);
      expectConvergence(host, "postgres_group.absent", { name: group }, roles);
    });

    test("a password is compared with the hash that the server made", () => {
      psql("CREATE ROLE strong PASSWORD 'pw'; SET password_encryption = md5; CREATE ROLE weak PASSWORD 'pw'");
      const predicted = (args: object) => host.state("postgres_user.present", args, true).result;
      expect(predicted({ name: "strong", password: "pw" })).toBe(true);
      expect(predicted({ name: "weak", password: "pw" })).toBe(true);
      expect(predicted({ name: "weak", password: "other" })).toBe(null);
      expect(predicted({ name: "weak", password: "pw", encrypted: "scram-sha-256" })).toBe(null);
      expect(predicted({ name: "weak", default_password: "other" })).toBe(true);
    });

    test("a role that cannot be made whole is not made, and its password is not shown", () => {
      const failed = host.state("postgres_user.present", { name: "half", password: SECRET, groups: "nobody" });
      expect(failed).toMatchObject({ result: false, comment: expect.stringContaining('"nobody" does not exist') });
      expect(JSON.stringify(failed)).not.toMatch(/s3cret|md5/);
      expect(host.call("postgres.user_exists", ["half"])).toBe(false);
      expectRefusal(host, "postgres_user.present", { name: "x".repeat(64) }, "1 to 63 bytes");
    });

    test("a database settles, with its schemas and extensions", () => {
      const name = `host=${ODD}`;
      expectConvergence(
        host,
        "postgres_database.present",
        { name, encoding: "latin-1", template: "template0", lc_collate: "C", lc_ctype: "C" },
        databases,
      );
      expectRefusal(host, "postgres_database.present", { name, encoding: "UTF8" }, "Encoding LATIN1, not UTF8");
      const contents = {
        observe: () =>
          host.call(
            "postgres.psql_query",
            [
              "SELECT nspname, extversion FROM pg_namespace n LEFT JOIN pg_extension ON extnamespace = n.oid ORDER BY 1",
            ],
            { maintenance_db: name },
          ),
      };
      expectConvergence(host, "postgres_schema.present", { name: ODD, dbname: name }, contents);
      const extension = { name: "hstore", maintenance_db: name };
      expectConvergence(host, "postgres_extension.present", { ...extension, ext_version: 1.4 }, contents);
      expectConvergence(host, "postgres_extension.present", { ...extension, ext_version: 1.8, schema: ODD }, contents);
      expectConvergence(host, "postgres_extension.absent", extension, contents);
      expectConvergence(host, "postgres_schema.absent", { name: ODD, dbname: name }, contents);
      expectConvergence(host, "postgres_database.absent", { name }, databases);
    });

    test("owner_recurse hands over what a database holds", () => {
      psql("CREATE ROLE heir; CREATE DATABASE estate");
      psql(
        `CREATE SCHEMA s; CREATE TABLE s.t (id serial); CREATE VIEW v AS SELECT 1; CREATE SEQUENCE q;
        CREATE TYPE e AS ENUM (); CREATE TYPE c AS (a int); CREATE TYPE r AS RANGE (subtype = int); CREATE DOMAIN d int;
        CREATE FUNCTION f(int) RETURNS int RETURN 1; CREATE EXTENSION hstore`,
        "estate",
      );
      expectConvergence(
        host,
        "postgres_database.present",
        { name: "estate", owner: "heir", owner_recurse: true },
        databases,
      );
      const owned =
        "SELECT relname FROM pg_class WHERE relowner = 'heir'::regrole UNION SELECT proname FROM pg_proc WHERE proowner = 'heir'::regrole ORDER BY 1";
      expect(psql(owned, "estate").split("\n")).toEqual(["c", "f", "q", "t", "t_id_seq", "v"]);
    });

    test("privileges settle on each kind of object", () => {
      psql(`CREATE ROLE "a;b" LOGIN PASSWORD 'pw'; CREATE ROLE team; CREATE TABLE "T 1" (); CREATE TABLE t2 ();
        CREATE SEQUENCE q; CREATE FUNCTION f(int) RETURNS int RETURN 1`);
      const lists = inPostgres(`SELECT relacl FROM pg_class WHERE relname IN ('T 1', 't2', 'q') ORDER BY relname;
        SELECT proacl FROM pg_proc WHERE proname = 'f'; SELECT datacl FROM pg_database ORDER BY oid; TABLE pg_auth_members`);
      const requests = [
        { object_type: "table", object_name: "ALL", privileges: ["select", "INSERT"] },
        { object_type: "function", object_name: "f(int)", privileges: ["ALL"] },
        { object_type: "group", object_name: "team" },
      ];
      for (const request of requests) {
        expectConvergence(host, "postgres_privileges.present", { name: "a;b", grant_option: true, ...request }, lists);
        expectConvergence(host, "postgres_privileges.absent", { name: "a;b", ...request }, lists);
      }
      const everyone = { name: "public", object_type: "database", object_name: "postgres", privileges: ["TEMP"] };
      expectConvergence(host, "postgres_privileges.absent", everyone, lists);

      const table = { name: "a;b", object_type: "table", object_name: "T 1", privileges: ["SELECT"] };
      expect(host.call("postgres.privileges_grant", ["a;b", "T 1", "table", "SELECT"])).toBe(true);
      expect(host.call("postgres.privileges_list", ["T 1", "table"])).toMatchObject({ "a;b": { SELECT: false } });
      const login = { db_user: "a;b", db_password: "pw", db_host: "127.0.0.1" };
      expectRefusal(
        host,
        "postgres_privileges.present",
        { ...table, ...login, name: "team" },
        "lacks the grant option",
      );
      expectRefusal(host, "postgres_privileges.present", { ...table, privileges: ["SELECT; --"] }, "must be some of");
      expectRefusal(host, "postgres_privileges.present", { ...table, object_name: ODD }, "There is no table");
    });

    test("a tablespace settles", () => {
      host.sh("install -d -o postgres '/var/lib/postgresql/a b'");
      psql("CREATE ROLE keeper");
      const spaces = inPostgres("TABLE pg_tablespace");
      const space = { name: ODD, directory: "/var/lib/postgresql/a b/", options: { seq_page_cost: 1.5 } };
      expectConvergence(host, "postgres_tablespace.present", space, spaces);
      const changed = { owner: "keeper", options: { random_page_cost: 2 } };
      expect(expectConvergence(host, "postgres_tablespace.present", { ...space, ...changed }, spaces).changes).toEqual({
        [ODD]: changed,
      });
      expectRefusal(host, "postgres_tablespace.present", { ...space, directory: "/srv" }, "not /srv");
      expectConvergence(host, "postgres_tablespace.absent", { name: ODD }, spaces);
    });

    test("a cluster settles", () => {
      const cluster = { version: 15, name: "second" };
      expectConvergence(host, "postgres_cluster.present", { ...cluster, port: 5440, data_checksums: true });
      expectRefusal(host, "postgres_cluster.present", { ...cluster, port: 5441 }, "has port 5440");
      expectRefusal(host, "postgres_user.present", { name: "early", db_port: 5440 }, "Cannot connect");
      expectRefusal(host, "postgres_cluster.present", { version: 15, name: "--start" }, "starts with a dash");
      expectConvergence(host, "postgres_cluster.absent", cluster);
    });

    test("a query's text and rows pass unchanged", () => {
      const rows = host.call("postgres.psql_query", [`SELECT $x$${ODD}$x$ AS "a,b", NULL AS n, ' ' AS blank -- note`]);
      expect(rows).toEqual([{ "a,b": ODD, n: "", blank: " " }]);
      expect(host.call("postgres.psql_query", ["SELECT 1 AS one;"], { write: true })).toEqual([{ one: "1" }]);
      expect(() => host.call("postgres.psql_query", ["SELECT nonsense"])).toThrow("does not exist");
    });
  });

  describe("mysql", () => {
    const accounts = inMariadb(
      "SELECT * FROM mysql.global_priv; SELECT * FROM mysql.db; SELECT * FROM mysql.tables_priv",
    );
    const databases = inMariadb("SELECT * FROM information_schema.SCHEMATA");

    test("a database settles", () => {
      expectConvergence(host, "mysql_database.present", { name: ODD, character_set: "utf8" }, databases);
      expect(host.call("mysql.db_list")).toContain(ODD);
      expect(
        expectConvergence(host, "mysql_database.present", { name: ODD, collate: "latin1_bin" }, databases).changes,
      ).toEqual({
        character_set: { before: "utf8mb3", now: "latin1" },
        collate: { before: "utf8mb3_general_ci", now: "latin1_bin" },
      });
      expectConvergence(host, "mysql_database.absent", { name: ODD }, databases);
      expectRefusal(host, "mysql_database.absent", { name: "mysql" }, "never removed");
    });

    test("a user settles, whatever its name and password hold and the server's mode is", () => {
      mariadb("SET GLOBAL sql_mode = 'NO_BACKSLASH_ESCAPES,ANSI_QUOTES'");
      expectConvergence(host, "mysql_user.present", { name: ODD, password: SECRET }, accounts);
      expect(host.call("mysql.verify_login", [ODD, SECRET])).toBe(true);
      expect(host.call("mysql.verify_login", [ODD, "wrong"])).toBe(false);
      for (const way of [
        { unix_socket: true },
        { password_hash: mariadb("SELECT PASSWORD('pw')") },
        { allow_passwordless: true },
      ]) {
        expect(expectConvergence(host, "mysql_user.present", { name: ODD, ...way }, accounts).changes).toEqual({
          [ODD]: "Updated",
        });
      }
      expectConvergence(host, "mysql_user.absent", { name: ODD }, accounts);
      expectRefusal(host, "mysql_user.present", { name: "open" }, "allow_passwordless");
      mariadb("SET GLOBAL sql_mode = DEFAULT");
    });

    test("a refused statement does not show its password", () => {
      const failed = host.state("mysql_user.present", { name: "u", password: SECRET, auth_plugin: "absent" });
      expect(failed).toMatchObject({ result: false, comment: expect.stringContaining("not loaded") });
      expect(failed.comment).not.toContain("s3cret");
    });

    test("a user that changes the password of its own login can run again", () => {
      mariadb("CREATE USER admin@localhost IDENTIFIED BY 'old'; GRANT ALL ON *.* TO admin@localhost");
      const login = { connection_user: "admin", connection_pass: "old" };
      expectConvergence(host, "mysql_user.present", { name: "admin", password: "new", ...login }, accounts);
    });

    test("grants settle", () => {
      mariadb("CREATE DATABASE my_shop; CREATE TABLE my_shop.t (a int, `b c` int)");
      host.call("mysql.user_create", [ODD, "%", SECRET]);
      const account = { name: "g", user: ODD, host: "%" };
      const requests = [
        { grant: "all privileges", database: "my_shop.*", grant_option: true },
        { grant: "select (a, `b c`), insert", database: "my_shop.t" },
        { grant: "replication client,process", database: "*.*" },
        { grant: "select", database: `${ODD}.*` },
        { grant: "create  view", database: "`my_%`.*", escape: false },
      ];
      for (const request of requests) {
        expectConvergence(host, "mysql_grants.present", { ...account, ...request }, accounts);
        expectConvergence(host, "mysql_grants.absent", { ...account, ...request }, accounts);
      }
      host.call("mysql.grant_add", ["all", "my_shop.*", ODD, "%", true]);
      const narrow = { ...account, grant: "select", database: "my_shop.*" };
      expect(host.state("mysql_grants.present", narrow).changes).toEqual({});
      expectConvergence(
        host,
        "mysql_grants.present",
        { ...narrow, revoke_first: true, ssl_option: [{ SSL: true }] },
        accounts,
      );
      expect(host.call("mysql.user_grants", [ODD, "%"])).toEqual([
        expect.stringMatching(/^GRANT USAGE ON \*\.\* TO .*@`%` REQUIRE SSL$/s),
        expect.stringMatching(/^GRANT SELECT ON `my\\_shop`\.\* TO .*@`%`$/s),
      ]);
      expectRefusal(host, "mysql_grants.present", { ...narrow, grant: "select; do 1" }, "'grant' must be");
      expectRefusal(host, "mysql_grants.present", { ...narrow, user: "nobody" }, "There is no user");
    });

    test("a query returns rows or a count", () => {
      expect(host.call("mysql.query", ["mysql", "SELECT '<a>\n' AS `x&`, NULL AS n, 'NULL' AS t;"])).toMatchObject({
        "rows returned": 1,
        columns: ["x&", "n", "t"],
        results: [["<a>\n", null, "NULL"]],
      });
      expect(host.call("mysql.query", ["mysql", "CREATE TEMPORARY TABLE t SELECT 1 UNION SELECT 2"])).toMatchObject({
        "rows affected": 2,
      });
    });
  });

  test("logins come from the configuration, grains, pillar and option files, and reach no argument list", () => {
    psql("CREATE ROLE app LOGIN PASSWORD 's3cret'");
    mariadb("CREATE USER app@localhost IDENTIFIED BY 's3cret #1'");
    for (const client of ["psql", "mariadb"]) {
      host.write(
        `/usr/local/bin/${client}`,
        `#!/bin/sh\necho "$@" >>/tmp/arguments\nexec /usr/bin/${client} "$@"\n`,
        0o755,
      );
    }
    host.write("/tmp/arguments", "", 0o666);
    host.write("/etc/app.cnf", '[client]\r\nuser = app\r\npassword = "s3cret #1" # note\r\n[other]\r\nuser = root');
    host.write("/etc/saltbox/minion.d/db.conf", "postgres.host: 127.0.0.1\nmysql.default_file: /etc/app.cnf\n");
    host.write("/etc/saltbox/grains", "postgres.user: app\n");
    host.write("/srv/pillar/top.sls", "base: {'*': [db]}\n");
    host.write("/srv/pillar/db.sls", "postgres.pass: s3cret\n");
    expect(host.call("postgres.psql_query", ["SELECT current_user"])).toEqual([{ current_user: "app" }]);
    const whoAmI = (login = {}) => host.call("mysql.query", ["information_schema", "SELECT CURRENT_USER()"], login);
    expect(whoAmI().results).toEqual([["app@localhost"]]);
    expect(() => whoAmI({ connection_pass: "wrong" })).toThrow("Access denied");
    expect(host.sh("cat /tmp/arguments")).toSatisfy(
      (words) => words.includes("--user=app") && !words.includes("s3cret"),
    );
  });
});
