// Logins and API tokens in SQLite.
import type { Database } from "bun:sqlite";
import { type Login, sessionHolder } from "../records.ts";
import type { LoginChange } from "../store.ts";

export function readLogins(database: Database, id?: string): Login[] {
  const rows =
    id === undefined
      ? database.query<{ record: string }, []>("SELECT record FROM logins ORDER BY created_at, id").all()
      : database.query<{ record: string }, [string]>("SELECT record FROM logins WHERE id = ?").all(id);
  return rows.map(({ record }) => JSON.parse(record));
}

export function applyLoginChange(database: Database, change: LoginChange): void {
  if (change.op === "deleteLogin") {
    database.query("DELETE FROM logins WHERE id = ?").run(change.id);
    return;
  }
  const { login, sessionsMax } = change;
  const holder = sessionHolder(login) ?? null;
  const surplus = "SELECT id FROM logins WHERE holder = ? ORDER BY created_at DESC LIMIT -1 OFFSET ?";
  database
    .query(`DELETE FROM logins WHERE expires_at <= ? OR id IN (${surplus})`)
    .run(login.createdAt, holder, sessionsMax - 1);
  database
    .query("INSERT INTO logins VALUES (?, ?, ?, ?, ?)")
    .run(login.id, holder, login.createdAt, login.expiresAt ?? null, JSON.stringify(login));
}
