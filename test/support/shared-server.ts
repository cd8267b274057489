// The PostgreSQL server on which `scripts/test --postgres` gives each fleet's master a database.

/** The URL of one of its databases. */
const server = process.env.SALTBOX_TEST_STORE;

export const isOnPostgres = Boolean(server);

/** For `skipIf`, in a test whose subject is this part of the embedded store. */
export function needsSqlite(subject) {
  if (isOnPostgres) console.warn(`Skipping on PostgreSQL: a test of ${subject}.`);
  return isOnPostgres;
}

export async function queryAt(url, statement) {
  await using sql = new Bun.SQL(url, { max: 1 });
  return [...(await sql.unsafe(statement))];
}

/** Every value of every table, end to end. */
async function contentAt(url) {
  const values = [];
  for (const { tablename } of await queryAt(url, "SELECT tablename FROM pg_tables WHERE schemaname = 'saltbox'"))
    values.push(...(await queryAt(url, `SELECT * FROM saltbox.${tablename}`)).flatMap(Object.values));
  return Buffer.concat(
    values.map((value) => (value instanceof Uint8Array ? value : Buffer.from(JSON.stringify(value)))),
  );
}

export async function ownDatabase() {
  const name = `fleet_${crypto.randomUUID().replaceAll("-", "")}`;
  await queryAt(server, `CREATE DATABASE ${name}`);
  const url = new URL(name, server).href;
  return {
    url,
    content: () => contentAt(url),
    empty: () => queryAt(url, "DROP SCHEMA IF EXISTS saltbox CASCADE"),
    drop: () => queryAt(server, `DROP DATABASE ${name} WITH (FORCE)`),
  };
}
