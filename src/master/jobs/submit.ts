// Turns a request into a job: picks its hosts, makes its record, and makes it only once however often it is asked.
import { limits } from "../../config/limits.ts";
import type { Clock } from "../../host/clock.ts";
import { type HostRecord, isFinal, type JobRecord, noSuchJob, type StoredJob, succeeded } from "../../store/records.ts";
import type { Store } from "../../store/store.ts";
import { literalIds } from "../../target/index.ts";
import { encode } from "../../value/codec.ts";
import { Failure } from "../../value/failure.ts";
import { dict } from "../../value/value.ts";
import { bodyFault, encodedField } from "../../wire/checked.ts";
import type { Outcome } from "../../wire/messages.ts";
import type { Params, Submitted } from "../../wire/operations.ts";
import type { KeyRing } from "../keys.ts";
import type { Roster } from "../roster.ts";
import type { Targeting } from "../targeting.ts";
import { batchSizes } from "./batch.ts";
import { type BoardListener, finalRecord, type JobBoard } from "./board.ts";

interface SubmitParts {
  readonly store: Store;
  readonly board: JobBoard;
  readonly roster: Roster;
  readonly keys: KeyRing;
  readonly targeting: Targeting;
  readonly listener: BoardListener;
  readonly clock: Clock;
  nextJid(): string;
}

type Delivery = Omit<Params<"jobs.retry">, "jid">;
type Work = Pick<JobRecord, "fun" | "target" | "targetType" | "retryOf"> & { readonly call: Uint8Array };

export class Submissions {
  private readonly underWay = new Map<string, Promise<Submitted>>();

  constructor(private readonly parts: SubmitParts) {}

  submit(params: Params<"jobs.submit">, body: Uint8Array): Promise<Submitted> {
    const { fun, target, targetType } = params;
    return this.once(params.requestId, async () => {
      const call = callOf(body, target, targetType);
      const { minions, warnings } = await this.parts.targeting.resolve(params);
      // A listed host that has no key is reported with the others, rather than passed over in silence.
      const listed = targetType === "list" && minions.length > 0 ? (literalIds(target, targetType) ?? []) : minions;
      return { jid: await this.start({ fun, target, targetType, call }, params, listed), fun, warnings };
    });
  }

  /** Hosts that may yet finish the first job are left out, since they could run it twice. */
  retry(params: Params<"jobs.retry">): Promise<Submitted> {
    const { store, board } = this.parts;
    return this.once(params.requestId, async () => {
      const { job, call } = await storedJob(store, params.jid);
      const hosts = board.jobs.get(job.jid)?.records ?? (await store.hosts(job.jid));
      const target = hosts.filter((host) => isFinal(host) && !succeeded(host)).map((host) => host.minion);
      const warnings = hosts
        .filter((host) => !isFinal(host))
        .map(({ minion, status }) => `${minion} is left out: it is still ${status} in job ${job.jid}.`);
      // Otherwise the hosts that a halted rollout had spared would all be hit at once.
      const batch = params.batch ?? (job.batch && { ...job.batch, sizes: job.batch.sizes.join(",") });
      if (batch && !params.batch && target.length > 0)
        warnings.push(`The job runs in batches of ${batch.sizes}, as it did before. Give -b to change that.`);
      const work = { fun: job.fun, target, targetType: "list", call, retryOf: job.jid } as const;
      return { jid: await this.start(work, { ...params, batch }, target), fun: job.fun, warnings };
    });
  }

