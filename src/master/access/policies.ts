// What each operation is to a caller who is not the master's owner. An operation without a policy does not compile.

import * as v from "valibot";
import { limits } from "../../config/limits.ts";
import { type HostRecord, isMasterJob, noSuchJob, type StoredJob } from "../../store/records.ts";
import { literalIds } from "../../target/index.ts";
import { encode } from "../../value/codec.ts";
import { Failure } from "../../value/failure.ts";
import { dict, type Value } from "../../value/value.ts";
import { bodyFault, decodedField, encodedField } from "../../wire/checked.ts";
import type { ItemStream, Reply } from "../../wire/local-server.ts";
import type { JobDetail, Operation, Params, Results, WatchItem } from "../../wire/operations.ts";
import type { Core } from "../core.ts";
import { storedJob } from "../jobs/submit.ts";
import { askedFields, targetFields } from "../operations/asked.ts";
import { FLEET_POLICIES } from "../operations/fleet.ts";
import type { OperatorCall, OperatorTable } from "../operations/gate.ts";
import type { Caller } from "./caller.ts";
import { eventView } from "./event-view.ts";
import { seenHosts, seenJob, seenPart } from "./job-view.ts";
import { isEverywhere } from "./permit.ts";

export type Guard<Name extends Operation> = (
  params: Params<Name>,
  call: OperatorCall<Name>,
  caller: Caller,
) => Reply<Results[Name]> | Promise<Reply<Results[Name]>>;

/** `runner` is only within a runner that the caller may run. A guard takes the operation's place. */
export type Policies = { readonly [Name in Operation]: "anyone" | "owner" | "runner" | Guard<Name> };

