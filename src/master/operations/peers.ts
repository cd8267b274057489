// Jobs that a minion publishes, as far as `peer` and `peer_run` allow, and their returns.
import * as v from "valibot";
import { limits } from "../../config/limits.ts";
import { functionsOf } from "../../formats/call.ts";
import { type HostRecord, isFinal } from "../../store/records.ts";
import { Encoded, encode } from "../../value/codec.ts";
import { Failure } from "../../value/failure.ts";
import { type Dict, dict, type Value } from "../../value/value.ts";
import { Shares } from "../../wire/budget.ts";
import { Denied } from "../../wire/local.ts";
import { count, jid, text } from "../../wire/messages.ts";
import type { Submitted } from "../../wire/operations.ts";
import type { Permit } from "../access/permit.ts";
import type { Core } from "../core.ts";
import type { OpenJob } from "../jobs/open-job.ts";
import { askedFields, takeTurn, targetFields } from "./asked.ts";
import type { MinionCall, MinionOperation } from "./gate.ts";

export const PEER_OPERATIONS = ["peers.publish", "peers.run", "peers.wait", "peers.returns"] as const;

const callFields = {
  requestId: text(64),
  /** The job that asks, by the jid that it has on the minion. */
  from: text(64),
  fun: text(255),
  arg: v.custom<Value[]>(Array.isArray),
};
const runSchema = v.object(callFields);
const publishSchema = v.object({ ...callFields, ...targetFields, ret: text(255) });
const waitSchema = v.object({ jid, waitMs: count });
const returnsSchema = v.object({ jid });

/** A waiting request takes one of the minion's few places, so it gives way often. */
const WAIT_MS_MAX = 1000;
const DELIVERY_MS = 5000;

/** A host that is out of reach may stay so for weeks, and is no work that the minion has caused. */
const isAtWork = (host: HostRecord): boolean => !isFinal(host) && host.status !== "unreachable";

