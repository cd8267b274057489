// What a minion may ask of the master. Every answer is about the asking minion, or is the same for all.
import * as v from "valibot";
import { limits } from "../../config/limits.ts";
import { encode } from "../../value/codec.ts";
import { Failure } from "../../value/failure.ts";
import { dict, type Value } from "../../value/value.ts";
import { Budget } from "../../wire/budget.ts";
import { decodedField, encodedField } from "../../wire/checked.ts";
import { outcomeFields, text } from "../../wire/messages.ts";
import type { Core } from "../core.ts";
import { mayMinionFire } from "../events.ts";
import type { WorkerPool } from "../workers/pool.ts";
import type { MinionCall, MinionOperation } from "./gate.ts";

/** Room for a pillar override, or for a full batch of long paths. */
const REQUEST_BYTES_MAX = 8 * 1024 * 1024;
/** One minion's share of the workers and of the memory for replies. */
const SERVED_AT_ONCE = 2;
const SMALL_FIELD_BYTES_MAX = 2048;

export const MINION_OPERATIONS = [
  "files.environments",
  "files.find",
  "files.list",
  "files.read",
  "config.state",
  "pillar.compile",
  "pillar.refresh",
  "grains.update",
  "events.fire",
  "jobs.record",
] as const;

const isMapping = (bytes: Uint8Array) => ((bytes[0] ?? 0) & 0xf0) === 0x80 || bytes[0] === 0xde || bytes[0] === 0xdf;

/** A copy of the `grains` field, if that is a mapping of an allowed size. */
export function grainsIn(body: Uint8Array): Uint8Array | undefined {
  const bytes = encodedField(body, "grains")?.bytes;
  return bytes && bytes.length <= limits.grainsBytesMax && isMapping(bytes) ? Uint8Array.from(bytes) : undefined;
}

/** Never decodes more than a name's worth, whatever the minion put there. */
const smallField = (body: Uint8Array, key: string): Value | undefined =>
  (encodedField(body, key)?.bytes.length ?? 0) <= SMALL_FIELD_BYTES_MAX ? decodedField(body, key) : undefined;

const recordSchema = v.object({
  requestId: text(64),
  fun: text(255),
  user: text(255),
  retcode: outcomeFields.retcode,
  success: outcomeFields.success,
  outputter: outcomeFields.outputter,
});

export function minionOperations(core: Core): ReadonlyMap<string, MinionOperation> {
  const { roster, targeting, events, submissions, workers, replies } = core;
  const shares = new WeakMap<AbortSignal, Budget>();

  /** The memory for the reply is set aside before a worker makes it, and held until it has left. */
  async function fromWorker(pool: WorkerPool, operation: string, call: MinionCall, keep?: (reply: Uint8Array) => void) {
    const { minion, signal } = call;
    const share = shares.get(signal) ?? new Budget(SERVED_AT_ONCE);
    shares.set(signal, share);
    using _share = await share.take(1, signal);
    using memory = await replies.take(limits.fileBatchBytes, signal);
    const reply = await pool.run({ operation, minion, labels: roster.record(minion)?.labels }, call.body, signal);
    // A key that was deleted meanwhile has closed the link, and must leave nothing behind.
    signal.throwIfAborted();
    memory.shrink(reply.length);
    keep?.(reply);
    await call.reply(reply);
  }

  const served = (pool: WorkerPool, operation: string): MinionOperation => ({
    bytesMax: REQUEST_BYTES_MAX,
    answer: (call) => fromWorker(pool, operation, call),
  });

  const table: Record<(typeof MINION_OPERATIONS)[number], MinionOperation> = {
    "files.environments": served(workers.files, "files.environments"),
    "files.find": served(workers.files, "files.find"),
    "files.list": served(workers.files, "files.list"),
    "files.read": served(workers.files, "files.read"),
    "config.state": served(workers.files, "config.state"),
    "pillar.compile": served(workers.pillar, "pillar.compile"),

    // The minion's standing pillar, which targets match too. So it takes no override.
    "pillar.refresh": {
      bytesMax: REQUEST_BYTES_MAX,
      answer(call) {
        const field = (key: string) => encodedField(call.body, key);
        const body = encode(
          dict({ grains: field("grains"), saltenv: field("saltenv"), pillarenv: field("pillarenv") }),
        );
        return fromWorker(workers.pillar, "pillar.compile", { ...call, body }, (pillar) =>
          targeting.setPillar(call.minion, pillar),
        );
      },
    },

    "grains.update": {
      bytesMax: limits.grainsBytesMax,
      answer({ minion, body, reply }) {
        const grains = grainsIn(body);
        if (!grains) throw new Failure("Grains must be a mapping.");
        roster.setGrains(minion, grains);
        return reply(encode(true));
      },
    },

    "events.fire": {
      bytesMax: limits.eventBytesMax,
      answer({ minion, body, reply }) {
        const tag = smallField(body, "tag");
        if (typeof tag !== "string" || !mayMinionFire(minion, tag)) {
          core.log.warning("Refused an event whose tag is not the minion's to use.", { minion });
          throw new Failure(
            "The master refused the tag: it is malformed, reserved for the master, or names another minion.",
          );
        }
        events.publish(tag, () => ({
          id: minion,
          tag,
          data: encodedField(body, "data") ?? null,
          cmd: "_minion_event",
          pretag: null,
        }));
        return reply(encode(true));
      },
    },

    "jobs.record": {
      bytesMax: limits.bodyBytesMax,
      async answer({ minion, body, reply }) {
        const fields = Object.keys(recordSchema.entries).map((key) => [key, smallField(body, key)]);
        const parsed = v.safeParse(recordSchema, Object.fromEntries(fields));
        if (!parsed.success) throw new Failure("The job's record is malformed.");
        const { requestId, fun, user, ...result } = parsed.output;
        const outcome = { status: "returned", cause: "", ...result } as const;
        const { jid } = await submissions.record(minion, { requestId, fun, user }, body, outcome);
        return reply(encode(jid ?? null));
      },
    },
  };
  return new Map(Object.entries(table));
}
