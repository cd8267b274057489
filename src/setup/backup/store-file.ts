// Copies the SQLite store, and makes a copy safe for a fleet that has moved on since.
import { Database } from "bun:sqlite";
import { closeSync, openSync } from "node:fs";
import { limits } from "../../config/limits.ts";
import { RESTORED_JOURNAL } from "../../store/records.ts";
import { MIGRATIONS, migrate } from "../../store/sqlite/schema.ts";
import { Failure } from "../../value/failure.ts";
import { checkFormat, type Manifest } from "./archive.ts";

const answerTo = (database: Database, sql: string): unknown => database.query(sql).values()[0]?.[0];
export const formatOf = (database: Database) => Number(answerTo(database, "PRAGMA user_version"));

export function checkSound(database: Database): void {
  const verdict = answerTo(database, "PRAGMA quick_check(1)");
  if (verdict !== "ok") throw new Failure(`The store is damaged: ${verdict}`);
}

/** One read transaction, which the write-ahead log lets the master write past. */
export function copyStore(source: string, target: string): void {
  using live = new Database(source, { readonly: true });
  live.run(`PRAGMA busy_timeout = ${limits.backupStoreWaitMsMax}`);
  checkFormat("The store", formatOf(live), MIGRATIONS.length);
  closeSync(openSync(target, "wx", 0o600));
  live.run("VACUUM INTO ?", [target]);
}

export function checkedCopy(path: string): Pick<Manifest, "store_format" | "accepted_keys" | "jobs"> {
  using copy = new Database(path, { readonly: true });
  checkSound(copy);
  return {
    store_format: formatOf(copy),
    accepted_keys: Number(answerTo(copy, "SELECT count(*) FROM keys WHERE state = 'accepted'")),
    jobs: Number(answerTo(copy, "SELECT count(*) FROM jobs")),
  };
}

export interface Withdrawn {
  readonly jobs: number;
  readonly events: number;
  readonly tokens: number;
  readonly logins: number;
}

const OPEN_JIDS = "SELECT jid FROM hosts WHERE is_final = 0";

/** Whatever was still to happen when the copy was made may have happened since, and so must not happen again. */
export function withdrawPendingWork(path: string, now: number): Withdrawn {
  using database = new Database(path);
  checkSound(database);
  migrate(database);
  const withdrawn = database.transaction(() => {
    // A minion tells again of each job of its own that it still holds. For any other, the record would never close.
    database.run(`DELETE FROM jobs WHERE jid IN (${OPEN_JIDS}) AND record ->> 'hostJid' IS NOT NULL`);
    // As good as sent, to a journal that no host has: a return is still taken, but the job is never sent.
    database.run(
      `UPDATE hosts SET status = 'unreachable', wait = NULL, cause = ?1, journal_id = ?2, changed_at = ?3,
       sent_at = coalesce(sent_at, ?3) WHERE is_final = 0`,
      ["The master was restored from a backup, and has not heard from the host since.", RESTORED_JOURNAL, now],
    );
    return {
      jobs: Number(answerTo(database, `SELECT count(DISTINCT jid) FROM (${OPEN_JIDS})`)),
      events: database.run("DELETE FROM events").changes,
      tokens: database.run(
        "UPDATE join_tokens SET revoked_at = ?1 WHERE revoked_at IS NULL AND uses < uses_max AND expires_at > ?1",
        [now],
      ).changes,
      logins: database.run("DELETE FROM logins").changes,
    };
  })();
  // This empties the log, so that one rename moves the whole store.
  database.run("PRAGMA journal_mode = DELETE");
  return withdrawn;
}
