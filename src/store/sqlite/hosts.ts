// A host's record as a row in SQLite.
import type { SQLQueryBindings } from "bun:sqlite";
import { type HostRecord, isFinal } from "../records.ts";

export type Nullable<T> = { [K in keyof T]-?: Exclude<T[K], undefined> | null };
export type HostRow = Pick<HostRecord, "minion" | "status" | "cause" | "changedAt"> &
  Nullable<Pick<HostRecord, "wait" | "sentAt" | "journalId" | "startedAt" | "pid" | "retcode" | "outputter">> & {
    success: number | null;
    hasBody: number;
    states: string | null;
  };

export const HOST_FIELDS = `minion, status, wait, cause, sent_at AS sentAt, journal_id AS journalId, started_at AS startedAt, pid,
      changed_at AS changedAt, retcode, success, outputter, has_body AS hasBody, states`;

/** It takes the jid, the minion and `hostColumns`. */
export const INSERT_HOST = "INSERT INTO hosts VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)";

export const toHost = (row: HostRow): HostRecord => ({
  ...row,
  wait: row.wait ?? undefined,
  sentAt: row.sentAt ?? undefined,
  journalId: row.journalId ?? undefined,
  startedAt: row.startedAt ?? undefined,
  pid: row.pid ?? undefined,
  retcode: row.retcode ?? undefined,
  outputter: row.outputter ?? undefined,
  success: row.success === null ? undefined : row.success === 1,
  hasBody: row.hasBody === 1,
  states: row.states === null ? undefined : JSON.parse(row.states),
});

export const hostColumns = (host: HostRecord): SQLQueryBindings[] => [
  isFinal(host),
  host.status,
  host.wait ?? null,
  host.cause,
  host.sentAt ?? null,
  host.journalId ?? null,
  host.startedAt ?? null,
  host.pid ?? null,
  host.changedAt,
  host.retcode ?? null,
  host.success ?? null,
  host.outputter ?? null,
  host.hasBody ?? false,
  host.states ? JSON.stringify(host.states) : null,
];