  /** Records a job that a minion has already run by itself, with `saltbox call`. */
  record(
    minion: string,
    request: { requestId: string; fun: string; user: string },
    body: Uint8Array,
    outcome: Outcome,
  ) {
    const { store, clock, listener, nextJid } = this.parts;
    // A minion must not be able to claim the request id of another, or of an operator.
    const requestId = `${minion}/${request.requestId}`;
    return this.once(requestId, async () => {
      const now = clock.wallMs();
      const targeted = { target: minion, targetType: "glob", timeoutMs: 0, follow: false } as const;
      const job: JobRecord = { ...request, ...targeted, requestId, jid: nextJid(), createdAt: now };
      const stored = { job, call: callOf(body, minion, "glob") };
      const returned = encodedField(body, "return")?.bytes ?? encode(null);
      const running: HostRecord = { minion, status: "running", cause: "", changedAt: now };
      const host = finalRecord(running, outcome, returned, now);
      await store.write([
        { op: "addJob", ...stored, hosts: [running] },
        { op: "updateHost", jid: job.jid, host, body: returned },
      ]);
      listener.hostFinished(stored, host, returned);
      return { jid: job.jid, fun: job.fun, warnings: [] };
    });
  }

  private once(requestId: string, make: () => Promise<Submitted>): Promise<Submitted> {
    const { store } = this.parts;
    const findOrMake = async (): Promise<Submitted> => {
      const jid = await store.jidOfRequest(requestId);
      return jid === undefined ? make() : { jid, fun: (await storedJob(store, jid)).job.fun, warnings: [] };
    };
    const submitted = this.underWay.get(requestId) ?? findOrMake().finally(() => this.underWay.delete(requestId));
    this.underWay.set(requestId, submitted);
    return submitted;
  }

  private async start(
    { call, ...work }: Work,
    delivery: Delivery,
    named: readonly string[],
  ): Promise<string | undefined> {
    const { board, keys, roster, clock, nextJid } = this.parts;
    if (named.length === 0) return undefined;
    if (board.callBytes + call.length > limits.openArgumentBytesMax) {
      throw new Failure("The arguments of unfinished jobs fill the master's memory for them. Cancel some, or wait.");
    }
    const { requestId, user, timeoutMs, deliverWithinMs, subset, batch, follow = false } = delivery;
    const accepted = named.filter((id) => keys.isAccepted(id));
    const minions = subset === undefined ? accepted : pickSubset(accepted, subset, roster);
    const createdAt = clock.wallMs();
    const present = deliverWithinMs === undefined ? minions.filter((id) => isPresent(roster, id)) : minions;
    const job: JobRecord = {
      ...work,
      jid: nextJid(),
      requestId,
      user,
      createdAt,
      expiresAt: deliverWithinMs === undefined ? undefined : createdAt + Math.round(deliverWithinMs),
      timeoutMs,
      follow,
      batch: batch && { ...batch, sizes: batchSizes(batch.sizes, present.length) },
    };
    const keyless = named.filter((id) => !keys.isAccepted(id));
    await board.add({ job, call }, minions, keyless);
    return job.jid;
  }
}

export async function storedJob(store: Store, jid: string): Promise<StoredJob> {
  const stored = await store.job(jid);
  if (stored) return stored;
  throw noSuchJob(jid);
}

/** The arguments are moved into the job's record as bytes: the master never decodes them. */
function callOf(body: Uint8Array, target: JobRecord["target"], targetType: string): Uint8Array {
  const arg = bodyFault(body) === undefined ? encodedField(body, "arg") : undefined;
  if (!arg) throw new Failure("The job's arguments are malformed.");
  // A list target stays on the master: it would tell every minion the names of the others, at great length.
  const tgt = typeof target === "string" && targetType !== "list" ? target : undefined;
  const call = encode(dict({ arg, tgt, tgt_type: targetType, metadata: encodedField(body, "metadata") }));
  if (call.length > limits.bodyBytesMax) throw new Failure(`The job's arguments exceed ${limits.bodyBytesMax} bytes.`);
  return call;
}

const isPresent = (roster: Roster, id: string): boolean => roster.linkTo(id) !== undefined || roster.isExpected(id);

/** At random, from the hosts that are there before those that are not. */
function pickSubset(minions: readonly string[], size: number, roster: Roster): string[] {
  return minions
    .map((id) => ({ id, rank: Math.random() + (isPresent(roster, id) ? 0 : 1) }))
    .sort((a, b) => a.rank - b.rank)
    .slice(0, size)
    .map(({ id }) => id)
    .sort();
}
