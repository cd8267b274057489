// The SQLite store's format. `user_version` counts the migrations applied; a released one is never edited.
import type { Database } from "bun:sqlite";
import { Failure } from "../../value/failure.ts";

export const MIGRATIONS = [
  `CREATE TABLE keys (
     id TEXT NOT NULL, is_denied INTEGER NOT NULL, state TEXT NOT NULL, public_key TEXT NOT NULL,
     PRIMARY KEY (id, is_denied)
   ) STRICT, WITHOUT ROWID;
   CREATE TABLE minions (id TEXT PRIMARY KEY, presence TEXT, labels BLOB, grains BLOB) STRICT;
   CREATE TABLE jobs (
     jid TEXT PRIMARY KEY, request_id TEXT NOT NULL UNIQUE, created_at INTEGER NOT NULL,
     record TEXT NOT NULL, call BLOB NOT NULL
   ) STRICT;
   CREATE TABLE hosts (
     jid TEXT NOT NULL REFERENCES jobs ON DELETE CASCADE, minion TEXT NOT NULL,
     is_final INTEGER NOT NULL, status TEXT NOT NULL, wait TEXT, cause TEXT NOT NULL,
     sent_at INTEGER, journal_id TEXT, started_at INTEGER, pid INTEGER, changed_at INTEGER NOT NULL,
     retcode INTEGER, success INTEGER, outputter TEXT, has_body INTEGER NOT NULL,
     PRIMARY KEY (jid, minion)
   ) STRICT, WITHOUT ROWID;
   CREATE INDEX open_hosts ON hosts (jid) WHERE is_final = 0;
   CREATE TABLE bodies (
     jid TEXT NOT NULL REFERENCES jobs ON DELETE CASCADE, minion TEXT NOT NULL, body BLOB NOT NULL,
     PRIMARY KEY (jid, minion)
   ) STRICT;`,
  `ALTER TABLE jobs ADD COLUMN parent_jid TEXT;
   CREATE INDEX children ON jobs (parent_jid, jid) WHERE parent_jid IS NOT NULL;
   CREATE TABLE events (
     number INTEGER PRIMARY KEY AUTOINCREMENT, tag TEXT NOT NULL, chain_mark INTEGER NOT NULL, data BLOB NOT NULL
   ) STRICT;`,
  `CREATE TABLE mine (
     minion TEXT NOT NULL, fun TEXT NOT NULL, readers TEXT NOT NULL, data BLOB NOT NULL, PRIMARY KEY (minion, fun)
   ) STRICT;`,
  `CREATE TABLE join_tokens (
     id TEXT PRIMARY KEY, created_at INTEGER NOT NULL, expires_at INTEGER NOT NULL, revoked_at INTEGER,
     uses_max INTEGER NOT NULL, uses INTEGER NOT NULL, pattern TEXT NOT NULL, labels BLOB NOT NULL
   ) STRICT, WITHOUT ROWID;
   CREATE TABLE join_token_uses (
     token TEXT NOT NULL REFERENCES join_tokens ON DELETE CASCADE, minion TEXT NOT NULL, public_key TEXT NOT NULL,
     PRIMARY KEY (token, minion, public_key)
   ) STRICT, WITHOUT ROWID;`,
  `CREATE TABLE logins (
     id TEXT PRIMARY KEY, holder TEXT, created_at INTEGER NOT NULL, expires_at INTEGER, record TEXT NOT NULL
   ) STRICT, WITHOUT ROWID;
   CREATE INDEX logins_by_holder ON logins (holder, created_at);
   CREATE INDEX logins_by_expiry ON logins (expires_at);`,
  `ALTER TABLE hosts ADD COLUMN states TEXT;
   CREATE TABLE last_runs (
     minion TEXT PRIMARY KEY, jid TEXT NOT NULL, at INTEGER NOT NULL, states TEXT NOT NULL
   ) STRICT, WITHOUT ROWID;`,
  "CREATE INDEX failed_hosts ON hosts (jid) WHERE is_final = 1 AND (status != 'returned' OR retcode IS NOT 0);",
  "ALTER TABLE keys ADD COLUMN salt_key TEXT;",
];

export function migrate(database: Database): void {
  const version = database.query<{ user_version: number }, []>("PRAGMA user_version").get()?.user_version ?? 0;
  if (version > MIGRATIONS.length) {
    throw new Failure(`it has format ${version}, from a newer saltbox; this one reads up to ${MIGRATIONS.length}`);
  }
  // Only a new, empty file can take these. Larger pages save system calls for each large return, and without the
  // second setting, pruning would never shrink the file.
  if (version === 0) database.run("PRAGMA page_size = 16384; PRAGMA auto_vacuum = INCREMENTAL");
  database.run(`PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON;
    PRAGMA journal_size_limit = 8388608; PRAGMA temp_store = MEMORY`);
  if (version === MIGRATIONS.length) return;
  database.transaction(() => {
    for (const migration of MIGRATIONS.slice(version)) database.run(migration);
    database.run(`PRAGMA user_version = ${MIGRATIONS.length}`);
  })();
}
