// Reads and fills a whole store in PostgreSQL. The caller has begun a transaction.
import type { JobRecord } from "../records.ts";
import { type ColumnKind, columnsOf, hostIn, PAGE_ROWS_MAX, type Row, type Table, type Target } from "../transfer.ts";
import { type Query, storableJson } from "./connections.ts";
import { paged } from "./reads.ts";
import { HOST_BYTES, hostRow, searchText } from "./steps.ts";

/** Bytes travel as their place in one blob. */
const SENT_AS: Readonly<Record<ColumnKind, string>> = {
  text: "text",
  integer: "bigint",
  flag: "boolean",
  json: "jsonb",
  bytes: "jsonb",
};

/** The columns that only this engine has. They follow from the others. */
const DERIVED: Readonly<Record<string, { readonly columns: Table["columns"]; of(row: Row): Row }>> = {
  jobs: {
    columns: { origin: "text", search: "text", bytes: "integer" },
    of({ record, call }) {
      const job: JobRecord = JSON.parse(String(record));
      // Its hosts' share is added as they come.
      const bytes = 2 * String(record).length + (call as Uint8Array).length;
      return { origin: job.origin?.kind ?? "user", search: searchText(job), bytes };
    },
  },
  hosts: {
    columns: { is_final: "flag", standing: "text", changed_at: "integer" },
    of: (row) => ({ ...hostRow(hostIn(row)), changed_at: hostIn(row).changedAt }),
  },
};

const EVENT_NUMBERS = "pg_get_serial_sequence('events', 'number')::regclass";

async function* pagesOf(query: Query, table: Table): AsyncGenerator<Row[]> {
  const names = Object.keys(table.columns);
  const key = names.slice(0, table.keyLength);
  const sizes = [...columnsOf(table, "bytes"), ...columnsOf(table, "text")].map(
    (name) => `coalesce(octet_length(${name}), 0)::bigint`,
  );
  const shown = names.map((name) => (table.columns[name] === "integer" ? `${name}::float8` : name));
  for (let after: unknown[] = []; ; ) {
    const isLater = after.length > 0 ? `(${key}) > (${key.map((_, index) => `$${index + 1}`)})` : "true";
    const source = `SELECT ${names}, ${sizes.join(" + ")} AS bytes FROM ${table.name} WHERE ${isLater} ORDER BY ${key} LIMIT ${PAGE_ROWS_MAX}`;
    const page = await query<Row>(`SELECT ${shown} FROM (${paged(source, key.join())}) c`, ...after);
    const last = page.at(-1);
    if (!last) return;
    after = key.map((name) => last[name]);
    yield page;
  }
}

/** This and the next give the bytes that count for `keep_jobs_bytes`. */
async function insert(query: Query, table: Table, rows: readonly Row[]): Promise<number> {
  const derived = DERIVED[table.name];
  const columns = Object.entries({ ...table.columns, ...derived?.columns });
  const bulky = columnsOf(table, "bytes");
  const pieces: Uint8Array[] = [];
  let offset = 0;
  const items = rows.map((row) => {
    const item: Record<string, unknown> = { ...row, ...derived?.of(row) };
    for (const name of bulky) {
      const piece = row[name];
      if (!(piece instanceof Uint8Array)) continue;
      item[name] = [offset, piece.length];
      pieces.push(piece);
      offset += piece.length;
    }
    return item;
  });
  const sql = `INSERT INTO ${table.name} (${columns.map(([name]) => name)})
    SELECT ${columns.map(([name, kind]) => (kind === "bytes" ? `piece($2, ${name})` : name))}
    FROM jsonb_to_recordset($1::text::jsonb) r(${columns.map(([name, kind]) => `${name} ${SENT_AS[kind]}`)})`;
  const blob = bulky.length > 0 ? [(pieces.length === 1 && pieces[0]) || Buffer.concat(pieces)] : [];
  await query(sql, storableJson(items), ...blob);
  if (table.name === "jobs") return items.reduce((sum, { bytes }) => sum + Number(bytes), 0);
  return table.name === "bodies" ? offset : 0;
}

async function chargeHosts(query: Query, hosts: readonly Row[]): Promise<number> {
  const counts = Array.from(
    Map.groupBy(hosts, ({ jid }) => jid),
    ([jid, { length }]) => [jid, length],
  );
  // The tables have no statistics yet, so the list of jids is what keeps this to the index. The subquery has
  // the JSON parsed once, and not for each row.
  const sql = `UPDATE jobs SET bytes = bytes + ${HOST_BYTES} * ((SELECT $1::text::jsonb) -> jid)::bigint
    WHERE jid = ANY (ARRAY(SELECT jsonb_object_keys($1::text::jsonb)))`;
  await query(sql, storableJson(Object.fromEntries(counts)));
  return HOST_BYTES * hosts.length;
}

export function postgresTransfer(query: Query, fingerprint: string | undefined): Target {
  let jobBytes = 0;
  return {
    fingerprint,
    pages: (table) => pagesOf(query, table),
    async lastEventNumber() {
      const sql = `SELECT coalesce(pg_sequence_last_value(${EVENT_NUMBERS}), 0)::float8 AS number`;
      return (await query<{ number: number }>(sql))[0]?.number ?? 0;
    },
    async add(table, rows) {
      jobBytes += await insert(query, table, rows);
      if (table.name === "hosts") jobBytes += await chargeHosts(query, rows);
    },
    async finish(lastEventNumber, masterKey) {
      if (lastEventNumber > 0) await query(`SELECT setval(${EVENT_NUMBERS}, $1)`, lastEventNumber);
      await query("UPDATE cluster SET job_bytes = $1, master_key = $2, timeline = NULL", jobBytes, masterKey);
      // The masters fill it again from their own files.
      await query("DELETE FROM shared");
      // The first master would otherwise plan for empty tables.
      await query("ANALYZE keys, minions, mine, last_runs, jobs, hosts, bodies");
    },
  };
}
