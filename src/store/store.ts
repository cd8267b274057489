// The store's interface. It is asynchronous so that the master never waits for a disk or a database.
import type {
  HostRecord,
  JobRecord,
  JobTally,
  JoinTokenRecord,
  KeptEvent,
  KeyRecord,
  LastRun,
  Login,
  MineEntry,
  MineHead,
  MineKey,
  MinionRecord,
  Origin,
  Presence,
  StoredEvent,
  StoredJob,
  TokenUse,
} from "./records.ts";

export type TokenChange =
  | { readonly op: "addToken"; readonly token: JoinTokenRecord }
  | { readonly op: "revokeToken"; readonly id: string; readonly at: number }
  | { readonly op: "deleteToken"; readonly id: string }
  /** Fails the whole write unless the token is valid at that time, has not had this use, and the id is undecided. */
  | { readonly op: "spendToken"; readonly use: TokenUse; readonly at: number };

export type LoginChange =
  /** Also removes the logins that have expired, and the user's oldest sessions beyond `sessionsMax`. */
  | { readonly op: "addLogin"; readonly login: Login; readonly sessionsMax: number }
  | { readonly op: "deleteLogin"; readonly id: string };

export type Change =
  | LoginChange
  | TokenChange
  /** Reaches the disk and changes nothing. It fails where a new job would, for lack of room. */
  | { readonly op: "probe" }
  | { readonly op: "putKey"; readonly key: KeyRecord }
  | { readonly op: "deleteKey"; readonly key: KeyRecord }
  /** Fields that are left out keep their values. */
  | {
      readonly op: "putMinion";
      readonly id: string;
      readonly presence?: Presence;
      readonly grains?: Uint8Array;
      readonly labels?: Uint8Array;
    }
  | { readonly op: "deleteGrains"; readonly id: string }
  | { readonly op: "putMine"; readonly entry: MineEntry }
  /** Without `fun`, all of the minion's entries. */
  | { readonly op: "deleteMine"; readonly minion: string; readonly fun?: string | undefined }
  /** Removes all that a later key with this id could inherit, and cancels the id's unfinished jobs. */
  | { readonly op: "forgetMinion"; readonly id: string; readonly cause: string; readonly at: number }
  /** `keyless` is given for a job that is announced as new: those of its hosts that have no accepted key. */
  | ({ readonly op: "addJob"; readonly hosts: readonly HostRecord[]; readonly keyless?: readonly string[] } & StoredJob)
  | { readonly op: "updateJob"; readonly job: JobRecord }
  | { readonly op: "addEvent"; readonly event: KeptEvent }
  | { readonly op: "deleteEvent"; readonly number: number }
  /**
   * Does nothing to a host whose status is final, which is what stores a return exactly once.
   * With `states`, it is also the minion's last run.
   */
  | {
      readonly op: "updateHost";
      readonly jid: string;
      readonly host: HostRecord;
      readonly body?: Uint8Array | undefined;
    };

/** The bytes of a change that can be many. */
export function bulkOf(change: Change): number {
  if (change.op === "addJob") return change.call.length;
  if (change.op === "putMine") return change.entry.data.length;
  if (change.op === "addEvent") return change.event.data.length;
  return change.op === "updateHost" ? (change.body?.length ?? 0) : 0;
}

export const PAGE_BYTES_MAX = 4 * 1024 * 1024;
export const READ_AHEAD_BYTES = 256 * 1024;
/** Pruning yields to returns after freeing this much. A limit of time would let it fall behind on a busy host. */
export const PRUNE_BYTES = 4 * 1024 * 1024;
export const PRUNE_JOBS = 1000;

export interface JobQuery {
  /** Newest first, from just below this jid. */
  readonly before?: string | undefined;
  readonly limit: number;
}

/** A job must meet all the conditions that are given. */
export interface TallyQuery extends JobQuery {
  readonly jids?: readonly string[] | undefined;
  /** The jobs that these started. */
  readonly parents?: readonly string[] | undefined;
  /** Occurs in the jid, function, user or target, whatever the case of its ASCII letters. */
  readonly text?: string | undefined;
  /** `user` is for jobs that have none. */
  readonly origin?: Origin["kind"] | "user" | undefined;
  readonly host?: string | undefined;
  /** Only these hosts are counted, and a job that has none of them is left out. */
  readonly among?: readonly string[] | undefined;
  /** A counted host has ended without success. */
  readonly isFailed?: boolean | undefined;
}

/** How many jobs one statement looks at. */
export const TALLY_WINDOW_JOBS = 500;
/** Room for a target that lists ten thousand hosts. */
export const TALLY_CALL_BYTES_MAX = 512 * 1024;

export interface TallyPage {
  readonly tallies: JobTally[];
  /** The `before` to go on with. Undefined when no job is left to look at. */
  readonly next: string | undefined;
}

export interface Retention {
  /** Finished jobs that last changed before this time are removed. */
  readonly finishedBefore: number;
  /** So are the oldest finished jobs, for as long as the store is larger than this. */
  readonly bytesMax: number;
}

export interface Store {
  /**
   * All of the changes or none. It resolves once they are durable, and writes take effect in the order made.
   * With `isMoreDue`, it may wait a moment for the writes that follow.
   */
  write(changes: readonly Change[], isMoreDue?: boolean): Promise<void>;
  keys(): Promise<KeyRecord[]>;
  /** Oldest first. */
  joinTokens(): Promise<JoinTokenRecord[]>;
  joinToken(id: string): Promise<JoinTokenRecord | undefined>;
  hasTokenUse(use: TokenUse): Promise<boolean>;
  /** Oldest first. */
  logins(): Promise<Login[]>;
  login(id: string): Promise<Login | undefined>;
  minions(): Promise<MinionRecord[]>;
  /** What these minions have in the mine, of these functions or of any, in the order of the minions. */
  mineHeads(minions: readonly string[], funs?: readonly string[]): Promise<MineHead[]>;
  /** Those of the entries that exist, in the order given. */
  mineEntries(keys: readonly MineKey[]): Promise<MineEntry[]>;
  job(jid: string): Promise<StoredJob | undefined>;
  jidOfRequest(requestId: string): Promise<string | undefined>;
  /** A page may be shorter than the limit when its arguments are large; only an empty one is the last. */
  jobs(query: JobQuery): Promise<StoredJob[]>;
  /** The jobs that have a host whose status is not final, oldest first. */
  openJids(): Promise<string[]>;
  /** The jobs that this one started, oldest first. */
  childJids(jid: string): Promise<string[]>;
  /** The oldest events above this number. A page may be shorter than the limit when they are large. */
  events(after: number, limit: number): Promise<StoredEvent[]>;
  /** Does a bounded amount of work, so any page may be short or empty. */
  tallies(query: TallyQuery): Promise<TallyPage>;
  /** Of those of the minions that have one. */
  lastRuns(minions: readonly string[]): Promise<LastRun[]>;
  /** All of the job's hosts, or only that one. */
  hosts(jid: string, minion?: string): Promise<HostRecord[]>;
  body(jid: string, minion: string): Promise<Uint8Array | undefined>;
  /** By minion, the first of these returns and as many more as are small: it stops at `READ_AHEAD_BYTES`. */
  firstBodies(jid: string, minions: readonly string[]): Promise<Map<string, Uint8Array>>;
  /** Does a bounded amount of work, and resolves to the number of jobs removed. Call it again until that is zero. */
  prune(retention: Retention): Promise<number>;
  sizeBytes(): Promise<number>;
  /** Writes that have been made and are not yet durable. It answers even while the disk does not. */
  writesWaiting(): number;
  close(): Promise<void>;
}
