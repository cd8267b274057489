// The store's reads on PostgreSQL. Whole numbers are cast to float8, which Bun gives as numbers.

import { noteGarbage } from "../../host/garbage.ts";
import { type JobRow, toStoredJob } from "../job-row.ts";
import type {
  HostRecord,
  JoinTokenRecord,
  KeyRecord,
  Login,
  MineEntry,
  MinionRecord,
  StateCounts,
} from "../records.ts";
import { PAGE_BYTES_MAX, READ_AHEAD_BYTES, type Store } from "../store.ts";
import { type Query, storableJson } from "./connections.ts";
import { readTallies } from "./tallies.ts";

export type Reads = Omit<Store, "write" | "prune" | "writesWaiting" | "close"> & {
  /** Those of the returns that exist. */
  bodies(
    hosts: readonly { jid: string; minion: string }[],
  ): Promise<{ jid: string; minion: string; body: Uint8Array }[]>;
  /** By name, all whose names start so. */
  shared(prefix: string): Promise<Map<string, Uint8Array>>;
};

type LastRunRow = { minion: string; jid: string; at: number; states: StateCounts };

const withoutNulls = <Row extends object>(row: Row): Row =>
  Object.fromEntries(Object.entries(row).filter(([, value]) => value !== null)) as Row;

const TOKENS = `SELECT id, created_at::float8 AS "createdAt", expires_at::float8 AS "expiresAt",
  revoked_at::float8 AS "revokedAt", uses_max AS "usesMax", uses, pattern, labels FROM join_tokens`;

/** The rows of `source`, which has `bytes` and is in `order`, for as long as those before them fit in a page. */
export const paged = (source: string, order: string) =>
  `SELECT * FROM (SELECT *, sum(bytes) OVER (ORDER BY ${order}) - bytes AS ahead FROM (${source}) a) b
   WHERE ahead < ${PAGE_BYTES_MAX} ORDER BY ${order}`;

