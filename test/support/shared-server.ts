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

export async function ownDatabase() {
  const name = `fleet_${crypto.randomUUID().replaceAll("-", "")}`;
  await queryAt(server, `CREATE DATABASE ${name}`);
  return { url: new URL(name, server).href, drop: () => queryAt(server, `DROP DATABASE ${name} WITH (FORCE)`) };
}
