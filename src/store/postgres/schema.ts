// The format of the store in PostgreSQL. `cluster.format` counts the migrations applied; a released one is never edited.
import { Failure } from "../../value/failure.ts";
import type { Connections, Query } from "./connections.ts";
import membership from "./migrations/1-membership.sql" with { type: "text" };
import tables from "./migrations/1-tables.sql" with { type: "text" };
import views from "./migrations/1-views.sql" with { type: "text" };
import writes from "./migrations/1-writes.sql" with { type: "text" };

export const MIGRATIONS: readonly string[] = [[tables, membership, writes, views].join("\n")];

/** "saltbox" in ASCII. */
const MIGRATION_LOCK = "x'73616c74626f78'::bigint";

/** `saltbox store copy` has this lock for as long as its transaction. It is "salt" and "copy". */
export const COPY_LOCK = [0x73616c74, 0x636f7079] as const;

const CONDITION = `SELECT current_setting('server_encoding') AS encoding, pg_is_in_recovery() AS "isStandby",
  current_setting('default_transaction_read_only')::boolean AS "isReadOnly",
  current_setting('server_version_num')::integer / 10000 AS release,
  (SELECT has_schema_privilege(oid, 'CREATE') AND has_schema_privilege(oid, 'USAGE') FROM pg_namespace
   WHERE nspname = 'saltbox') AS "hasSchema",
  has_database_privilege(current_database(), 'CREATE') AS "mayCreate",
  EXISTS (SELECT FROM pg_tables WHERE schemaname = 'saltbox' AND tablename = 'cluster') AS "hasStore",
  EXISTS (SELECT FROM pg_locks JOIN pg_database d ON d.oid = database WHERE datname = current_database()
    AND locktype = 'advisory' AND (classid, objid, objsubid) = (${COPY_LOCK}, 2)) AS "isCopying"`;

interface Condition {
  readonly encoding: string;
  readonly isStandby: boolean;
  readonly isReadOnly: boolean;
  readonly release: number;
  /** Null if there is none, and false if it is another user's. */
  readonly hasSchema: boolean | null;
  readonly mayCreate: boolean;
  readonly hasStore: boolean;
  readonly isCopying: boolean;
}

const RELEASE_MIN = 13;

function obstacleIn(found: Condition): string | undefined {
  if (found.release < RELEASE_MIN) return `it is PostgreSQL ${found.release}. Use ${RELEASE_MIN} or later`;
  if (found.isStandby) return "it is a standby. Give 'store' an address that leads to the primary";
  if (found.isReadOnly) return "it is read-only. Turn default_transaction_read_only off for this user";
  if (found.encoding !== "UTF8") return `its encoding is ${found.encoding}. Create it with ENCODING 'UTF8'`;
  if (!(found.hasSchema ?? found.mayCreate))
    return "the user may not make tables in it. Make the user the owner of the database, or of its schema 'saltbox'";
  return found.isCopying ? "'saltbox store copy' is at work on it. Wait for that to end" : undefined;
}

/** Zero where there is no store yet. It changes nothing, and refuses a database that no master could use. */
export async function formatOf(query: Query): Promise<number> {
  const [found] = await query<Condition>(CONDITION);
  const obstacle = found && obstacleIn(found);
  if (obstacle) throw new Failure(obstacle);
  if (!found?.hasStore) return 0;
  const [{ format = 0 } = {}] = await query<{ format?: number }>("SELECT format FROM cluster");
  if (format > MIGRATIONS.length)
    throw new Failure(`it has format ${format}, from a newer saltbox; this one reads up to ${MIGRATIONS.length}`);
  if (format < 1) throw new Failure("its table saltbox.cluster gives no format. Restore it from a backup");
  return format;
}

/** Masters that start together take turns, and all of a migration is one transaction. */
export async function migrate(connections: Connections): Promise<void> {
  if ((await formatOf(connections.on("feed"))) === MIGRATIONS.length) return;
  await connections.transaction("read write", async (query) => {
    await query(`SELECT pg_advisory_xact_lock(${MIGRATION_LOCK})`);
    const format = await formatOf(query);
    if (format === MIGRATIONS.length) return;
    // IF NOT EXISTS would need the right to create it even so.
    if ((await query("SELECT FROM pg_namespace WHERE nspname = 'saltbox'")).length === 0)
      await query("CREATE SCHEMA saltbox");
    for (const migration of MIGRATIONS.slice(format)) await query(migration);
    await query("UPDATE cluster SET format = $1", MIGRATIONS.length);
  });
}
