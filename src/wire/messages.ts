// The envelopes of the link between master and minion. None names its sender: that comes from the connection.
import * as v from "valibot";
import { limits } from "../config/limits.ts";

/** The versions of this protocol that we speak. `hello` and `refused` keep their form in every version. */
export const LINK_VERSIONS = { oldest: 1, newest: 1 } as const;

export const text = (lengthMax: number) => v.pipe(v.string(), v.maxLength(lengthMax));
export const count = v.pipe(v.number(), v.safeInteger(), v.minValue(0));
export const jid = v.pipe(v.string(), v.regex(/^\d{20}$/));
const time = v.pipe(v.number(), v.finite());
const message = <const Type extends string, Entries extends v.ObjectEntries>(type: Type, entries: Entries) =>
  v.object({ type: v.literal(type), ...entries });

export const CAUSE_LENGTH_MAX = 1000;

export const outcomeFields = {
  status: v.picklist(["returned", "died", "cancelled", "expired", "skipped"]),
  /** Why there is no return; empty for `returned`. */
  cause: text(CAUSE_LENGTH_MAX),
  retcode: v.pipe(v.number(), v.safeInteger()),
  /** False when the function was unknown or threw, as in Salt's return events. */
  success: v.boolean(),
  outputter: v.optional(text(64)),
  /** For a state run, since the master decodes no return. */
  states: v.optional(v.object({ total: count, failed: count, changed: count, pending: count, isDryRun: v.boolean() })),
};
const outcomeSchema = v.object(outcomeFields);
/** How a job ended on one host. Its body is the return, or for a job that was cut off, what is known of it. */
export type Outcome = v.InferOutput<typeof outcomeSchema>;

export const unfinished = (status: Exclude<Outcome["status"], "returned">, cause: string): Outcome => ({
  status,
  cause: cause.slice(0, CAUSE_LENGTH_MAX),
  retcode: 1,
  success: false,
});

const phase = v.picklist(["waiting", "running"]);
export type Phase = v.InferOutput<typeof phase>;

const hello = message("hello", {
  oldestVersion: count,
  newestVersion: count,
  /** Only compared with the key's id, so that a copied key is refused instead of displacing its owner. */
  expectedId: text(255),
  /** A `call` link serves one `saltbox call` while no daemon runs. It is sent no jobs. */
  purpose: v.picklist(["daemon", "call"]),
  release: text(64),
  /** From a daemon that answers probes. `mark` differs between clones; `lastLink` is the `link` that it had before. */
  host: v.optional(
    v.object({
      name: v.pipe(
        text(255),
        v.transform((name) => name.replace(/[\p{C}\p{Z}]/gu, "?")),
      ),
      mark: text(64),
      link: text(64),
      lastLink: text(64),
      wallMs: time,
    }),
  ),
});

const originSchema = v.object({ name: text(255), pillarTree: text(64) });
/** Which master of a cluster has answered, and the digest of its `pillar_roots`, or "" if it has none yet. */
export type Origin = v.InferOutput<typeof originSchema>;

/** How the reason begins when a link is refused as a clone's. */
export const CLONE_REFUSAL = "Another host with the same id and key";
export const CLONE_REMEDY =
  "On the copy, stop the minion, empty its pki_dir and data_dir, give it an id of its own, and enrol it.";

export const toMasterSchema = v.variant("type", [
  message("heartbeat", { clockMs: time, isEcho: v.optional(v.boolean()) }),
  /** Sent once the job is journaled (`running`), or while it waits for a free slot (`waiting`). */
  message("receipt", { jid, phase, pid: v.optional(count) }),
  message("outcome", { jid, ...outcomeFields }),
  /** Body: the text. */
  message("output", { jid }),
  message("request", { id: count, operation: text(64) }),
  /** Body: `grains`, and `jobs`, which maps each unacknowledged jid to its phase. */
  message("ready", {
    clockMs: time,
    journalId: text(64),
    isFirstLink: v.boolean(),
    isOnProbation: v.optional(v.boolean()),
  }),
  /** `backWithinMs` is for an upgrade or a restart: by then, the version that stays has connected. */
  message("goodbye", { backWithinMs: v.optional(count) }),
  hello,
]);

const jobOrder = message("job", {
  jid,
  fun: text(255),
  user: text(255),
  follow: v.boolean(),
  /** Both are readings of the minion's own clock. */
  deliverByMs: time,
  startByMs: time,
});
/** Body: `arg`, `tgt` and `tgt_type`, as in Salt's job record. */
export type JobOrder = v.InferOutput<typeof jobOrder>;

export const toMinionSchema = v.variant("type", [
  /** A probe asks for a heartbeat at once, with `isEcho`. */
  message("heartbeat", { isProbe: v.optional(v.boolean()) }),
  jobOrder,
  message("ack", { jid }),
  /** The outcome could not be stored; send it again later. */
  message("defer", { jid }),
  message("cancel", { jid }),
  /** With `isFailure`, the body is the message; with `isBusy` too, the request may be made again. */
  message("reply", {
    id: count,
    isFailure: v.optional(v.boolean()),
    isBusy: v.optional(v.boolean()),
    origin: v.optional(originSchema),
  }),
  message("welcome", { version: count, heartbeatMs: v.pipe(v.number(), v.minValue(10)) }),
  message("refused", { reason: text(CAUSE_LENGTH_MAX) }),
]);

export type ToMaster = v.InferOutput<typeof toMasterSchema>;
export type ToMinion = v.InferOutput<typeof toMinionSchema>;
export type JobMessage = Extract<ToMinion, { type: "job" | "ack" | "defer" | "cancel" }>;
export type Hello = v.InferOutput<typeof hello>;

/** Either side's way of moving a large body. A credit must echo the last token, which proves that the peer reads. */
export const transferSchema = v.variant("type", [
  message("chunk", { stream: count, token: count }),
  /** `offset` says where to go on, in a body of which an earlier link brought a part. */
  message("credit", { stream: count, token: count, offset: v.optional(count) }),
  /** `name` is the same whenever the body is offered. Without one, it starts from nothing. */
  message("offer", { stream: count, token: count, bytes: count, name: v.optional(text(64)), message: v.unknown() }),
  message("abort", { stream: count }),
]);
export type Transfer = v.InferOutput<typeof transferSchema>;

/** A chunk or an inline body, with room for the largest envelope. */
export const LINK_FRAME_BYTES_MAX = limits.chunkBytes + 8192;

/**
 * Each connection names itself to libzmq with this many random bytes. libzmq would otherwise number connections, and
 * it aborts the process when a number that it hands out is one that a peer has already chosen.
 */
export const ROUTING_ID_BYTES = 16;

/** libzmq reserves ids that start with a zero byte. */
export const newRoutingId = (): Uint8Array => crypto.getRandomValues(new Uint8Array(ROUTING_ID_BYTES)).fill(1, 0, 1);
