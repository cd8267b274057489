// Turns a request into a job: picks its hosts, makes its record, and makes it only once however often it is asked.
import { limits } from "../../config/limits.ts";
import type { Clock } from "../../host/clock.ts";
import {
  type HostRecord,
  isFinal,
  isMasterJob,
  type JobRecord,
  MASTER_HOST,
  noSuchJob,
  type Origin,
  type StoredJob,
  succeeded,
} from "../../store/records.ts";
import { retryingStale } from "../../store/stale.ts";
import type { Store } from "../../store/store.ts";
import { literalIds } from "../../target/index.ts";
import { encode } from "../../value/codec.ts";
import { Failure } from "../../value/failure.ts";
import { dict } from "../../value/value.ts";
import { bodyFault, encodedField } from "../../wire/checked.ts";
import { NO_BODY } from "../../wire/frame.ts";
import { Unavailable } from "../../wire/local.ts";
import { type Outcome, unfinished } from "../../wire/messages.ts";
import type { Params, Submitted } from "../../wire/operations.ts";
import type { Actor } from "../audit/log.ts";
import type { KeyRing } from "../enrolment/keys.ts";
import { kindOf } from "../hosts/kinds.ts";
import type { Roster } from "../hosts/roster.ts";
import type { Targeting } from "../hosts/targeting.ts";
import type { WorkerPool } from "../workers/pool.ts";
import { batchSizes } from "./batch.ts";
import type { BoardListener, JobBoard } from "./board.ts";
import { finalRecord } from "./final-record.ts";
import { countSaltStates } from "./salt-counts.ts";
import { saltNotices } from "./salt-notices.ts";

interface SubmitParts {
  readonly store: Store;
  readonly board: JobBoard;
  readonly roster: Roster;
  readonly keys: KeyRing;
  readonly targeting: Targeting;
  readonly listener: BoardListener;
  readonly clock: Clock;
  /** Counts the states in a Salt minion's return. */
  readonly counter?: WorkerPool;
  nextJid(): string;
  /** Throws for a job on minions that nobody may start. */
  admit?(job: JobRecord): void;
  /** The job is stored. A runner has no hosts. */
  onStarted?(job: JobRecord, hosts: readonly string[], actor: Actor | undefined): void;
}

/** Why and for whom a job is made. Only the master's own parts can say so. */
export type Cause = Pick<JobRecord, "origin" | "chainMark" | "caller"> & {
  /** The hosts that the gate has allowed. The job goes to no others. */
  readonly minions?: readonly string[];
  readonly actor?: Actor;
};

/** A job that a minion has started by itself, as it tells of it. */
export interface Begun {
  readonly jid: string;
  readonly fun: string;
  readonly user: string;
  readonly journalId: string;
  readonly origin: Origin;
  readonly ageMs: number;
  readonly pid?: number | undefined;
  /** For one that has ended without starting. */
  readonly status?: Exclude<Outcome["status"], "returned"> | undefined;
  readonly cause?: string | undefined;
}

type Delivery = Omit<Params<"jobs.retry">, "jid"> & Cause;
type Work = Pick<JobRecord, "fun" | "target" | "targetType" | "retryOf"> & { readonly call: Uint8Array };

export class Submissions {
  private readonly underWay = new Map<string, Promise<Submitted>>();

  constructor(private readonly parts: SubmitParts) {}

  submit(params: Params<"jobs.submit"> & Cause, body: Uint8Array): Promise<Submitted> {
    const { fun, target, targetType } = params;
    return this.once(params.requestId, async () => {
      const call = callOf(body, target, targetType);
      const work = { fun, target, targetType, call };
      if (params.minions) return this.start(work, params, params.minions, []);
      const { minions, warnings } = await this.parts.targeting.resolve(params);
      // A listed host that has no key is reported with the others, rather than passed over in silence.
      const listed = targetType === "list" && minions.length > 0 ? (literalIds(target, targetType) ?? []) : minions;
      return this.start(work, params, listed, warnings);
    });
  }

  /** Starts a runner or a wheel function. With `skipCause`, it only records that the job was due and did not start. */
  submitToMaster(params: Params<"runners.submit"> & Cause, body: Uint8Array, skipCause?: string): Promise<Submitted> {
    const { board } = this.parts;
    const { fun } = params;
    return this.once(params.requestId, async () => {
      const call = callOf(body, MASTER_HOST, "list");
      const job = this.newJob({ fun, target: MASTER_HOST, targetType: "list", call }, { ...params, timeoutMs: 0 });
      if (skipCause === undefined) {
        await board.add({ job, call }, [MASTER_HOST]);
        this.parts.onStarted?.(job, [], params.actor);
      } else {
        const skipped = { minion: MASTER_HOST, status: "skipped", cause: skipCause, changedAt: job.createdAt } as const;
        await board.addStarted({ job, call }, skipped);
      }
      return { jid: job.jid, fun, warnings: [] };
    });
  }

