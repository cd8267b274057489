// The statements that make each kind of change in SQLite.
import type { Database, SQLQueryBindings } from "bun:sqlite";
import type { Change } from "../store.ts";
import { hostColumns, INSERT_HOST } from "./hosts.ts";
import { applyLoginChange } from "./logins.ts";
import { MIGRATIONS } from "./schema.ts";
import { applyTokenChange } from "./tokens.ts";

/** Call it in a transaction. */
export function applyChange(database: Database, change: Change): void {
  const run = (sql: string, ...values: SQLQueryBindings[]) => database.query(sql).run(...values).changes;
  switch (change.op) {
    case "probe":
      database.run(`PRAGMA user_version = ${MIGRATIONS.length}`);
      break;
    case "putKey": {
      const { id, state, publicKey, saltKey = null } = change.key;
      run("REPLACE INTO keys VALUES (?, ?, ?, ?, ?)", id, state === "denied", state, publicKey, saltKey);
      break;
    }
    case "deleteKey":
      run("DELETE FROM keys WHERE id = ? AND is_denied = ?", change.key.id, change.key.state === "denied");
      break;
    case "putMinion":
      run(
        `INSERT INTO minions VALUES (?1, ?2, ?3, ?4) ON CONFLICT DO UPDATE
           SET presence = coalesce(?2, presence), labels = coalesce(?3, labels), grains = coalesce(?4, grains)`,
        change.id,
        change.presence ? JSON.stringify(change.presence) : null,
        change.labels ?? null,
        change.grains ?? null,
      );
      break;
    case "deleteGrains":
      run("UPDATE minions SET grains = NULL WHERE id = ?", change.id);
      break;
    case "putMine": {
      const { minion, fun, readers, data } = change.entry;
      run("REPLACE INTO mine VALUES (?, ?, ?, ?)", minion, fun, readers, data);
      break;
    }
    case "deleteMine":
      run("DELETE FROM mine WHERE minion = ? AND fun = coalesce(?, fun)", change.minion, change.fun ?? null);
      break;
    case "forgetMinion":
      run("DELETE FROM mine WHERE minion = ?", change.id);
      run("DELETE FROM minions WHERE id = ?", change.id);
      run("DELETE FROM last_runs WHERE minion = ?", change.id);
      run(
        `UPDATE hosts INDEXED BY open_hosts SET is_final = 1, status = 'cancelled', wait = NULL, cause = ?, changed_at = ?
           WHERE is_final = 0 AND minion = ?`,
        change.cause,
        change.at,
        change.id,
      );
      break;
    case "addJob": {
      const { job, call, hosts } = change;
      run(
        "INSERT INTO jobs VALUES (?, ?, ?, ?, ?, ?)",
        job.jid,
        job.requestId,
        job.createdAt,
        JSON.stringify(job),
        call,
        job.lineage?.at(-1) ?? null,
      );
      for (const host of hosts) run(INSERT_HOST, job.jid, host.minion, ...hostColumns(host));
      break;
    }
    case "updateJob":
      run("UPDATE jobs SET record = ? WHERE jid = ?", JSON.stringify(change.job), change.job.jid);
      break;
    case "addEvent": {
      const { tag, chainMark, data } = change.event;
      run("INSERT INTO events (tag, chain_mark, data) VALUES (?, ?, ?)", tag, chainMark, data);
      break;
    }
    case "deleteEvent":
      run("DELETE FROM events WHERE number = ?", change.number);
      break;
    case "updateHost": {
      const { jid, host, body } = change;
      const sql = `UPDATE hosts SET is_final = ?, status = ?, wait = ?, cause = ?, sent_at = ?, journal_id = ?, started_at = ?,
          pid = ?, changed_at = ?, retcode = ?, success = ?, outputter = ?, has_body = ?, states = ?
          WHERE jid = ? AND minion = ? AND is_final = 0`;
      const wasOpen = run(sql, ...hostColumns(host), jid, host.minion) > 0;
      if (wasOpen && body) run("INSERT INTO bodies VALUES (?, ?, ?)", jid, host.minion, body);
      if (wasOpen && host.states) {
        const states = JSON.stringify(host.states);
        run("REPLACE INTO last_runs VALUES (?, ?, ?, ?)", host.minion, jid, host.changedAt, states);
      }
      break;
    }
    case "addLogin":
    case "deleteLogin":
      applyLoginChange(database, change);
      break;
    default:
      applyTokenChange(database, change);
  }
}
