// What an operator may ask of the master.
import { limits } from "../../config/limits.ts";
import { decodeDict, encode } from "../../value/codec.ts";
import { Failure } from "../../value/failure.ts";
import type { Dict } from "../../value/value.ts";
import type { MinionSummary } from "../../wire/operations.ts";
import type { Core } from "../core.ts";
import { createToken, revokeToken } from "../enrolment/token-book.ts";
import { fieldsOf, mayOperatorFire } from "../events/bus.ts";
import { kindOf } from "../hosts/kinds.ts";
import { storedJob } from "../jobs/submit.ts";
import { watchJob } from "../jobs/watch.ts";
import { accessOperations } from "./access.ts";
import { cacheOperations } from "./cache.ts";
import { fleetOperations } from "./fleet.ts";
import type { OperatorTable } from "./gate.ts";
import { monitoringOperations } from "./monitoring.ts";
import { moveOperations } from "./moves.ts";
import { runnerOperations } from "./runners.ts";

/** What only the adapters around the core know. */
export interface Outside {
  status(): Promise<Dict>;
  addressOf(id: string): string | undefined;
}

export function operatorOperations(core: Core, outside: Outside): OperatorTable {
  const { store, keys, roster, board, submissions, targeting, events } = core;

  function summary(id: string): MinionSummary {
    const { presence: { link: _, ...presence } = {}, labels } = roster.record(id) ?? {};
    const isConnected = roster.isConnected(id);
    const [isExpected, address] = [roster.isExpected(id), outside.addressOf(id)];
    return { ...presence, id, kind: kindOf(core, id), isConnected, isExpected, address, labels };
  }

  return {
    ping: () => ({}),
    async status() {
      const report = (await outside.status()).set("clones", roster.clones.report());
      return { body: encode(report.set("audit_entries_dropped", core.audit.droppedCount)) };
    },
    "targets.resolve": async (params) => ({ result: await targeting.resolve(params) }),
    "minions.list": () => ({ result: keys.accepted().map(summary) }),

    async "labels.set"({ id }, { body }) {
      if (!keys.isAccepted(id)) throw new Failure(`No accepted key has the id '${id}'. See 'saltbox key'.`);
      if (body.length > limits.grainsBytesMax)
        throw new Failure(`Labels may take at most ${limits.grainsBytesMax} bytes.`);
      await roster.setLabels(id, encode(decodeDict(body)));
      targeting.setPillar(id, undefined);
      return {};
    },

    ...accessOperations(core),
    ...cacheOperations(core),
    ...fleetOperations(core, outside),
    ...monitoringOperations(core, outside),
    ...moveOperations(core),

    "keys.list": () => ({ result: keys.list() }),
    "keys.offer": async ({ id, publicKey }) => ({ result: await keys.offer(id, publicKey, "pending") }),
    "keys.change": async ({ action, keys: named }) => ({ result: await keys.change(action, named) }),

    async "tokens.create"(params, { body }) {
      const result = await createToken(store, core.config.pki_dir, params, body);
      core.log.info("An operator made a join token.", { token: result.token.id });
      return { result };
    },
    "tokens.list": async () => ({ result: await store.joinTokens() }),
    async "tokens.revoke"({ id }) {
      await revokeToken(store, id);
      core.log.info("An operator revoked a join token.", { token: id });
      return {};
    },

    "jobs.submit": async (params, { body, principal: { actor } }) => ({
      result: await submissions.submit({ ...params, actor }, body),
    }),
    "jobs.retry": async (params, { principal: { actor } }) => ({
      result: await submissions.retry({ ...params, actor }),
    }),
    async "jobs.cancel"({ jid }) {
      await storedJob(store, jid);
      return { result: { wasOpen: await board.cancel(jid) } };
    },
    async "jobs.get"({ jid }) {
      const [stored, children] = await Promise.all([store.job(jid), store.childJids(jid)]);
      const hosts = board.jobs.get(jid)?.records ?? (await store.hosts(jid));
      return { result: stored && { ...stored, hosts, children } };
    },
    "jobs.list": async (query) => ({ result: await store.jobs(query) }),
    "jobs.open": () => ({
      result: [...board.jobs.values()].map(({ job, call, records }) => ({ job, call, hosts: records })),
    }),
    "jobs.watch": async (params, { stream }) => ({ result: await watchJob(core, params, stream) }),

    ...runnerOperations(core),

    async "events.listen"(params, { stream }) {
      await events.listen(params, stream);
      return {};
    },
    async "events.fire"({ tag, parent = "" }, { body }) {
      if (body.length > limits.eventBytesMax) throw new Failure(`An event may take ${limits.eventBytesMax} bytes.`);
      if (!mayOperatorFire(tag, board.jobs.has(parent) ? parent : undefined))
        throw new Failure(`The tag '${tag}' is malformed, or reserved for the master's reports.`);
      const fields = fieldsOf(body);
      const from = board.jobs.get(parent)?.job;
      const job = tag.startsWith(`salt/job/${parent}/`) ? from : undefined;
      await events.fire({ tag, fields: () => fields, job, chainMark: from?.chainMark });
      return {};
    },
  };
}
