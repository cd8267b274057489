// The query behind lists of jobs. Each call looks at one window of them.
import type { JobTally, Standings } from "../records.ts";
import { TALLY_CALL_BYTES_MAX, TALLY_WINDOW_JOBS, type TallyPage, type TallyQuery } from "../store.ts";
import { type Query, storableJson } from "./connections.ts";

interface Row {
  readonly jid: string;
  readonly record: string;
  readonly call: Uint8Array | null;
  readonly counts: Standings;
  readonly changedAt: number;
}

export async function readTallies(query: Query, asked: TallyQuery): Promise<TallyPage> {
  const { before = "a", limit, jids, parents, host, origin, text, among, isFailed } = asked;
  const values: unknown[] = [];
  const given = (value: unknown) => `$${values.push(value)}`;
  const isAmong = (column: string, list: readonly string[] | undefined) =>
    list ? `${column} IN (SELECT jsonb_array_elements_text(${given(storableJson(list))}::text::jsonb))` : "true";

  const windowSql = `SELECT jid FROM jobs WHERE jid < ${given(before)} AND ${isAmong("jid", jids)}
    AND ${isAmong("parent_jid", parents)} ORDER BY jid DESC LIMIT ${TALLY_WINDOW_JOBS}`;
  const window = (await query<{ jid: string }>(windowSql, ...values.splice(0))).map(({ jid }) => jid);

  const isCounted = `h.jid = j.jid AND ${isAmong("minion", among)}`;
  const conditions = [
    isAmong("jid", window),
    `EXISTS (SELECT FROM hosts h WHERE ${isCounted}${isFailed ? " AND is_final AND standing <> 'ok'" : ""})`,
    host !== undefined && `EXISTS (SELECT FROM hosts h WHERE h.jid = j.jid AND minion = ${given(host)})`,
    origin !== undefined && `origin = ${given(origin)}`,
    text !== undefined && `strpos(lower(search COLLATE "C"), lower(${given(text)}::text COLLATE "C")) > 0`,
  ];
  const sql = `SELECT jid, record, CASE WHEN octet_length(call) <= ${TALLY_CALL_BYTES_MAX} THEN call END AS call, tally.*
    FROM (SELECT * FROM jobs j WHERE ${conditions.filter(Boolean).join(" AND ")} ORDER BY jid DESC LIMIT ${given(limit)}) j,
    LATERAL (SELECT jsonb_object_agg(standing, count) AS counts, max(at)::float8 AS "changedAt" FROM (
      SELECT standing, count(*), max(changed_at) AS at FROM hosts h WHERE ${isCounted} GROUP BY standing) each) tally
    ORDER BY jid DESC`;
  const rows = await query<Row>(sql, ...values);
  const tallies = rows.map(
    ({ record, call, counts, changedAt }): JobTally => ({
      job: JSON.parse(record),
      call: call ?? undefined,
      counts,
      changedAt,
    }),
  );
  const lastLookedAt = window.length < TALLY_WINDOW_JOBS ? undefined : window.at(-1);
  return { tallies, next: rows.length < limit ? lastLookedAt : rows.at(-1)?.jid };
}
