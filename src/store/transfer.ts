// A whole store as rows that belong to neither engine, for moving it from one to another.
import type { HostRecord } from "./records.ts";

/** A `json` column is given parsed, and a `flag` as a boolean. */
export type ColumnKind = "text" | "integer" | "flag" | "json" | "bytes";

export interface Table {
  readonly name: string;
  /** For an operator. */
  readonly holds: string;
  /** How many of the first columns are its key. */
  readonly keyLength: number;
  readonly columns: Readonly<Record<string, ColumnKind>>;
}

const table = (name: string, holds: string, keyLength: number, columns: Table["columns"]): Table => ({
  name,
  holds,
  keyLength,
  columns,
});

/** Each comes after those that it refers to. */
export const TABLES: readonly Table[] = [
  table("keys", "Keys", 2, { id: "text", is_denied: "flag", state: "text", public_key: "text", salt_key: "text" }),
  table("minions", "Minions", 1, { id: "text", presence: "json", labels: "bytes", grains: "bytes" }),
  table("mine", "Mine entries", 2, { minion: "text", fun: "text", readers: "text", data: "bytes" }),
  table("last_runs", "Last state runs", 1, { minion: "text", jid: "text", at: "integer", states: "json" }),
  table("jobs", "Jobs", 1, {
    jid: "text",
    request_id: "text",
    parent_jid: "text",
    created_at: "integer",
    record: "text",
    call: "bytes",
  }),
  table("hosts", "Hosts of jobs", 2, { jid: "text", minion: "text", record: "json" }),
  table("bodies", "Returns", 2, { jid: "text", minion: "text", body: "bytes" }),
  table("events", "Waiting events", 1, { number: "integer", tag: "text", chain_mark: "integer", data: "bytes" }),
  table("join_tokens", "Join tokens", 1, {
    id: "text",
    created_at: "integer",
    expires_at: "integer",
    revoked_at: "integer",
    uses_max: "integer",
    uses: "integer",
    pattern: "text",
    labels: "bytes",
  }),
  table("join_token_uses", "Uses of tokens", 3, { token: "text", minion: "text", public_key: "text" }),
  table("logins", "Logins", 1, {
    id: "text",
    holder: "text",
    created_at: "integer",
    expires_at: "integer",
    record: "text",
  }),
];

export type Row = Readonly<Record<string, unknown>>;

/** A page also ends once it has `PAGE_BYTES_MAX`. */
export const PAGE_ROWS_MAX = 1000;

export const hostIn = (row: Row): HostRecord => row.record as HostRecord;

export const columnsOf = ({ columns }: Table, kind: ColumnKind): string[] =>
  Object.keys(columns).filter((name) => columns[name] === kind);

/** A store as of one moment. */
export interface Source {
  /** Of the masters' key, where the store knows it. */
  readonly fingerprint: string | undefined;
  pages(table: Table): AsyncIterable<readonly Row[]> | Iterable<readonly Row[]>;
  /** The highest that was ever given. */
  lastEventNumber(): Promise<number>;
}

/** An empty store that is being filled. Nobody else sees any of it until all is there. */
export interface Target extends Source {
  add(table: Table, rows: readonly Row[]): Promise<void>;
  finish(lastEventNumber: number, fingerprint: string | undefined): Promise<void>;
}

/** What it holds, if it is not empty. */
export async function firstContent(has: (table: Table) => Promise<boolean> | boolean): Promise<string | undefined> {
  for (const each of TABLES) if (await has(each)) return each.holds.toLowerCase();
  return undefined;
}
