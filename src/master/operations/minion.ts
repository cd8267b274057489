// What a minion may ask of the master. Every answer here is about the asking minion, or is the same for all.
// What it may learn of other minions is in mine.ts and peers.ts.
import * as v from "valibot";
import { limits } from "../../config/limits.ts";
import { encode } from "../../value/codec.ts";
import { Failure } from "../../value/failure.ts";
import { dict } from "../../value/value.ts";
import { Shares } from "../../wire/budget.ts";
import { encodedField, smallField } from "../../wire/checked.ts";
import { count, jid, outcomeFields, text } from "../../wire/messages.ts";
import type { Core } from "../core.ts";
import { fieldsOf, mayMinionFire } from "../events/bus.ts";
import type { WorkerPool } from "../workers/pool.ts";
import { takeTurn } from "./asked.ts";
import type { MinionCall, MinionOperation } from "./gate.ts";
import { MINE_OPERATIONS, mineOperations } from "./mine.ts";
import { PEER_OPERATIONS, peerOperations } from "./peers.ts";

/** Room for a pillar override, or for a full batch of long paths. */
const REQUEST_BYTES_MAX = 8 * 1024 * 1024;
/** One minion's share of the workers, the store and the memory for replies, however many links it has. */
const SERVED_AT_ONCE = 2;
const SMALL_FIELD_BYTES_MAX = 2048;

export const MINION_OPERATIONS = [
  "files.environments",
  "files.find",
  "files.list",
  "files.read",
  "config.state",
  "arguments.type",
  "pillar.compile",
  "pillar.refresh",
  "grains.update",
  "events.fire",
  "jobs.record",
  "jobs.begin",
  ...MINE_OPERATIONS,
  ...PEER_OPERATIONS,
] as const;

const isMapping = (bytes: Uint8Array) => ((bytes[0] ?? 0) & 0xf0) === 0x80 || bytes[0] === 0xde || bytes[0] === 0xdf;

/** A copy of the `grains` field, if that is a mapping of an allowed size. */
export function grainsIn(body: Uint8Array): Uint8Array | undefined {
  const bytes = encodedField(body, "grains")?.bytes;
  return bytes && bytes.length <= limits.grainsBytesMax && isMapping(bytes) ? new Uint8Array(bytes) : undefined;
}

const beginSchema = v.object({
  jid,
  fun: text(255),
  user: text(255),
  journalId: text(64),
  kind: v.picklist(["schedule", "startup"]),
  name: text(255),
  ageMs: count,
  pid: v.optional(count),
  status: v.optional(v.picklist(["died", "cancelled", "expired", "skipped"])),
  cause: v.optional(outcomeFields.cause),
});

/** The small fields of a request, whose others stay encoded. */
function headOf<Entries extends v.ObjectEntries>(schema: v.ObjectSchema<Entries, undefined>, body: Uint8Array) {
  const fields = Object.keys(schema.entries).map((key) => [key, smallField(body, key, SMALL_FIELD_BYTES_MAX)]);
  const parsed = v.safeParse(schema, Object.fromEntries(fields));
  if (parsed.success) return parsed.output;
  throw new Failure("The job's record is malformed.");
}

const recordSchema = v.object({
  requestId: text(64),
  fun: text(255),
  user: text(255),
  /** For a Salt minion, which tells of a scheduled job only when it is over. */
  schedule: v.optional(text(255)),
  retcode: outcomeFields.retcode,
  success: outcomeFields.success,
  outputter: outcomeFields.outputter,
  states: v.pipe(
    v.optional(v.map(v.string(), v.unknown())),
    v.transform((fields) => fields && Object.fromEntries(fields)),
    outcomeFields.states,
  ),
});

export function minionOperations(core: Core): ReadonlyMap<string, MinionOperation> {
  const { roster, board, targeting, events, submissions, workers, replies } = core;
  const shares = new Shares(SERVED_AT_ONCE);

  /** The memory for the reply is set aside before a worker makes it, and held until it has left. */
  async function fromWorker(pool: WorkerPool, operation: string, call: MinionCall, keep?: (reply: Uint8Array) => void) {
    const { minion, signal } = call;
    using _turn = await takeTurn(shares, call);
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
    "arguments.type": { ...served(workers.files, "arguments.type"), bytesMax: limits.askedRequestBytesMax },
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
      async answer(call) {
        const grains = grainsIn(call.body);
        if (!grains) throw new Failure("Grains must be a mapping.");
        using _turn = await takeTurn(shares, call);
        call.signal.throwIfAborted();
        await roster.setGrains(call.minion, grains);
        await call.reply(encode(true));
      },
    },

    "events.fire": {
      bytesMax: limits.eventBytesMax,
      async answer({ minion, body, reply }) {
        const tag = smallField(body, "tag", SMALL_FIELD_BYTES_MAX);
        if (typeof tag !== "string" || !mayMinionFire(minion, tag)) {
          core.log.warning("Refused an event whose tag is not the minion's to use.", { minion });
          throw new Failure(
            "The master refused the tag: it is malformed, reserved for the master, or names another minion.",
          );
        }
        const data = encodedField(body, "data") ?? null;
        // As in Salt, a beacon's fields are the event's own.
        const isBeacon = tag.startsWith("salt/beacon/") && data && isMapping(data.bytes);
        if (isBeacon && data.bytes.length > limits.chunkBytes)
          throw new Failure(`A beacon's event may take ${limits.chunkBytes} bytes.`);
        // A Salt minion's start events may have some.
        const grains = encodedField(body, "grains");
        const fields = () =>
          isBeacon
            ? { ...fieldsOf(data.bytes), id: minion }
            : { id: minion, tag, data, cmd: "_minion_event", pretag: null, grains };
        const chainMark = board.jobOf(minion, String(smallField(body, "jid", SMALL_FIELD_BYTES_MAX)))?.chainMark;
        await events.fire({ tag, fields, chainMark, minion });
        return reply(encode(true));
      },
    },

    ...mineOperations(core),
    ...peerOperations(core),

    "jobs.record": {
      bytesMax: limits.bodyBytesMax,
      async answer({ minion, body, reply }) {
        const { requestId, fun, user, schedule, ...result } = headOf(recordSchema, body);
        const outcome = { status: "returned", cause: "", ...result } as const;
        const origin = schedule === undefined ? undefined : ({ kind: "schedule", name: schedule } as const);
        const { jid } = await submissions.record(minion, { requestId, fun, user, origin }, body, outcome);
        return reply(encode(jid ?? null));
      },
    },

    "jobs.begin": {
      bytesMax: limits.ownCallBytesMax + SMALL_FIELD_BYTES_MAX,
      async answer({ minion, body, reply }) {
        const { kind, name, ...begun } = headOf(beginSchema, body);
        await submissions.begin(minion, { ...begun, origin: { kind, name } }, body);
        return reply(encode(true));
      },
    },
  };
  return new Map(Object.entries(table));
}