const READS_PILLAR = /(?:^|[\s(])[IJ]\W?@/;

/** The master decodes these arguments, to hold them against the grants. */
function argListIn(body: Uint8Array): Value {
  if (body.length > limits.checkedCallBytesMax)
    throw new Failure(`A call that is checked against permissions may take ${limits.checkedCallBytesMax} bytes.`);
  const argList = bodyFault(body) === undefined ? decodedField(body, "arg") : undefined;
  if (argList === undefined) throw new Failure("The job's arguments are malformed.");
  return argList;
}

/** A caller's request ids are their own, and so is the user in the record. */
function signed<Given extends { requestId: string; parent?: string | undefined }>(
  params: Given,
  { principal: { actor } }: Pick<OperatorCall, "principal">,
  { identity, isInRunner }: Caller,
) {
  const requestId = JSON.stringify([identity.eauth, identity.user, params.requestId]);
  const parent = isInRunner ? params.parent : undefined;
  return { ...params, requestId, user: identity.user, caller: identity, parent, actor };
}

/** Returners' settings count too. */
const neededFor = (fun: string, call: Uint8Array, caller: Caller) =>
  caller.neededFor(fun, argListIn(call), encodedField(call, "ret_kwargs") !== undefined);

function inRunner(caller: Caller, what: string): void {
  if (!caller.isInRunner) throw caller.denial(what);
}

/** A move runs commands on the host, and changes its keys. */
async function mayMove(id: string, caller: Caller): Promise<void> {
  inRunner(caller, `move ${id}`);
  await caller.requireHosts("cmd.run_all", caller.neededFor("cmd.run_all", [], false), [id]);
}

export function policiesFor(core: Core, table: OperatorTable): Policies {
  const { store, board, keys, submissions, askedTargets, events } = core;

  const hostsOf = async (jid: string): Promise<readonly HostRecord[]> =>
    board.jobs.get(jid)?.records ?? store.hosts(jid);

  /** A job that the caller does not see is one that does not exist. */
  async function seenDetail(jid: string, caller: Caller): Promise<JobDetail> {
    const detail = { ...(await storedJob(store, jid)), hosts: await hostsOf(jid) };
    if (seenPart(detail, caller)) return detail;
    throw noSuchJob(jid);
  }

  /** The caller's own patterns are matched where they can be stopped, and read the pillar of their own hosts only. */
  async function resolve(
    { target, targetType, delimiter }: Params<"targets.resolve">,
    caller: Caller,
    signal: AbortSignal,
  ) {
    if ((delimiter ?? ":") !== ":") throw caller.denial("change a target's delimiter");
    const readsPillar = targetType.startsWith("pillar") || READS_PILLAR.test([target].flat().join(" "));
    const candidates = keys.accepted().filter((id) => !readsPillar || caller.sees(id));
    return askedTargets.select(
      { target, targetType, isPillarExact: false },
      { id: caller.identity.user, signal },
      candidates,
    );
  }

  /** Half of the memory for arguments is always the owner's. */
  function requireRoom(call: Uint8Array, caller: Caller): void {
    const others = [...board.jobs.values()].filter(({ job }) => job.caller);
    const own = others.filter(({ job }) => caller.owns(job));
    const bytesWith = (jobs: typeof own) => jobs.reduce((sum, open) => sum + open.call.length, call.length);
    const half = limits.openArgumentBytesMax / 2;
    if (
      own.length >= limits.callerOpenJobsMax ||
      bytesWith(own) > half / limits.sharedParts ||
      bytesWith(others) > half
    )
      throw new Failure("The master has no room for more unfinished jobs of this user. Cancel some, or wait.");
  }

  const attached = new WeakSet<object>();

  return {
    ...FLEET_POLICIES,
    ping: "anyone",
    health: "anyone",
    metrics: "anyone",
    "access.self": "anyone",
    "access.close": "anyone",
    "access.open": "owner",
    "access.list": "owner",
    "access.revoke": "owner",
    "audit.note": "owner",
    "tokens.create": "owner",
    "tokens.list": "owner",
    "tokens.revoke": "owner",
    "keys.list": "runner",
    "keys.change": "runner",
    "keys.offer": "runner",
    "runners.output": "runner",
    "moves.look": (params, call, caller) => mayMove(params.id, caller).then(() => table["moves.look"](params, call)),
    "moves.pair": (params, call, caller) => mayMove(params.id, caller).then(() => table["moves.pair"](params, call)),
    "moves.unpair": (params, call, caller) =>
      mayMove(params.id, caller).then(() => table["moves.unpair"](params, call)),
    status: (params, call, caller) => {
      if (!caller.seesAllHosts) throw caller.denial("see the state of the whole fleet");
      return table.status(params, call);
    },

    "targets.resolve": async (params, { stream }, caller) => ({
      result: { minions: (await resolve(params, caller, stream.signal)).filter((id) => caller.sees(id)), warnings: [] },
    }),
    "minions.list": async (params, call, caller) => ({
      result: (await table["minions.list"](params, call)).result?.filter(({ id }) => caller.sees(id)) ?? [],
    }),
    "labels.set"(params, call, caller) {
      // Labels decide who may target a host, and what pillar it gets.
      if (!caller.isInRunner || !caller.seesAllHosts) throw caller.denial("set labels");
      return table["labels.set"](params, call);
    },
    "cache.get"({ ids }, call, caller) {
      inRunner(caller, "read stored grains");
      return table["cache.get"]({ ids: ids.filter((id) => caller.sees(id)) }, call);
    },
    "cache.mine"({ ids }, call, caller) {
      inRunner(caller, "read the mine");
      return table["cache.mine"]({ ids: ids.filter((id) => caller.sees(id)) }, call);
    },
    "cache.clear"(params, call, caller) {
      inRunner(caller, "clear stored data");
      return table["cache.clear"]({ ...params, ids: params.ids.filter((id) => caller.sees(id)) }, call);
    },
    "cache.pillar"(params, call, caller) {
      if (!caller.isInRunner || !caller.sees(params.id)) throw caller.denial(`read the pillar of ${params.id}`);
      return table["cache.pillar"](params, call);
    },
    async "mine.read"(params, call, caller) {
      inRunner(caller, "read the mine");
      if (caller.seesAllHosts) return table["mine.read"](params, call);
      const matched = await resolve(askedFields(v.object(targetFields), call.body), caller, call.stream.signal);
      const target = matched.filter((id) => caller.sees(id));
      const body = encode(dict({ target, targetType: "list", funs: encodedField(call.body, "funs") }));
      return table["mine.read"](params, { ...call, body });
    },

    // The job goes to the ids that were checked, whoever joins meanwhile.
    async "jobs.submit"(params, call, caller) {
      const { fun, target, targetType } = params;
      const needed = neededFor(fun, call.body, caller);
      const all = await resolve(params, caller, call.stream.signal);
      // The `manage` runners ping the whole fleet, which to this caller is the part that they see.
      const matched = caller.isInRunner && fun === "test.ping" ? all.filter((id) => caller.sees(id)) : all;
      await caller.requireHosts(fun, needed, matched);
      const reportsKeyless = matched.length > 0 && needed.every((grants) => grants.some(isEverywhere));
      const minions = (reportsKeyless && targetType === "list" && literalIds(target, "list")) || matched;
      requireRoom(call.body, caller);
      return { result: await submissions.submit({ ...signed(params, call, caller), minions }, call.body) };
    },
    async "jobs.retry"(params, request, caller) {
      const { job, call, hosts } = await seenDetail(params.jid, caller);
      const ids = hosts.map(({ minion }) => minion).filter((id) => keys.isAccepted(id) && caller.sees(id));
      if (!isMasterJob(job)) await caller.requireHosts(job.fun, neededFor(job.fun, call, caller), ids);
      requireRoom(call, caller);
      return { result: await submissions.retry({ ...signed(params, request, caller), minions: ids }) };
    },
    async "jobs.cancel"(params, call, caller) {
      const { job, hosts } = await seenDetail(params.jid, caller);
      const mayCancel = caller.owns(job) || caller.mayRun("runner.jobs.cancel", [params.jid]);
      if (!mayCancel || !hosts.every(({ minion }) => caller.seesOn(job, minion)))
        throw caller.denial(`cancel job ${job.jid}`);
      return table["jobs.cancel"](params, call);
    },
    async "jobs.get"(params, call, caller) {
      const { result } = await table["jobs.get"](params, call);
      return { result: result && seenPart(result, caller) };
    },
    async "jobs.list"({ before, limit }, { stream }, caller) {
      const found: StoredJob[] = [];
      // Only an empty page is the last.
      for (let after = before; found.length === 0 && !stream.signal.aborted; ) {
        const page = await store.jobs({ before: after, limit });
        if (page.length === 0) break;
        after = page.at(-1)?.job.jid;
        const readable = page.filter(({ job }) => caller.mayReadJobs || caller.owns(job));
        if (caller.seesAllHosts) found.push(...readable);
        for (const stored of caller.seesAllHosts ? [] : readable) {
          const seen = seenPart({ ...stored, hosts: await hostsOf(stored.job.jid) }, caller);
          if (seen) found.push({ job: seen.job, call: seen.call });
        }
      }
      return { result: found };
    },
    "jobs.open": async (params, call, caller) => ({
      result: (await table["jobs.open"](params, call)).result?.flatMap((open) => seenPart(open, caller) ?? []) ?? [],
    }),
    async "jobs.watch"(params, call, caller) {
      const { job, hosts } = await seenDetail(params.jid, caller);
      const ids = hosts.map(({ minion }) => minion);
      const isSeen = (id: string) => (call.principal.caller ?? caller).seesOn(job, id);
      const hidden = ids.filter((id) => !isSeen(id));
      const stream: ItemStream<WatchItem> = {
        ...call.stream,
        // Their rights may shrink while they watch.
        push(item, body) {
          if ("output" in item) return void (isSeen(item.output) && call.stream.push(item, body));
          const seen = seenHosts(item.hosts, job, call.principal.caller ?? caller);
          call.stream.push({ ...item, hosts: seen }, seen.length > 0 ? body : undefined);
        },
      };
      await table["jobs.watch"]({ ...params, skip: [...(params.skip ?? []), ...hidden] }, { ...call, stream });
      return { result: seenJob(job, ids.filter(isSeen), caller) };
    },

    "runners.check"({ fun }, { body }, caller) {
      caller.permit.requireRunner(fun, argListIn(body));
      return {};
    },
    async "runners.submit"(params, call, caller) {
      const { body } = call;
      caller.permit.requireRunner(params.fun, argListIn(body));
      if (encodedField(body, "ret_kwargs")) throw caller.denial("give a runner's returners their settings");
      requireRoom(body, caller);
      return { result: await submissions.submitToMaster(signed(params, call, caller), body) };
    },
    async "runners.attach"(params, call, caller) {
      if (!caller.owns((await seenDetail(params.jid, caller)).job)) throw caller.denial(`end job ${params.jid}`);
      // Each watch holds a descriptor.
      const open = board.jobs.get(params.jid);
      if (!open || attached.has(open)) return {};
      attached.add(open);
      return table["runners.attach"](params, call);
    },
    "runners.list": async (params, call, caller) => ({
      result: (await table["runners.list"](params, call)).result?.flatMap((open) => seenPart(open, caller) ?? []) ?? [],
    }),

    async "events.listen"(params, call, caller) {
      await events.listen(params, call.stream, (event) => eventView(call.principal.caller ?? caller, event));
      return {};
    },
    // Reactions have the master's rights, and believe what an event says of its host.
    "events.fire"(params, call, caller) {
      const isHook = /^salt\/netapi\/hook(?:\/|$)/.test(params.tag) && call.principal.login !== undefined;
      const isProgress = params.tag.startsWith(`salt/job/${call.principal.actor.parent}/prog/`);
      if (!isHook && !(caller.isInRunner && (caller.seesAllHosts || isProgress)))
        throw caller.denial("send that event");
      return table["events.fire"](isHook ? { tag: params.tag } : params, call);
    },
  };
}
