// What the master keeps. Times are milliseconds since 1970, on the master's clock.
import type { TargetType } from "../target/index.ts";
import { Failure } from "../value/failure.ts";

export const OPEN_STATUSES = ["queued", "sent", "running", "unreachable"] as const;
export const FINAL_STATUSES = ["returned", "offline", "died", "cancelled", "expired", "skipped"] as const;
export type Status = (typeof OPEN_STATUSES)[number] | (typeof FINAL_STATUSES)[number];

/** What a host waits for: its batch, its return after a master restart, its link, or a free slot on it. */
export type Wait = "batch" | "reconnect" | "link" | "slot";

/** How a state run went. One that did not compile has no states and one failure. */
export interface StateCounts {
  readonly total: number;
  readonly failed: number;
  readonly changed: number;
  /** Changes that a dry run would make. */
  readonly pending: number;
  readonly isDryRun: boolean;
}

/** The state run that a minion returned last. It outlasts its job. */
export interface LastRun extends StateCounts {
  readonly minion: string;
  readonly jid: string;
  readonly at: number;
}

/** One job on one host. */
export interface HostRecord {
  readonly minion: string;
  readonly status: Status;
  readonly wait?: Wait | undefined;
  /** Why the host has this status, in words for an operator. */
  readonly cause: string;
  /** Set, durably, before the job is first sent. Without it, the job certainly has not started. */
  readonly sentAt?: number | undefined;
  /** The minion's journal at that time. Only that journal can say that the job has not started. */
  readonly journalId?: string | undefined;
  readonly startedAt?: number | undefined;
  /** The job's process on the host. */
  readonly pid?: number | undefined;
  /** When the host got this status. */
  readonly changedAt: number;
  readonly retcode?: number | undefined;
  readonly success?: boolean | undefined;
  readonly outputter?: string | undefined;
  readonly hasBody?: boolean | undefined;
  readonly states?: StateCounts | undefined;
}

export const isFinal = ({ status }: Pick<HostRecord, "status">): boolean =>
  (FINAL_STATUSES as readonly string[]).includes(status);

export const succeeded = ({ status, retcode }: HostRecord): boolean => status === "returned" && retcode === 0;

/** A status, with the returns that succeeded told from those that did not. */
export type Standing = Exclude<Status, "returned"> | "ok" | "failed";

export const standingOf = ({ status, retcode }: Pick<HostRecord, "status" | "retcode">): Standing =>
  status !== "returned" ? status : retcode === 0 ? "ok" : "failed";

export type Standings = Partial<Record<Standing, number>>;

export const hasOpen = (counts: Standings): boolean => OPEN_STATUSES.some((status) => status in counts);

export const hasFailure = (counts: Standings): boolean =>
  "failed" in counts || FINAL_STATUSES.some((status) => status in counts);

export interface BatchPolicy {
  /** Hosts at a time. Each size but the last is one wave that must finish; the last is a sliding window. */
  readonly sizes: readonly number[];
  /** How long a finished host keeps its place. */
  readonly waitMs: number;
  /** No further host starts once this many have failed. */
  readonly failuresMax?: number | undefined;
  /** Hosts whose failure does not count, and hosts that may die or drop their link, as in a reboot. True is all. */
  readonly mayFail?: readonly string[] | undefined;
  readonly mayGoDown?: readonly string[] | true | undefined;
}

/** The host of runner and wheel jobs. No minion can have this id, since an id has no space. */
export const MASTER_HOST = "the master";

export const ORIGIN_KINDS = ["schedule", "startup", "reaction", "peer"] as const;

/** What started a job that nobody typed: the schedule, the setting, the reactor file or the minion of this name. */
export interface Origin {
  readonly kind: (typeof ORIGIN_KINDS)[number];
  readonly name: string;
}

/** Stand in for a way of logging in: a user of the master's host, and the holder of the link that `--web` prints. */
export const LOCAL_USER = "local user";
export const OWNER = "the owner";

/** Somebody other than the master's own user. Their rights are looked up in the configuration at each use. */
export interface Identity {
  /** The key of `external_auth` that they came in by, or one of the two above. */
  readonly eauth: string;
  readonly user: string;
  readonly groups: readonly string[];
}

/** A login, or an API token. Its id is the hash of the token, which is not stored. */
export interface Login extends Identity {
  readonly id: string;
  readonly kind: "session" | "api";
  readonly createdAt: number;
  readonly expiresAt?: number | undefined;
  readonly note?: string | undefined;
}

/** Whose sessions it counts among. An API token has no holder, and so never gives way to a newer one. */
export const sessionHolder = ({ kind, eauth, user }: Login): string | undefined =>
  kind === "session" ? JSON.stringify([eauth, user]) : undefined;

export interface JobRecord {
  readonly jid: string;
  /** Chosen by the client, so that a repeated submission is the same job. */
  readonly requestId: string;
  readonly fun: string;
  readonly user: string;
  readonly target: string | readonly string[];
  readonly targetType: TargetType;
  readonly createdAt: number;
  /** From `--deliver-within`. Without it, a host that is not connected is `offline` at once. */
  readonly expiresAt?: number | undefined;
  /** How long an unreachable host keeps its place in a batch. */
  readonly timeoutMs: number;
  readonly follow: boolean;
  readonly batch?: BatchPolicy | undefined;
  readonly retryOf?: string | undefined;
  readonly isCancelled?: boolean | undefined;
  /** Why no further host will start it. Those that have started carry on. */
  readonly haltCause?: string | undefined;
  readonly origin?: Origin | undefined;
  /** Whose rights it has, if not the owner's. */
  readonly caller?: Identity | undefined;
  /** The jobs that led to this one, with the one that started it last. */
  readonly lineage?: readonly string[] | undefined;
  /** For a job that a reaction led to: its place in the chain of reactions. Only the reactor reads it. */
  readonly chainMark?: number | undefined;
  /** For a job that its host started by itself: the jid that it has there. */
  readonly hostJid?: string | undefined;
}

