// What to do next about one job on one host. It is a pure function of the record and the facts, so a restart, a
// reconnection and a failed write all need the same thing: ask again.
import { limits } from "../../config/limits.ts";
import {
  type HostRecord,
  type JobRecord,
  MASTER_HOST,
  type Presence,
  RESTORED_JOURNAL,
  type Status,
  type Wait,
} from "../../store/records.ts";
import type { Phase } from "../../wire/messages.ts";

export interface Facts {
  readonly now: number;
  /**
   * Undefined while the host has no link. `phase` is what the minion said of this job when the link came up.
   * `isUnsure`: the job may have reached the host before, and the host has no journal to tell.
   */
  readonly link:
    | {
        readonly journalId: string;
        readonly phase: Phase | undefined;
        readonly isSynced: boolean;
        readonly isUnsure: boolean;
      }
    | undefined;
  /** The host was connected when the master stopped, left for an upgrade or has just made a request, and still has time. */
  readonly isExpected: boolean;
  /** When the host was last seen, and why its link closed. */
  absence(): string;
  readonly presence?: Presence | undefined;
  readonly isKeyDeleted: boolean;
  /** Whether its batch lets the host start. A text is why it never will. */
  readonly turn: "now" | "later" | { readonly halted: string };
}

export type Action =
  /** Must be durable before it shows or has any effect. */
  | { readonly kind: "commit"; readonly record: HostRecord }
  /** Shows at once and is written soon. Losing it to a crash loses nothing that the minion cannot tell again. */
  | { readonly kind: "note"; readonly record: HostRecord }
  /** Like a note, and the link now has the job: it is sent if `isToSend`, and was already there if not. */
  | { readonly kind: "sync"; readonly record: HostRecord; readonly isToSend: boolean }
  | { readonly kind: "wait" };

export const KEY_DELETED = "Its key was deleted. If it had the job already, the outcome is unknown.";

const RESTORED =
  "The master was restored from a backup, or its database failed over, and the job may have run since, so the outcome is unknown. It is not sent again.";
const GIVEN_UP =
  "The job was cancelled while its master was out of the cluster. If it still runs, that master ends it when it is back.";
const EXPECTED_BACK = "The master has just restarted or the minion is restarting, and the host is expected back.";
const EXPECTED_SOON = "The Salt minion has just made a request, and is expected to subscribe to jobs.";

/** Only a request makes a host expected that was neither connected nor leaving for an upgrade. */
const whyExpected = ({ presence, now }: Facts): string =>
  presence?.isConnected || (presence?.backBy ?? 0) > now ? EXPECTED_BACK : EXPECTED_SOON;

export function withStatus(record: HostRecord, status: Status, cause: string, now: number, wait?: Wait): HostRecord {
  const isSame = record.status === status && record.cause === cause;
  return isSame ? record : { ...record, status, cause, wait, changedAt: now };
}

export function withPhase(record: HostRecord, phase: Phase, now: number): HostRecord {
  if (phase === "running" || record.startedAt !== undefined) {
    return withStatus(record.startedAt === undefined ? { ...record, startedAt: now } : record, "running", "", now);
  }
  return withStatus(record, "queued", "The host has the job, and is running as many as it may.", now, "slot");
}

/** The last moments, on the master's clock, at which the job may reach the host and may start there. */
export function deadlines({ expiresAt }: JobRecord, sentAt: number): { deliverBy: number; startBy: number } {
  return { deliverBy: expiresAt ?? sentAt + limits.deliverMs, startBy: expiresAt ?? sentAt + limits.startMs };
}

export function decide(job: JobRecord, record: HostRecord, facts: Facts): Action {
  if (facts.isKeyDeleted) return finish(record, "cancelled", KEY_DELETED, facts);
  return record.sentAt === undefined ? decideUnsent(job, record, facts) : decideSent(job, record, record.sentAt, facts);
}

