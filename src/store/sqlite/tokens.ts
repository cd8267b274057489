// Join tokens in SQLite.
import type { Database } from "bun:sqlite";
import { Failure } from "../../value/failure.ts";
import type { JoinTokenRecord, TokenUse } from "../records.ts";
import type { TokenChange } from "../store.ts";

type Row = Omit<JoinTokenRecord, "revokedAt"> & { revokedAt: number | null };

const SELECT = `SELECT id, created_at AS createdAt, expires_at AS expiresAt, revoked_at AS revokedAt,
  uses_max AS usesMax, uses, pattern, labels FROM join_tokens`;

export function readTokens(database: Database, id?: string): JoinTokenRecord[] {
  const rows =
    id === undefined
      ? database.query<Row, []>(`${SELECT} ORDER BY created_at, id`).all()
      : database.query<Row, [string]>(`${SELECT} WHERE id = ?`).all(id);
  return rows.map((row) => ({ ...row, revokedAt: row.revokedAt ?? undefined }));
}

export const hasTokenUse = (database: Database, { token, minion, publicKey }: TokenUse): boolean =>
  database
    .query("SELECT 1 FROM join_token_uses WHERE token = ? AND minion = ? AND public_key = ?")
    .get(token, minion, publicKey) !== null;

export function applyTokenChange(database: Database, change: TokenChange): void {
  switch (change.op) {
    case "addToken": {
      const { id, createdAt, expiresAt, revokedAt, usesMax, uses, pattern, labels } = change.token;
      database
        .query("INSERT INTO join_tokens VALUES (?, ?, ?, ?, ?, ?, ?, ?)")
        .run(id, createdAt, expiresAt, revokedAt ?? null, usesMax, uses, pattern, labels);
      break;
    }
    case "revokeToken":
      database
        .query("UPDATE join_tokens SET revoked_at = coalesce(revoked_at, ?) WHERE id = ?")
        .run(change.at, change.id);
      break;
    case "deleteToken":
      database.query("DELETE FROM join_tokens WHERE id = ?").run(change.id);
      break;
    case "spendToken": {
      const { token, minion, publicKey } = change.use;
      const spend = `UPDATE join_tokens SET uses = uses + 1
        WHERE id = ? AND uses < uses_max AND expires_at > ? AND revoked_at IS NULL
        AND NOT EXISTS (SELECT 1 FROM keys WHERE id = ? AND state IN ('accepted', 'rejected'))`;
      if (database.query(spend).run(token, change.at, minion).changes === 0)
        throw new Failure("the token cannot be used for this id");
      database.query("INSERT INTO join_token_uses VALUES (?, ?, ?)").run(token, minion, publicKey);
      break;
    }
  }
}