export function readsOn(query: Query): Reads {
  const rows = async <Row extends object>(sql: string, ...values: unknown[]) =>
    (await query<Row>(sql, ...values)).map(withoutNulls);
  const jids = async (sql: string, ...values: unknown[]) =>
    (await query<{ jid: string }>(sql, ...values)).map(({ jid }) => jid);
  const logins = async (sql: string, ...values: unknown[]) =>
    (await query<{ record: string }>(sql, ...values)).map(({ record }): Login => JSON.parse(record));

  const reads: Reads = {
    keys: () =>
      rows<KeyRecord>(
        `SELECT id, state, public_key AS "publicKey", salt_key AS "saltKey" FROM keys ORDER BY id, is_denied`,
      ),
    joinTokens: () => rows<JoinTokenRecord>(`${TOKENS} ORDER BY created_at, id`),
    joinToken: async (id) => (await rows<JoinTokenRecord>(`${TOKENS} WHERE id = $1`, id))[0],
    async hasTokenUse({ token, minion, publicKey }) {
      const sql = "SELECT 1 FROM join_token_uses WHERE token = $1 AND minion = $2 AND public_key = $3";
      return (await query(sql, token, minion, publicKey)).length > 0;
    },
    logins: () => logins("SELECT record FROM logins ORDER BY created_at, id"),
    login: async (id) => (await logins("SELECT record FROM logins WHERE id = $1", id))[0],
    minions: () =>
      rows<MinionRecord>(
        `SELECT id, coalesce(presence, '{"isConnected": false}') AS presence, labels, grains FROM minions`,
      ),
    mineHeads: (minions, funs) =>
      rows(
        `SELECT minion, fun, readers, octet_length(data) AS bytes
         FROM jsonb_array_elements_text($1::text::jsonb) WITH ORDINALITY AS asked (id, place) JOIN mine ON minion = asked.id
         WHERE $2::text IS NULL OR $2::text::jsonb ? fun ORDER BY place, fun`,
        storableJson(minions),
        funs && storableJson(funs),
      ),
    async mineEntries(keys) {
      const sql = `SELECT mine.* FROM jsonb_array_elements($1::text::jsonb) WITH ORDINALITY AS asked (key, place)
        JOIN mine ON minion = key ->> 0 AND fun = key ->> 1 ORDER BY place`;
      const entries = await rows<MineEntry>(sql, storableJson(keys.map(({ minion, fun }) => [minion, fun])));
      noteGarbage(entries.reduce((sum, { data }) => sum + data.length, 0));
      return entries;
    },
    job: async (jid) => (await query<JobRow>("SELECT record, call FROM jobs WHERE jid = $1", jid)).map(toStoredJob)[0],
    jidOfRequest: async (requestId) => (await jids("SELECT jid FROM jobs WHERE request_id = $1", requestId))[0],
    async jobs({ before = "a", limit }) {
      const source =
        "SELECT jid, record, call, octet_length(call) AS bytes FROM jobs WHERE jid < $1 ORDER BY jid DESC LIMIT $2";
      return (await query<JobRow>(paged(source, "jid DESC"), before, limit)).map(toStoredJob);
    },
    openJids: () => jids("SELECT DISTINCT jid FROM hosts WHERE NOT is_final ORDER BY jid"),
    childJids: (jid) => jids("SELECT jid FROM jobs WHERE parent_jid = $1 ORDER BY jid", jid),
    events(after, limit) {
      const source = "SELECT *, octet_length(data) AS bytes FROM events WHERE number > $1 ORDER BY number LIMIT $2";
      const sql = `SELECT number::float8, tag, chain_mark::float8 AS "chainMark", data FROM (${paged(source, "number")}) c`;
      return rows(sql, after, limit);
    },
    tallies: (asked) => readTallies(query, asked),
    async lastRuns(minions) {
      const sql = `SELECT minion, jid, at::float8, states FROM jsonb_array_elements_text($1::text::jsonb) WITH ORDINALITY
        AS asked (id, place) JOIN last_runs ON minion = asked.id ORDER BY place`;
      const found = await query<LastRunRow>(sql, storableJson(minions));
      return found.map(({ states, ...run }) => ({ ...run, ...states }));
    },
    async hosts(jid, minion) {
      const sql = "SELECT record FROM hosts WHERE jid = $1";
      const found = await (minion === undefined
        ? query<{ record: HostRecord }>(`${sql} ORDER BY minion`, jid)
        : query<{ record: HostRecord }>(`${sql} AND minion = $2`, jid, minion));
      return found.map(({ record }) => ({ hasBody: false, ...record }));
    },
    body: async (jid, minion) => (await reads.bodies([{ jid, minion }]))[0]?.body,
    async firstBodies(jid, minions) {
      const sql = `SELECT minion, body FROM (
          SELECT minion, body, sum(octet_length(body)) OVER (ORDER BY n) - octet_length(body) AS earlier
          FROM jsonb_array_elements_text($2::text::jsonb) WITH ORDINALITY r(id, n) JOIN bodies ON jid = $1 AND minion = id
        ) sized WHERE earlier < ${READ_AHEAD_BYTES}`;
      const found = await query<{ minion: string; body: Uint8Array }>(sql, jid, storableJson(minions));
      noteGarbage(found.reduce((sum, { body }) => sum + body.length, 0));
      return new Map(found.map(({ minion, body }) => [minion, body]));
    },
    async bodies(hosts) {
      const sql =
        "SELECT * FROM bodies JOIN jsonb_to_recordset($1::text::jsonb) r(jid id, minion id) USING (jid, minion)";
      const found = await query<{ jid: string; minion: string; body: Uint8Array }>(sql, storableJson(hosts));
      noteGarbage(found.reduce((sum, { body }) => sum + body.length, 0));
      return found;
    },
    async shared(prefix) {
      const found = await query<{ name: string; data: Uint8Array }>(
        "SELECT * FROM shared WHERE starts_with(name, $1)",
        prefix,
      );
      return new Map(found.map(({ name, data }) => [name, data]));
    },
    sizeBytes: async () =>
      (await query<{ bytes: number }>("SELECT job_bytes::float8 AS bytes FROM cluster"))[0]?.bytes ?? 0,
  };
  return reads;
}