  /** Opens a record for a job that a minion has started by itself. Its outcome then comes like any other. */
  begin(
    minion: string,
    { jid: hostJid, journalId, ageMs, pid, status, cause = "", ...begun }: Begun,
    body: Uint8Array,
  ): Promise<Submitted> {
    const { board, keys, clock, nextJid } = this.parts;
    const requestId = `${minion}/${journalId}/${hostJid}`;
    return this.once(requestId, async () => {
      if (!keys.isAccepted(minion)) throw new Failure("The minion's key has been withdrawn.");
      if (board.jobsOn(minion).filter((job) => job.hostJid !== undefined).length >= limits.ownOpenJobsMax)
        throw new Unavailable(`The minion has ${limits.ownOpenJobsMax} unfinished jobs of its own.`);
      const now = clock.wallMs();
      const job: JobRecord = { ...begun, ...aloneOn(minion), requestId, jid: nextJid(), createdAt: now, hostJid };
      const startedAt = Math.max(0, now - ageMs);
      const times = { sentAt: startedAt, startedAt, changedAt: startedAt };
      const running: HostRecord = { minion, status: "running", cause: "", journalId, pid, ...times };
      const host = status ? finalRecord(running, unfinished(status, cause), NO_BODY, now) : running;
      await board.addStarted({ job, call: callOf(body, minion, "glob") }, host);
      return { jid: job.jid, fun: job.fun, warnings: [] };
    });
  }

  /** Hosts that may yet finish the first job are left out, since they could run it twice. */
  retry(params: Params<"jobs.retry"> & Cause): Promise<Submitted> {
    const { store, board } = this.parts;
    return this.once(params.requestId, async () => {
      const { job, call } = await storedJob(store, params.jid);
      if (isMasterJob(job)) throw new Failure(`Job ${job.jid} is a runner's. Start it again with 'saltbox runner'.`);
      const allowed = params.minions && new Set(params.minions);
      const all = board.jobs.get(job.jid)?.records ?? (await store.hosts(job.jid));
      const hosts = all.filter(({ minion }) => allowed?.has(minion) ?? true);
      const target = hosts.filter((host) => isFinal(host) && !succeeded(host)).map((host) => host.minion);
      const warnings = hosts
        .filter((host) => !isFinal(host))
        .map(({ minion, status }) => `${minion} is left out: it is still ${status} in job ${job.jid}.`);
      // Otherwise the hosts that a halted rollout had spared would all be hit at once.
      const batch = params.batch ?? (job.batch && { ...job.batch, sizes: job.batch.sizes.join(",") });
      if (batch && !params.batch && target.length > 0)
        warnings.push(`The job runs in batches of ${batch.sizes}, as it did before. Give -b to change that.`);
      // The first job's target may name hosts that a limited caller does not know of.
      const sent = params.caller ? callOf(call, target, "list") : call;
      const work = { fun: job.fun, target, targetType: "list", call: sent, retryOf: job.jid } as const;
      return this.start(work, { ...params, batch }, target, warnings);
    });
  }

  /** Records a job that a minion has already run by itself, with `saltbox call`. */
  record(
    minion: string,
    request: Pick<JobRecord, "requestId" | "fun" | "user" | "origin">,
    body: Uint8Array,
    outcome: Outcome,
  ) {
    const { store, clock, listener, nextJid, counter } = this.parts;
    // A minion must not be able to claim the request id of another, or of an operator.
    const requestId = `${minion}/${request.requestId}`;
    return this.once(requestId, async () => {
      const now = clock.wallMs();
      const job: JobRecord = { ...request, ...aloneOn(minion), requestId, jid: nextJid(), createdAt: now };
      const stored = { job, call: callOf(body, minion, "glob") };
      const returned = encodedField(body, "return")?.bytes ?? encode(null);
      const running: HostRecord = { minion, status: "running", cause: "", changedAt: now };
      const isToCount = counter && !outcome.states && kindOf(this.parts, minion) === "salt";
      const states = isToCount
        ? await countSaltStates(counter, minion, stored, returned, outcome.retcode)
        : outcome.states;
      const host = finalRecord(running, { ...outcome, states }, returned, now);
      const { changes, announce } = listener.hostFinished(stored, host, returned);
      await store.write([
        { op: "addJob", ...stored, hosts: [running] },
        { op: "updateHost", jid: job.jid, host, body: returned },
        ...changes,
      ]);
      announce();
      return { jid: job.jid, fun: job.fun, warnings: [] };
    });
  }

  private once(requestId: string, make: () => Promise<Submitted>): Promise<Submitted> {
    const { store } = this.parts;
    const findOrMake = async (): Promise<Submitted> => {
      const jid = await store.jidOfRequest(requestId);
      return jid === undefined ? make() : { jid, fun: (await storedJob(store, jid)).job.fun, warnings: [] };
    };
    const submitted =
      this.underWay.get(requestId) ?? retryingStale(findOrMake).finally(() => this.underWay.delete(requestId));
    this.underWay.set(requestId, submitted);
    return submitted;
  }

