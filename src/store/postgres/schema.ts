// The format of the store in PostgreSQL. `cluster.format` counts the migrations applied; a released one is never edited.
import { Failure } from "../../value/failure.ts";
import type { Connections, Query } from "./connections.ts";
import membership from "./migrations/1-membership.sql" with { type: "text" };
import tables from "./migrations/1-tables.sql" with { type: "text" };
import writes from "./migrations/1-writes.sql" with { type: "text" };

export const MIGRATIONS: readonly string[] = [[tables, membership, writes].join("\n")];

/** "saltbox" in ASCII. */
const MIGRATION_LOCK = "x'73616c74626f78'::bigint";

async function formatOf(query: Query): Promise<number> {
  const sql = "SELECT FROM pg_tables WHERE schemaname = 'saltbox' AND tablename = 'cluster'";
  const [row] = (await query(sql)).length > 0 ? await query<{ format: number }>("SELECT format FROM cluster") : [];
  const format = row?.format ?? 0;
  if (format > MIGRATIONS.length)
    throw new Failure(`it has format ${format}, from a newer saltbox; this one reads up to ${MIGRATIONS.length}`);
  return format;
}

/** Masters that start together take turns, and all of a migration is one transaction. */
export async function migrate(connections: Connections): Promise<void> {
  if ((await formatOf(connections.on("feed"))) === MIGRATIONS.length) return;
  await connections.transaction("read write", async (query) => {
    await query(`SELECT pg_advisory_xact_lock(${MIGRATION_LOCK})`);
    const format = await formatOf(query);
    const [encoding] = await query<{ server_encoding: string }>("SHOW server_encoding");
    if (encoding?.server_encoding !== "UTF8")
      throw new Failure(`its encoding is ${encoding?.server_encoding}. Create it with ENCODING 'UTF8'`);
    // IF NOT EXISTS would need the right to create it even so.
    if ((await query("SELECT FROM pg_namespace WHERE nspname = 'saltbox'")).length === 0)
      await query("CREATE SCHEMA saltbox");
    for (const migration of MIGRATIONS.slice(format)) await query(migration);
    await query("UPDATE cluster SET format = $1", MIGRATIONS.length);
  });
}
