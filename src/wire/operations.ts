// What an operator can ask of the master: each operation's parameters, its result and the items that it streams.
// Commands import only the types, so that checking costs them nothing at start-up.
import * as v from "valibot";
import { limits } from "../config/limits.ts";
import {
  type HostRecord,
  type Identity,
  type JobRecord,
  type JoinTokenRecord,
  KEY_STATES,
  type KeyRecord,
  type Login,
  type MinionRecord,
  type Presence,
  type StoredJob,
} from "../store/records.ts";
import { TARGET_TYPES } from "../target/index.ts";
import { type FleetResults, fleetParams } from "./fleet-operations.ts";
import { type JoinAnswer, joinOfferSchema, tokenId } from "./join.ts";
import { count, jid, text } from "./messages.ts";
import { type MoveResults, moveParams } from "./move-operations.ts";

const id = text(255);
const ids = v.pipe(v.array(id), v.readonly());
const milliseconds = v.pipe(v.number(), v.minValue(0), v.maxValue(limits.openJobMsMax));
const positive = v.pipe(count, v.minValue(1));

const cachedIds = v.pipe(v.array(id), v.maxLength(limits.cacheIdsMax));

const target = {
  target: v.union([v.string(), v.array(v.string())]),
  targetType: v.picklist(TARGET_TYPES),
  delimiter: v.optional(text(16)),
};

const signature = {
  requestId: text(64),
  user: text(255),
  /** The unfinished job that asks. The new one is linked to it, and gets its user. */
  parent: v.optional(jid),
  /** No earlier attempt can have made the job. */
  isFirstTry: v.optional(v.boolean()),
};

const delivery = {
  ...signature,
  timeoutMs: milliseconds,
  deliverWithinMs: v.optional(milliseconds),
  follow: v.optional(v.boolean()),
  subset: v.optional(positive),
  batch: v.optional(
    v.object({
      sizes: text(255),
      waitMs: milliseconds,
      failuresMax: v.optional(positive),
      mayFail: v.optional(ids),
      mayGoDown: v.optional(v.union([v.literal(true), ids])),
    }),
  ),
};

export const operatorParams = {
  ...fleetParams,
  ...moveParams,
  ping: v.undefined(),
  status: v.undefined(),
  /** Succeeds if the store can be written to. */
  health: v.undefined(),
  metrics: v.undefined(),
  /** Starts a login for somebody whose password has been checked, or makes an API token. */
  "access.open": v.object({
    eauth: text(64),
    user: text(255),
    groups: ids,
    kind: v.picklist(["session", "api"]),
    lifeMs: v.optional(v.pipe(v.number(), v.finite(), v.minValue(0))),
    note: v.optional(text(255)),
  }),
  "access.self": v.undefined(),
  /** Ends the login that the request is made with. */
  "access.close": v.undefined(),
  "access.list": v.undefined(),
  /** The start of the id is enough. */
  "access.revoke": v.object({ id: v.pipe(text(64), v.minLength(8)) }),
  /** For the audit log: a refusal that never reached the gate, such as a wrong password. */
  "audit.note": v.object({ what: text(64), user: text(255), eauth: text(64), cause: text(1000) }),
  "targets.resolve": v.object(target),
  "minions.list": v.undefined(),
  /** Body: the mapping. */
  "labels.set": v.object({ id }),
  /** Ids whose keys are not accepted are left out. */
  "cache.get": v.object({ ids: cachedIds }),
  /** It is compiled if the master does not have it. */
  "cache.pillar": v.object({ id }),
  "cache.mine": v.object({ ids: cachedIds }),
  /** `fun` narrows the mine to that function. */
  "cache.clear": v.object({
    ids: v.array(id),
    kinds: v.array(v.picklist(["grains", "pillar", "mine"])),
    fun: v.optional(text(255)),
  }),
  /** Body: as for a minion's `mine.get`. `allow_tgt` is applied to the reader. */
  "mine.read": v.object({ reader: id }),
  "keys.list": v.undefined(),
  /** Offers a key as its minion would. The result is the key's state. */
  "keys.offer": joinOfferSchema,
  /** Each key is named with the state and value that the operator saw, so one that changed since is left alone. */
  "keys.change": v.object({
    action: v.picklist(["accept", "reject", "delete"]),
    keys: v.array(v.object({ id, state: v.picklist(KEY_STATES), publicKey: text(4096) })),
  }),
  /** Body: the labels, a mapping. */
  "tokens.create": v.object({
    lifeMs: v.pipe(v.number(), v.minValue(0), v.maxValue(limits.tokenMsMax)),
    usesMax: positive,
    pattern: text(1024),
  }),
  "tokens.list": v.undefined(),
  "tokens.revoke": v.object({ id: tokenId }),
  /** Body: a mapping with `arg`, and any of `metadata`, `ret`, `ret_config` and `ret_kwargs`. */
  "jobs.submit": v.object({ ...target, ...delivery, fun: text(255) }),
  "jobs.retry": v.object({ ...delivery, jid }),
  /** Body: as for a job. */
  "runners.submit": v.object({
    ...signature,
    fun: v.pipe(text(255), v.regex(/^(?:runner|wheel)\./)),
    follow: v.optional(v.boolean()),
  }),
  /** Whether the caller may run a runner that makes no job. Body: as for a job. */
  "runners.check": v.object({ fun: text(255) }),
  /** Ends the job when the calling process ends. */
  "runners.attach": v.object({ jid }),
  /** Body: live text from the job. */
  "runners.output": v.object({ jid }),
  "runners.list": v.undefined(),
  "jobs.cancel": v.object({ jid }),
  "jobs.get": v.object({ jid }),
  "jobs.list": v.object({ before: v.optional(jid), limit: v.pipe(positive, v.maxValue(1000)) }),
  "jobs.open": v.undefined(),
  /** Streams each host's record, then each change until all are final. `skip` names hosts that the client has. */
  "jobs.watch": v.object({ jid, skip: v.optional(v.array(id)), isSnapshot: v.optional(v.boolean()) }),
  /**
   * Streams the events whose tag matches the glob. The first item has no tag, and says that listening has begun.
   * With `after`, those that the master remembers from after that time come first.
   */
  "events.listen": v.object({ pattern: text(1024), after: v.optional(count) }),
  /** Body: the event's data, a mapping. */
  "events.fire": v.object({ tag: text(1024), parent: signature.parent }),
};

