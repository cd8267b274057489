// A store in PostgreSQL, as one end of a copy. All that is done to it is one transaction.
import type { DatabaseAddress } from "../../store/postgres/address.ts";
import { Connections, type Query } from "../../store/postgres/connections.ts";
import { COPY_LOCK, formatOf, migrate } from "../../store/postgres/schema.ts";
import { cannotUse, refuseIfUsed, surveyOn } from "../../store/postgres/survey.ts";
import { postgresTransfer } from "../../store/postgres/transfer.ts";
import { isFinal, MASTER_HOST, RESTORED_JOURNAL } from "../../store/records.ts";
import { firstContent, hostIn, type Row, type Source, type Target } from "../../store/transfer.ts";
import { errorCode, Failure } from "../../value/failure.ts";
import type { Place } from "./copy.ts";

/** The commit got no answer, so the database has all of the copy or none. */
export class Unconfirmed extends Failure {}

type Use = "snapshot" | "source" | "target";

/** It may wait long for the other end, but the lock of a host that has vanished must not stay. */
const SETTINGS = `SET LOCAL idle_in_transaction_session_timeout = 0; SET LOCAL tcp_keepalives_idle = 30;
  SET LOCAL tcp_keepalives_interval = 10; SET LOCAL tcp_keepalives_count = 3; SET LOCAL synchronous_commit = on`;

async function inTransaction<Result>(
  address: DatabaseAddress,
  use: Use,
  work: (store: Target, query: Query) => Promise<Result>,
): Promise<Result> {
  using connections = new Connections(address, false);
  const blame = (error: unknown): never => {
    throw cannotUse(address, error);
  };
  if (use !== "target" && (await formatOf(connections.on("read")).catch(blame)) === 0)
    throw new Failure(`There is no store in ${address.name}.`);
  await migrate(connections).catch(blame);
  let done: { readonly result: Result } | undefined;
  return await connections
    .transaction("isolation level repeatable read", async (unexplained) => {
      const query: Query = <Found>(text: string, ...values: unknown[]) =>
        unexplained<Found>(text, ...values).catch(blame);
      await query(SETTINGS);
      if (use !== "snapshot") {
        // Every write needs this table, as does a master that joins. The snapshot is taken after.
        await query("LOCK TABLE cluster IN EXCLUSIVE MODE");
        await query(`SELECT pg_advisory_xact_lock(${COPY_LOCK})`);
      }
      const found = await surveyOn(query);
      if (use !== "snapshot") refuseIfUsed(address, found);
      done = { result: await work(postgresTransfer(query, found?.fingerprint ?? undefined), query) };
      return done.result;
    })
    .catch((error) => {
      if (!done) throw errorCode(error)?.startsWith("ERR_POSTGRES") ? cannotUse(address, error) : error;
      // A source has nothing to commit.
      if (use !== "target") return done.result;
      throw new Unconfirmed(cannotUse(address, error).message);
    });
}

/** As a master does that joins after a failover, which may have lost the last commits. */
async function distrustingJournals(source: Source, query: Query): Promise<Source> {
  const sql = "SELECT FROM cluster WHERE timeline <> left(pg_walfile_name(pg_current_wal_lsn()), 8)";
  if ((await query(sql)).length === 0) return source;
  return {
    ...source,
    async *pages(table) {
      for await (const page of source.pages(table)) yield table.name === "hosts" ? page.map(distrusted) : page;
    },
  };
}

function distrusted(row: Row): Row {
  const host = hostIn(row);
  const isInDoubt = !isFinal(host) && host.sentAt !== undefined && host.minion !== MASTER_HOST;
  return isInDoubt ? { ...row, record: { ...host, journalId: RESTORED_JOURNAL } } : row;
}

export const databasePlace = (address: DatabaseAddress): Place => ({
  name: address.name,
  read: (work) =>
    inTransaction(address, "source", async (store, query) => work(await distrustingJournals(store, query))),
  fill: (work) =>
    inTransaction(address, "target", async (store, query) => {
      const content = await firstContent(async ({ name }) => (await query(`SELECT FROM ${name} LIMIT 1`)).length > 0);
      if (!content) return work(store);
      throw new Failure(
        `The store in ${address.name} is not empty: it has ${content}. Use a new database, or discard that store with 'DROP SCHEMA saltbox CASCADE'.`,
      );
    }),
});

/** Masters carry on meanwhile. */
export const snapshotOf = (address: DatabaseAddress): Pick<Place, "read"> => ({
  read: (work) => inTransaction(address, "snapshot", work),
});