export function peerOperations(core: Core): Record<(typeof PEER_OPERATIONS)[number], MinionOperation> {
  const { config, store, board, submissions, askedTargets, replies, clock, log, audit } = core;
  const shares = new Shares(1);

  function permitOf(minion: string): Permit {
    const { Permit }: typeof import("../access/permit.ts") = require("../access/permit.ts");
    const onMaster = (config.peer_run?.grantsOf(minion) ?? []).map(({ allows }) => ({
      hosts: undefined,
      allows: (fun: string, argList?: Value) =>
        fun.startsWith("runner.") && allows(fun.replace("runner.", ""), argList),
    }));
    return new Permit({
      name: `peer:${minion}`,
      rights: { onHosts: config.peer?.grantsOf(minion) ?? [], onMaster },
      blacklist: config.publisher_acl_blacklist,
      isFollowed: false,
      sees: () => true,
    });
  }

  /** As in Salt, a refusal is an answer and not an error. */
  async function unlessDenied(setting: string, minion: string, fun: string, start: () => Promise<Submitted>) {
    try {
      return dict({ jid: (await start()).jid });
    } catch (error) {
      if (!(error instanceof Denied)) throw error;
      log.warning(`Refused a minion's job, which '${setting}' does not allow.`, { minion, fun });
      audit.refusal({ via: "peer", user: `peer:${minion}` }, { origin: minion, fun, cause: error.message });
      return dict({ refusal: `The master's setting '${setting}' does not allow this call. ${error.message}` });
    }
  }

  /** What marks a job as the minion's. It throws if the minion may start no further one. */
  function signature({ minion, signal }: MinionCall, asked: v.InferOutput<typeof runSchema>) {
    signal.throwIfAborted();
    const requestId = `${minion}/peer/${asked.requestId}`;
    const others = [...board.jobs.values()].filter(
      (open) => isPublishedBy(open, minion) && open.job.requestId !== requestId && open.records.some(isAtWork),
    );
    if (others.length >= limits.peerOpenJobsMax)
      throw new Failure(`${limits.peerOpenJobsMax} jobs that this minion published are still running.`);
    const chainMark = board.jobOf(minion, asked.from)?.chainMark;
    return { requestId, user: `peer:${minion}`, origin: { kind: "peer", name: minion }, chainMark } as const;
  }

  /** Another's job gets the same answer as one that does not exist. */
  async function hostsOf(minion: string, jid: string): Promise<HostRecord[]> {
    const open = board.jobs.get(jid);
    const stored = open ?? (await store.job(jid));
    if (!stored || !isPublishedBy(stored, minion)) throw new Failure(`This minion has published no job ${jid}.`);
    return open?.records ?? store.hosts(jid);
  }

  function ending(open: OpenJob, waitMs: number): Promise<void> {
    return new Promise((resolve) => {
      const done = () => {
        timer.cancel();
        open.watchers.delete(watcher);
        resolve();
      };
      let unfinished = open.records.filter((host) => !isFinal(host)).length;
      const onHost = (host: HostRecord) => void (isFinal(host) && --unfinished === 0 && done());
      const watcher = { onHost, onOutput() {} };
      const timer = clock.after(unfinished > 0 ? waitMs : 0, done);
      open.watchers.add(watcher);
    });
  }

  const operation = (answer: (call: MinionCall) => Promise<Value>): MinionOperation => ({
    bytesMax: limits.askedRequestBytesMax,
    answer: async (call) => call.reply(encode(await answer(call))),
  });

  return {
    "peers.publish": operation(async (call) => {
      const { minion, signal } = call;
      using _turn = await takeTurn(shares, call);
      const { target, targetType, ret, ...asked } = askedFields(publishSchema, call.body);
      const { fun, arg } = asked;
      return await unlessDenied("peer", minion, fun, async () => {
        const permit = permitOf(minion);
        if (functionsOf(fun).some((name) => name.startsWith("publish."))) throw permit.denial("publish through others");
        const needed = permit.neededFor(fun, arg);
        const asker = { id: minion, signal };
        const ids = await askedTargets.select({ target, targetType, isPillarExact: true }, asker);
        await permit.requireHosts(fun, needed, ids, (hosts) =>
          askedTargets.select({ target: hosts, targetType: "compound", isPillarExact: false }, asker, ids),
        );
        // The job goes to the ids that were checked, with the arguments that were checked.
        const job = {
          ...signature(call, asked),
          fun,
          target: ids,
          targetType: "list",
          timeoutMs: DELIVERY_MS,
        } as const;
        return submissions.submit(job, encode(dict({ arg, ret: ret || undefined })));
      });
    }),

    "peers.run": operation(async (call) => {
      using _turn = await takeTurn(shares, call);
      const asked = askedFields(runSchema, call.body);
      const fun = `runner.${asked.fun}`;
      return await unlessDenied("peer_run", call.minion, fun, () => {
        permitOf(call.minion).requireRunner(fun, asked.arg);
        return submissions.submitToMaster({ ...signature(call, asked), fun }, encode(dict({ arg: asked.arg })));
      });
    }),

    // Answers whether the job is over.
    "peers.wait": operation(async ({ minion, body }) => {
      const { jid, waitMs } = askedFields(waitSchema, body);
      await hostsOf(minion, jid);
      const open = board.jobs.get(jid);
      if (open) await ending(open, Math.min(waitMs, WAIT_MS_MAX));
      return board.jobs.get(jid)?.records.every(isFinal) ?? true;
    }),

    "peers.returns": {
      bytesMax: limits.askedRequestBytesMax,
      async answer(call) {
        using _turn = await takeTurn(shares, call);
        const { jid } = askedFields(returnsSchema, call.body);
        const hosts = await hostsOf(call.minion, jid);
        using memory = await replies.take(limits.askedAnswerBytesMax, call.signal);
        const results: Dict = new Map();
        let bytes = 0;
        for (const { minion, status, outputter, retcode } of hosts.toSorted((a, b) => (a.minion < b.minion ? -1 : 1))) {
          const body = status === "returned" ? await store.body(jid, minion) : undefined;
          bytes += body?.length ?? 0;
          if (bytes > limits.askedAnswerBytesMax)
            throw new Failure(`Job ${jid} ran, but its returns take more than ${limits.askedAnswerBytesMax} bytes.`);
          results.set(minion, dict({ status, ret: body && new Encoded(body), out: outputter, retcode }));
        }
        const reply = encode(results);
        memory.shrink(reply.length);
        await call.reply(reply);
      },
    },
  };
}

const isPublishedBy = ({ job: { origin } }: Pick<OpenJob, "job">, minion: string): boolean =>
  origin?.kind === "peer" && origin.name === minion;