const finish = (record: HostRecord, status: Status, cause: string, { now }: Facts): Action => ({
  kind: "commit",
  record: withStatus(record, status, cause, now),
});

const note = (record: HostRecord, next: HostRecord): Action =>
  next === record ? { kind: "wait" } : { kind: "note", record: next };

function decideUnsent(job: JobRecord, record: HostRecord, facts: Facts): Action {
  const { now, link, turn } = facts;
  const queue = (wait: Wait, cause: string) => note(record, withStatus(record, "queued", cause, now, wait));
  if (job.isCancelled) return finish(record, "cancelled", "The job was cancelled before it was sent.", facts);
  if (job.expiresAt !== undefined && now >= job.expiresAt) {
    return finish(record, "expired", `The job expired undelivered. ${link ? "" : facts.absence()}`.trimEnd(), facts);
  }
  if (job.haltCause !== undefined) return finish(record, "skipped", job.haltCause, facts);
  if (typeof turn === "object") return finish(record, "skipped", turn.halted, facts);
  // A host that drops out while it waits for its batch has until its turn to come back.
  if (turn === "later" && (link || record.wait === "batch")) return queue("batch", "It is waiting for its batch.");
  if (link) {
    return {
      kind: "commit",
      record: { ...withStatus(record, "sent", "", now), sentAt: now, journalId: link.journalId },
    };
  }
  if (facts.isExpected) return queue("reconnect", whyExpected(facts));
  return job.expiresAt === undefined
    ? finish(record, "offline", facts.absence(), facts)
    : queue("link", facts.absence());
}

function decideSent(job: JobRecord, record: HostRecord, sentAt: number, facts: Facts): Action {
  const { now, link } = facts;
  if (!link) {
    if (facts.isExpected) {
      return note(
        record,
        record.status === "sent" ? withStatus(record, "sent", whyExpected(facts), now, "reconnect") : record,
      );
    }
    if (record.status !== "unreachable") return note(record, withStatus(record, "unreachable", facts.absence(), now));
    // A master has no key that an operator could delete to give it up.
    if (job.isCancelled && record.minion === MASTER_HOST) return finish(record, "cancelled", GIVEN_UP, facts);
    if (now - record.changedAt < limits.openJobMsMax) return { kind: "wait" };
    return finish(record, "died", `The host never came back, so the outcome is unknown. ${record.cause}`, facts);
  }
  if (link.isSynced) return { kind: "wait" };
  // A journal keeps the host's own jobs until they are acknowledged, so the minion does not list those.
  const phase = job.hostJid !== undefined && link.journalId === record.journalId ? "running" : link.phase;
  if (phase) return { kind: "sync", record: withPhase(record, phase, now), isToSend: false };
  if (link.isUnsure && link.journalId === record.journalId) {
    const status = record.startedAt === undefined ? "sent" : "running";
    return { kind: "sync", record: withStatus(record, status, "", now), isToSend: false };
  }
  if (record.journalId === RESTORED_JOURNAL) return finish(record, "died", RESTORED, facts);
  if (link.journalId !== record.journalId || record.startedAt !== undefined) {
    const cause = "The host has lost its journal, so the outcome is unknown. The job is not sent again.";
    return finish(record, "died", cause, facts);
  }
  // From here on, the host's own journal vouches that the job has not started.
  if (job.isCancelled) return finish(record, "cancelled", "The job was cancelled before it started.", facts);
  if (job.batch && record.status === "unreachable") {
    // Its place may have gone to another host, so it queues again.
    const queued = withStatus(record, "queued", "It is waiting for its batch.", now, "batch");
    return { kind: "commit", record: { ...queued, sentAt: undefined, journalId: undefined } };
  }
  if (now >= deadlines(job, sentAt).deliverBy) {
    return finish(
      record,
      "expired",
      "The job had not started, and the host came back too late to be sent it again.",
      facts,
    );
  }
  return { kind: "sync", record: withStatus(record, "sent", "", now), isToSend: true };
}
