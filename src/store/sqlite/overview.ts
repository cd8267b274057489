// The queries behind lists of jobs and hosts. Returns wait while one runs, so each does little.
import type { Database } from "bun:sqlite";
import { limits } from "../../config/limits.ts";
import { hasFailure, type JobTally, type LastRun, type Standing, type Standings } from "../records.ts";
import { TALLY_CALL_BYTES_MAX, TALLY_WINDOW_JOBS, type TallyPage, type TallyQuery } from "../store.ts";

const STANDING = "CASE WHEN status != 'returned' THEN status WHEN retcode = 0 THEN 'ok' ELSE 'failed' END";

const IS_WANTED = `(?4 IS NULL OR EXISTS (SELECT 1 FROM hosts WHERE jid = jobs.jid AND minion = ?4))
  AND (NOT ?7 OR EXISTS (SELECT 1 FROM hosts INDEXED BY failed_hosts
    WHERE jid = jobs.jid AND is_final = 1 AND (status != 'returned' OR retcode IS NOT 0)))
  AND (?5 IS NULL OR coalesce(record ->> '$.origin.kind', 'user') = ?5)
  AND (?6 IS NULL OR instr(lower(concat_ws(' ', jid, record ->> 'fun', record ->> 'user', record ->> 'target')), lower(?6)))`;

function windowOf(database: Database, query: TallyQuery, before: string) {
  const { jids, parents, host = null, origin = null, text = null, isFailed = false } = query;
  const listed = (column: string, place: string, list: unknown) =>
    list ? `${column} IN (SELECT value FROM json_each(${place}))` : `${place} IS NULL`;
  const sql = `SELECT jid, ${IS_WANTED} FROM jobs
    WHERE jid < ?1 AND ${listed("jid", "?2", jids)} AND ${listed("parent_jid", "?3", parents)}
    ORDER BY jid DESC LIMIT ${TALLY_WINDOW_JOBS}`;
  const lists = [jids, parents].map((list) => (list ? JSON.stringify(list) : null));
  return database.query(sql).values(before, ...lists, host, origin, text, isFailed) as [
    jid: string,
    isWanted: number,
  ][];
}

function countHosts(database: Database, jid: string, among: ReadonlySet<string> | undefined) {
  const sql = among
    ? `SELECT ${STANDING}, 1, changed_at, minion FROM hosts WHERE jid = ?`
    : `SELECT ${STANDING}, count(*), max(changed_at), '' FROM hosts WHERE jid = ? GROUP BY 1`;
  const counts: Standings = {};
  let changedAt: number | undefined;
  for (const [standing, count, at, minion] of database.query(sql).values(jid) as [Standing, number, number, string][]) {
    if (among && !among.has(minion)) continue;
    counts[standing] = (counts[standing] ?? 0) + count;
    changedAt = Math.max(changedAt ?? 0, at);
  }
  return changedAt === undefined ? undefined : { counts, changedAt };
}

export function readTallies(database: Database, query: TallyQuery): TallyPage {
  const deadline = performance.now() + limits.overviewSliceMs;
  const among = query.among && new Set(query.among);
  const readJob = database.query<{ record: string; call: Uint8Array | null }, [string]>(
    `SELECT record, CASE WHEN length(call) <= ${TALLY_CALL_BYTES_MAX} THEN call END AS call FROM jobs WHERE jid = ?`,
  );
  const tallies: JobTally[] = [];
  for (let before = query.before ?? "a"; ; ) {
    const window = windowOf(database, query, before);
    for (const [jid, isWanted] of window) {
      before = jid;
      if (!isWanted) continue;
      const counted = countHosts(database, jid, among);
      const row = counted && (!query.isFailed || hasFailure(counted.counts)) && readJob.get(jid);
      if (row) tallies.push({ job: JSON.parse(row.record), call: row.call ?? undefined, ...counted });
      if (tallies.length >= query.limit || performance.now() > deadline) return { tallies, next: jid };
    }
    if (window.length < TALLY_WINDOW_JOBS) return { tallies, next: undefined };
    if (performance.now() > deadline) return { tallies, next: before };
  }
}

export function readLastRuns(database: Database, minions: readonly string[]): LastRun[] {
  const sql = "SELECT minion, jid, at, states FROM json_each(?) CROSS JOIN last_runs WHERE minion = value";
  return database
    .query<{ minion: string; jid: string; at: number; states: string }, [string]>(sql)
    .all(JSON.stringify(minions))
    .map(({ minion, jid, at, states }) => ({ minion, jid, at, ...JSON.parse(states) }));
}
