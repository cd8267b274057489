// The store's operations on SQLite. They block, so the master runs them on a thread of their own.

import { Database, type SQLQueryBindings } from "bun:sqlite";
import { limits } from "../../config/limits.ts";
import { noteGarbage } from "../../host/garbage.ts";
import { errorCode, Failure, messageOf } from "../../value/failure.ts";
import { type JobRow, toStoredJob } from "../job-row.ts";
import type {
  HostRecord,
  JoinTokenRecord,
  KeyRecord,
  LastRun,
  Login,
  MineEntry,
  MineHead,
  MineKey,
  MinionRecord,
  StoredEvent,
  StoredJob,
  TokenUse,
} from "../records.ts";
import {
  bulkOf,
  type Change,
  type JobQuery,
  PAGE_BYTES_MAX,
  PRUNE_BYTES,
  PRUNE_JOBS,
  READ_AHEAD_BYTES,
  type Retention,
  type TallyPage,
  type TallyQuery,
} from "../store.ts";
import { applyChange } from "./changes.ts";
import { isDiskFull, StoreDisk } from "./disk.ts";
import { isHandedOver } from "./hand-over.ts";
import { HOST_FIELDS, type HostRow, type Nullable, toHost } from "./hosts.ts";
import { readLogins } from "./logins.ts";
import { readLastRuns, readTallies } from "./overview.ts";
import { migrate } from "./schema.ts";
import { hasTokenUse, readTokens } from "./tokens.ts";

const SHRINK_MS = 50;

const DISK_FULL = "the disk is full. Free some space, or lower keep_jobs_bytes or keep_jobs_seconds";

export class SqliteDatabase {
  private readonly database: Database;

  constructor(
    path: string,
    private readonly disk = new StoreDisk(`${path}-reserve`),
  ) {
    this.database = new Database(path);
    try {
      this.withReserve(() => migrate(this.database));
    } catch (error) {
      this.close();
      throw error;
    }
    this.all(`PRAGMA wal_autocheckpoint = ${this.logPagesMax}`);
  }

  /** Commits several writes with one sync. Gives each one's error, or undefined where it succeeded. */
  writeGroup(writes: readonly (readonly Change[])[]): (string | undefined)[] {
    const changes = writes.flat();
    const bytes = changes.reduce((sum, change) => sum + bulkOf(change), 0);
    noteGarbage(changes.reduce((sum, change) => (isHandedOver(change) ? sum : sum + bulkOf(change)), 0));
    const commit = () =>
      this.transaction(() => {
        for (const change of changes) applyChange(this.database, change);
      });
    try {
      this.checkRoom(changes, bytes);
      // A stolen key or token must not stay valid because a disk is full.
      if (changes.some(({ op }) => op === "deleteKey" || op === "revokeToken" || op === "deleteLogin"))
        this.withReserve(commit);
      else commit();
      return writes.map(() => undefined);
    } catch (error) {
      // One return that does not fit must not take the others with it.
      return writes.length === 1 ? [faultOf(error)] : writes.flatMap((write) => this.writeGroup([write]));
    }
  }

  keys(): KeyRecord[] {
    const sql = "SELECT id, state, public_key AS publicKey, salt_key AS saltKey FROM keys";
    return this.all<Nullable<Pick<KeyRecord, "saltKey">> & Omit<KeyRecord, "saltKey">>(sql).map(
      ({ saltKey, ...key }) => (saltKey === null ? key : { ...key, saltKey }),
    );
  }

  joinTokens(id?: string): JoinTokenRecord[] {
    return readTokens(this.database, id);
  }

  hasTokenUse(use: TokenUse): boolean {
    return hasTokenUse(this.database, use);
  }

  logins(id?: string): Login[] {
    return readLogins(this.database, id);
  }

  minions(): MinionRecord[] {
    type Row = { id: string; presence: string | null; labels: Uint8Array | null; grains: Uint8Array | null };
    return this.all<Row>("SELECT * FROM minions").map((row) => ({
      id: row.id,
      presence: row.presence === null ? { isConnected: false } : JSON.parse(row.presence),
      labels: row.labels ?? undefined,
      grains: row.grains ?? undefined,
    }));
  }

