// Reads and fills a whole SQLite store. The caller has begun a transaction.
import type { Database, SQLQueryBindings } from "bun:sqlite";
import { PAGE_BYTES_MAX } from "../store.ts";
import { type ColumnKind, hostIn, PAGE_ROWS_MAX, type Row, type Table, type Target } from "../transfer.ts";
import { HOST_FIELDS, type HostRow, hostColumns, INSERT_HOST, toHost } from "./hosts.ts";

function fromColumn(kind: ColumnKind | undefined, value: unknown): unknown {
  if (kind === "flag") return value === 1;
  return kind === "json" && typeof value === "string" ? JSON.parse(value) : value;
}

function* rowsOf(database: Database, { name, columns }: Table): Generator<Row> {
  if (name === "hosts") {
    using hosts = database.prepare<HostRow & { jid: string }, []>(`SELECT jid, ${HOST_FIELDS} FROM hosts`);
    for (const { jid, ...host } of hosts.iterate()) yield { jid, minion: host.minion, record: toHost(host) };
    return;
  }
  using all = database.prepare<Record<string, unknown>, []>(`SELECT ${Object.keys(columns)} FROM ${name}`);
  for (const row of all.iterate()) {
    for (const column in row) row[column] = fromColumn(columns[column], row[column]);
    yield row;
  }
}

const lengthOf = (value: unknown) => (value instanceof Uint8Array || typeof value === "string" ? value.length : 0);

function* pagesOf(rows: Iterable<Row>): Generator<Row[]> {
  let [page, bytes]: [Row[], number] = [[], 0];
  for (const row of rows) {
    for (const value of Object.values(row)) bytes += lengthOf(value);
    if (page.push(row) < PAGE_ROWS_MAX && bytes < PAGE_BYTES_MAX) continue;
    yield page;
    [page, bytes] = [[], 0];
  }
  if (page.length > 0) yield page;
}

function insert(database: Database, { name, columns }: Table, rows: readonly Row[]): void {
  const names = Object.keys(columns);
  const statement = database.query(
    name === "hosts" ? INSERT_HOST : `INSERT INTO ${name} (${names}) VALUES (${names.map(() => "?")})`,
  );
  const valuesOf = (row: Row): unknown[] =>
    name === "hosts"
      ? [row.jid, row.minion, ...hostColumns(hostIn(row))]
      : names.map((column) => (columns[column] === "json" && row[column] ? JSON.stringify(row[column]) : row[column]));
  for (const row of rows) statement.run(...(valuesOf(row) as SQLQueryBindings[]));
}

export const sqliteTransfer = (database: Database, fingerprint?: string): Target => ({
  fingerprint,
  pages: (table) => pagesOf(rowsOf(database, table)),
  lastEventNumber: async () =>
    database.query<{ seq: number }, []>("SELECT seq FROM sqlite_sequence WHERE name = 'events'").get()?.seq ?? 0,
  add: async (table, rows) => insert(database, table, rows),
  async finish(lastEventNumber) {
    database.run("DELETE FROM sqlite_sequence WHERE name = 'events'");
    database.run("INSERT INTO sqlite_sequence VALUES ('events', ?)", [lastEventNumber]);
  },
});