export type Operation = keyof typeof operatorParams;
export type Params<Name extends Operation> = v.InferOutput<(typeof operatorParams)[Name]>;

export interface Submitted {
  /** Undefined when no host matched, and so no job was made. */
  readonly jid: string | undefined;
  readonly fun: string;
  readonly warnings: readonly string[];
}

export interface MinionSummary extends Presence {
  readonly id: string;
  /** It was connected when the master stopped, and still has time to come back. */
  readonly isExpected: boolean;
  readonly kind: "salt" | "saltbox";
  readonly address: string | undefined;
  readonly labels: Uint8Array | undefined;
}

export interface JobDetail extends StoredJob {
  readonly hosts: readonly HostRecord[];
  /** The jobs that it started. */
  readonly children?: readonly string[];
}

export interface ActiveRunner extends JobDetail {
  /** The tag of the state that it is at. */
  readonly step: string | undefined;
  /** In a cluster, the name of the member that runs it. */
  readonly master?: string | undefined;
}

export interface Results extends FleetResults, MoveResults {
  ping: undefined;
  /** Body: the report. */
  status: undefined;
  health: undefined;
  /** Body: totals in Prometheus's text format. They name no host, job or user. */
  metrics: undefined;
  /** Body: the user's permissions, as they are written in the configuration. */
  "access.open": { readonly token: string; readonly login: Login };
  /** Body: the same. The owner has neither those nor an identity. */
  "access.self": { readonly identity?: Identity | undefined; readonly login?: Login | undefined };
  "access.close": undefined;
  "access.list": readonly Login[];
  "access.revoke": Login;
  "audit.note": undefined;
  "targets.resolve": { readonly minions: readonly string[]; readonly warnings: readonly string[] };
  "minions.list": readonly MinionSummary[];
  "labels.set": undefined;
  "cache.get": readonly Omit<MinionRecord, "presence">[];
  /** Body: the pillar, or nothing for a minion whose grains are not known. */
  "cache.pillar": undefined;
  /** Body: the data by id and function. */
  "cache.mine": undefined;
  "cache.clear": undefined;
  /** Body: the data by function and id. */
  "mine.read": undefined;
  "keys.list": readonly KeyRecord[];
  "keys.offer": JoinAnswer["state"];
  /** The keys that were changed, as they were before. */
  "keys.change": readonly KeyRecord[];
  /** `text` is the token itself, which is never given out again. */
  "tokens.create": { readonly token: JoinTokenRecord; readonly text: string };
  "tokens.list": readonly JoinTokenRecord[];
  "tokens.revoke": undefined;
  "jobs.submit": Submitted;
  "jobs.retry": Submitted;
  "runners.submit": Submitted;
  "runners.check": undefined;
  "runners.attach": undefined;
  "runners.output": undefined;
  "runners.list": readonly ActiveRunner[];
  "jobs.cancel": { readonly wasOpen: boolean };
  "jobs.get": JobDetail | undefined;
  "jobs.list": readonly StoredJob[];
  "jobs.open": readonly JobDetail[];
  "jobs.watch": JobRecord;
  "events.listen": undefined;
  "events.fire": undefined;
}

export type WatchItem =
  /** With a body, there is one record, and that is its return. `hasMore` says that stored returns are on their way. */
  | { readonly hosts: readonly HostRecord[]; readonly hasMore?: boolean }
  /** Body: live text from that host. */
  | { readonly output: string };

export interface Items {
  "jobs.watch": WatchItem;
  /** Body: the event's data. `at` is in microseconds since 1970, and grows with each event. */
  "events.listen": { readonly tag?: string; readonly at?: number };
}
export type Item<Name extends Operation> = Name extends keyof Items ? Items[Name] : never;