  mineHeads(minions: readonly string[], funs?: readonly string[]): MineHead[] {
    const sql = `SELECT minion, fun, readers, length(data) AS bytes FROM json_each(?1) AS id CROSS JOIN mine
      WHERE minion = id.value AND (?2 IS NULL OR fun IN (SELECT value FROM json_each(?2))) ORDER BY id.key, fun`;
    return this.all(sql, JSON.stringify(minions), funs ? JSON.stringify(funs) : null);
  }

  mineEntries(keys: readonly MineKey[]): MineEntry[] {
    const sql = "SELECT * FROM mine WHERE minion = ? AND fun = ?";
    const entries = keys.flatMap(({ minion, fun }) => this.all<MineEntry>(sql, minion, fun));
    noteGarbage(entries.reduce((sum, { data }) => sum + data.length, 0));
    return entries;
  }

  job(jid: string): StoredJob | undefined {
    return this.all<JobRow>("SELECT record, call FROM jobs WHERE jid = ?", jid).map(toStoredJob)[0];
  }

  jidOfRequest(requestId: string): string | undefined {
    return this.all<{ jid: string }>("SELECT jid FROM jobs WHERE request_id = ?", requestId)[0]?.jid;
  }

  jobs({ before = "a", limit }: JobQuery): StoredJob[] {
    const sql = "SELECT jid, length(call) AS bytes FROM jobs WHERE jid < ? ORDER BY jid DESC LIMIT ?";
    const page: StoredJob[] = [];
    let total = 0;
    for (const { jid, bytes } of this.all<{ jid: string; bytes: number }>(sql, before, limit)) {
      total += bytes;
      if (total > PAGE_BYTES_MAX && page.length > 0) break;
      const stored = this.job(jid);
      if (stored) page.push(stored);
    }
    return page;
  }

  openJids(): string[] {
    const sql = "SELECT DISTINCT jid FROM hosts INDEXED BY open_hosts WHERE is_final = 0 ORDER BY jid";
    return this.all<{ jid: string }>(sql).map((row) => row.jid);
  }

  childJids(jid: string): string[] {
    const sql = "SELECT jid FROM jobs WHERE parent_jid = ? ORDER BY jid";
    return this.all<{ jid: string }>(sql, jid).map((row) => row.jid);
  }

  events(after: number, limit: number): StoredEvent[] {
    const sql = `SELECT number, tag, chain_mark AS chainMark, data FROM events WHERE number IN (
      SELECT number FROM (
        SELECT number, sum(bytes) OVER (ORDER BY number) - bytes AS ahead
        FROM (SELECT number, length(data) AS bytes FROM events WHERE number > ? ORDER BY number LIMIT ?)
      ) WHERE ahead < ?) ORDER BY number`;
    return this.all(sql, after, limit, PAGE_BYTES_MAX);
  }

  tallies(query: TallyQuery): TallyPage {
    return readTallies(this.database, query);
  }

  lastRuns(minions: readonly string[]): LastRun[] {
    return readLastRuns(this.database, minions);
  }

  hosts(jid: string, minion?: string): HostRecord[] {
    const sql = `SELECT ${HOST_FIELDS} FROM hosts WHERE jid = ?`;
    const rows =
      minion === undefined ? this.all<HostRow>(sql, jid) : this.all<HostRow>(`${sql} AND minion = ?`, jid, minion);
    return rows.map(toHost);
  }

  body(jid: string, minion: string): Uint8Array | undefined {
    return this.all<{ body: Uint8Array }>("SELECT body FROM bodies WHERE jid = ? AND minion = ?", jid, minion)[0]?.body;
  }

  firstBodies(jid: string, minions: readonly string[]): Map<string, Uint8Array> {
    const bodies = new Map<string, Uint8Array>();
    let bytes = 0;
    for (const minion of minions) {
      const body = this.body(jid, minion);
      if (body) bodies.set(minion, body);
      bytes += body?.length ?? 0;
      if (bytes >= READ_AHEAD_BYTES) break;
    }
    return bodies;
  }

  prune(retention: Retention): number {
    const removed = this.withReserve(() => this.removeJobs(retention));
    if (this.pragma("freelist_count") > 0) this.withReserve(() => this.shrinkFile());
    return removed;
  }