export const isMasterJob = ({ target }: JobRecord): boolean => target === MASTER_HOST;

/** `call` is the encoded mapping that minions get: `arg`, `tgt`, `tgt_type` and any `metadata` and returners. */
export interface StoredJob {
  readonly job: JobRecord;
  readonly call: Uint8Array;
}

/** A job, with how its hosts stand. */
export interface JobTally {
  readonly job: JobRecord;
  /** Left out when it is large. */
  readonly call?: Uint8Array | undefined;
  readonly counts: Standings;
  readonly changedAt: number;
}

export const noSuchJob = (jid: string): Failure =>
  new Failure(`There is no job ${jid}. It may be older than keep_jobs_seconds; see 'saltbox runner jobs.list_jobs'.`);

/** An event that waits for the reactor. `data` is its encoded mapping. */
export interface KeptEvent {
  readonly tag: string;
  readonly data: Uint8Array;
  /** That of the job that it came from, or 0. */
  readonly chainMark: number;
}

/** A number is never given to two events. */
export interface StoredEvent extends KeptEvent {
  readonly number: number;
}

export const KEY_STATES = ["accepted", "pending", "rejected", "denied"] as const;
export type KeyState = (typeof KEY_STATES)[number];

/** Salt's heading for the keys in each state. */
export const KEY_SECTIONS: Readonly<Record<KeyState, string>> = {
  accepted: "minions",
  pending: "minions_pre",
  rejected: "minions_rejected",
  denied: "minions_denied",
};

/** A Salt minion's key is RSA in PEM form, and a saltbox minion's is 64 hex digits. */
export const isSaltKey = (publicKey: string): boolean => publicKey.startsWith("-----");

/** A restored store gives its unfinished hosts this journal. No host has it, so none vouches that a job has not run. */
export const RESTORED_JOURNAL = "restored from a backup";

/** Stands for the journal that a Salt minion does not have. */
export const SALT_JOURNAL = "Salt";

/** An id has at most one key that is accepted, pending or rejected, and one that is denied for differing from it. */
export interface KeyRecord {
  readonly id: string;
  readonly state: KeyState;
  readonly publicKey: string;
  /** For a host that was moved from Salt: its earlier key, which holds for as long as this one is accepted. */
  readonly saltKey?: string;
}

/** It holds no secret: that is derived from the id and the master's key. */
export interface JoinTokenRecord {
  readonly id: string;
  readonly createdAt: number;
  readonly expiresAt: number;
  readonly revokedAt?: number | undefined;
  readonly usesMax: number;
  readonly uses: number;
  /** Globs of the ids that it admits, with commas between. */
  readonly pattern: string;
  /** The encoded mapping that each admitted minion gets. */
  readonly labels: Uint8Array;
}

export interface TokenUse {
  readonly token: string;
  readonly minion: string;
  readonly publicKey: string;
}

export function tokenState(token: JoinTokenRecord, now: number): "valid" | "revoked" | "expired" | "used" {
  if (token.revokedAt !== undefined) return "revoked";
  if (now >= token.expiresAt) return "expired";
  return token.uses < token.usesMax ? "valid" : "used";
}

/** A link as the other masters of a cluster see it. */
export interface HeldLink {
  /** The member that has it. */
  readonly master: number;
  readonly journalId: string;
  /** The minion's own name for the link. */
  readonly name?: string | undefined;
  readonly address?: string | undefined;
}

export interface Presence {
  readonly link?: HeldLink | undefined;
  /** As last written: after a restart, it means that the host is expected back. */
  readonly isConnected: boolean;
  readonly lastSeenAt?: number | undefined;
  readonly closeReason?: string | undefined;
  readonly release?: string | undefined;
  /** How far the host's clock was ahead of the master's when it connected. */
  readonly clockSkewMs?: number | undefined;
  /** Until then it is being upgraded, and is expected back whenever it has no link. */
  readonly backBy?: number | undefined;
  /** Its Salt key has been proved on version 3 of Salt's protocol, and so may never be used on version 2. */
  readonly isVersion3?: boolean | undefined;
  /** The marks of hosts that were refused as its clones. */
  readonly cloneMarks?: readonly string[] | undefined;
}

/** Grains and labels are encoded mappings. */
export interface MinionRecord {
  readonly id: string;
  readonly presence: Presence;
  readonly grains?: Uint8Array | undefined;
  readonly labels?: Uint8Array | undefined;
}

export interface MineKey {
  readonly minion: string;
  readonly fun: string;
}

/** What one of a minion's mine functions returned, encoded. */
export interface MineEntry extends MineKey {
  /** Its `allow_tgt` and the type of that, as JSON. Empty when every minion may read it. */
  readonly readers: string;
  readonly data: Uint8Array;
}

export type MineHead = Omit<MineEntry, "data"> & { readonly bytes: number };