  private async start(
    work: Work,
    delivery: Delivery,
    named: readonly string[],
    warnings: readonly string[],
  ): Promise<Submitted> {
    const { board, keys, roster } = this.parts;
    const { fun } = work;
    if (named.length === 0) return { jid: undefined, fun, warnings: [...warnings] };
    const { deliverWithinMs, subset, batch } = delivery;
    const accepted = named.filter((id) => keys.isAccepted(id));
    const minions = subset === undefined ? accepted : pickSubset(accepted, subset, roster);
    const present = deliverWithinMs === undefined ? minions.filter((id) => isPresent(roster, id)) : minions;
    const sized = batch && { ...batch, sizes: batchSizes(batch.sizes, present.length) };
    const job = { ...this.newJob(work, delivery), batch: sized };
    const keyless = named.filter((id) => !keys.isAccepted(id));
    this.parts.admit?.(job);
    await board.add({ job, call: work.call }, minions, keyless);
    this.parts.onStarted?.(job, minions, delivery.actor);
    const ofSalt = minions.filter((id) => kindOf(this.parts, id) === "salt");
    return { jid: job.jid, fun, warnings: [...warnings, ...saltNotices(job, ofSalt)] };
  }

  /** The board must get it in the same turn, or its parent could be cancelled unnoticed. */
  private newJob({ call, ...work }: Work, delivery: Delivery): JobRecord {
    const { board, clock, nextJid } = this.parts;
    if (board.callBytes + call.length > limits.openArgumentBytesMax) {
      throw new Failure("The arguments of unfinished jobs fill the master's memory for them. Cancel some, or wait.");
    }
    const { requestId, user, timeoutMs, deliverWithinMs, follow = false, origin, chainMark, caller, parent } = delivery;
    const createdAt = clock.wallMs();
    const expiresAt = deliverWithinMs === undefined ? undefined : createdAt + Math.round(deliverWithinMs);
    const job = {
      ...work,
      jid: nextJid(),
      requestId,
      user,
      createdAt,
      expiresAt,
      timeoutMs,
      follow,
      origin,
      chainMark,
      caller,
    };
    return parent === undefined ? job : { ...job, ...this.inheritance(parent) };
  }

  private inheritance(parentJid: string): Pick<JobRecord, "lineage" | "chainMark" | "user"> {
    const parent = this.parts.board.jobs.get(parentJid)?.job;
    if (!parent || parent.isCancelled || parent.haltCause !== undefined)
      throw new Failure(`Job ${parentJid} has been stopped, so it can start no other.`);
    const lineage = [...(parent.lineage ?? []), parentJid];
    if (lineage.length > limits.lineageMax)
      throw new Failure(`Jobs have started one another ${limits.lineageMax} deep. Does an orchestration call itself?`);
    return { lineage, chainMark: parent.chainMark, user: parent.user };
  }
}

export async function storedJob(store: Store, jid: string): Promise<StoredJob> {
  const stored = await store.job(jid);
  if (stored) return stored;
  throw noSuchJob(jid);
}

const aloneOn = (minion: string) => ({ target: minion, targetType: "glob", timeoutMs: 0, follow: false }) as const;

const FURTHER_FIELDS = ["metadata", "ret", "ret_config", "ret_kwargs", "schedule"];

/** The arguments are moved into the job's record as bytes: the master never decodes them. */
export function callOf(body: Uint8Array, target: JobRecord["target"], targetType: string): Uint8Array {
  const arg = bodyFault(body) === undefined ? encodedField(body, "arg") : undefined;
  if (!arg) throw new Failure("The job's arguments are malformed.");
  // A list target stays on the master: it would tell every minion the names of the others, at great length.
  const tgt = typeof target === "string" && targetType !== "list" ? target : undefined;
  const further = Object.fromEntries(FURTHER_FIELDS.map((name) => [name, encodedField(body, name)]));
  const call = encode(dict({ arg, tgt, tgt_type: targetType, ...further }));
  if (call.length > limits.bodyBytesMax) throw new Failure(`The job's arguments exceed ${limits.bodyBytesMax} bytes.`);
  return call;
}

const isPresent = (roster: Roster, id: string): boolean => roster.isConnected(id) || roster.isExpected(id);

/** At random, from the hosts that are there before those that are not. */
function pickSubset(minions: readonly string[], size: number, roster: Roster): string[] {
  return minions
    .map((id) => ({ id, rank: Math.random() + (isPresent(roster, id) ? 0 : 1) }))
    .sort((a, b) => a.rank - b.rank)
    .slice(0, size)
    .map(({ id }) => id)
    .sort();
}