  sizeBytes(): number {
    return (this.pragma("page_count") - this.pragma("freelist_count")) * this.pragma("page_size");
  }

  close(): void {
    this.database.close();
    this.disk.close();
  }

  /** What waits in the write-ahead log must fit in the reserve, or a full disk could never be checkpointed. */
  private get logPagesMax(): number {
    return Math.ceil(this.disk.reserveBytes / 2 / this.pragma("page_size"));
  }

  private removeJobs({ finishedBefore, bytesMax }: Retention): number {
    const isFinished = "NOT EXISTS (SELECT 1 FROM hosts INDEXED BY open_hosts WHERE jid = jobs.jid AND is_final = 0)";
    const oldest = `SELECT jid, created_at AS createdAt, (SELECT max(changed_at) FROM hosts WHERE jid = jobs.jid) AS changedAt
      FROM jobs WHERE jid > ? AND ${isFinished} ORDER BY jid LIMIT 1`;
    const bytesBefore = this.sizeBytes();
    let removed = 0;
    this.transaction(() => {
      for (let after = ""; removed < PRUNE_JOBS && bytesBefore - this.sizeBytes() < PRUNE_BYTES; ) {
        const [job] = this.all<{ jid: string; createdAt: number; changedAt: number | null }>(oldest, after);
        const isOverSize = this.sizeBytes() > bytesMax;
        if (!job || (!isOverSize && job.createdAt >= finishedBefore)) break;
        after = job.jid;
        // A return that came in late still gets its full time in the store.
        if (!isOverSize && (job.changedAt ?? 0) >= finishedBefore) continue;
        this.run("DELETE FROM jobs WHERE jid = ?", job.jid);
        removed++;
      }
    });
    return removed;
  }

  private shrinkFile(): void {
    const deadline = performance.now() + SHRINK_MS;
    do this.database.run(`PRAGMA incremental_vacuum(${this.logPagesMax})`);
    while (this.pragma("freelist_count") > 0 && performance.now() < deadline);
    this.all("PRAGMA wal_checkpoint(PASSIVE)");
  }

  /** Bytes are written twice, to the log and then to the file. A log that the file has no room for would jam the store. */
  private checkRoom(changes: readonly Change[], bytes: number): void {
    this.disk.fillReserve();
    const margin = changes.some(({ op }) => op === "addJob" || op === "probe") ? limits.newJobDiskBytesMin : 0;
    if (this.disk.freeBytes() < 2 * bytes + margin) throw new Failure(DISK_FULL);
  }

  /** For work that frees space, or cannot wait for it. */
  private withReserve<Result>(work: () => Result): Result {
    try {
      return work();
    } catch (error) {
      if (!isDiskFull(error)) throw error;
      this.disk.releaseReserve();
      // Emptying the log gives its room back.
      const emptyLog = () => this.all("PRAGMA wal_checkpoint(TRUNCATE)");
      emptyLog();
      const result = work();
      emptyLog();
      return result;
    } finally {
      this.disk.fillReserve();
    }
  }

  private transaction(work: () => void): void {
    this.run("BEGIN IMMEDIATE");
    try {
      work();
      this.run("COMMIT");
    } finally {
      // SQLite has already rolled back after some errors, a full disk among them.
      if (this.database.inTransaction) this.run("ROLLBACK");
    }
  }

  private run(sql: string, ...values: SQLQueryBindings[]): void {
    this.database.query(sql).run(...values);
  }

  private all<Row>(sql: string, ...values: SQLQueryBindings[]): Row[] {
    return this.database.query<Row, SQLQueryBindings[]>(sql).all(...values);
  }

  private pragma(name: string): number {
    return this.all<Record<string, number>>(`PRAGMA ${name}`)[0]?.[name] ?? 0;
  }
}

/** What went wrong, for an operator, and what to do about it. */
export function faultOf(error: unknown): string {
  if (isDiskFull(error)) return DISK_FULL;
  if (!/^SQLITE_(?:CORRUPT|NOTADB)/.test(errorCode(error) ?? "")) return messageOf(error);
  return `it is damaged (${messageOf(error)}). Restore it from a backup, or move it away to start with no keys and no jobs`;
}
