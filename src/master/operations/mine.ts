// A minion's operations on the mine. It writes only its own entries.
import * as v from "valibot";
import { limits } from "../../config/limits.ts";
import type { MineEntry } from "../../store/records.ts";
import { decode, encode } from "../../value/codec.ts";
import { Failure } from "../../value/failure.ts";
import { Shares } from "../../wire/budget.ts";
import { bodyFault, encodedField } from "../../wire/checked.ts";
import { count, text } from "../../wire/messages.ts";
import type { Asker } from "../asked-targets/index.ts";
import type { Core } from "../core.ts";
import type { MineAnswer } from "../hosts/mine.ts";
import { askedFields, takeTurn, targetFields } from "./asked.ts";
import type { MinionCall, MinionOperation } from "./gate.ts";

export const MINE_OPERATIONS = ["mine.get", "mine.put", "mine.delete"] as const;

const fun = text(255);
const getSchema = v.object({ ...targetFields, funs: v.pipe(v.array(fun), v.maxLength(limits.mineFunctionsMax)) });
/** Null stands for all functions. */
const deleteSchema = v.object({ fun: v.nullable(fun) });
/** Each head has a function, the size of its value and its readers. The values follow one another in the bytes `data`. */
const putSchema = v.object({
  heads: v.pipe(
    v.array(v.tuple([fun, count, v.nullable(v.tuple([targetFields.target, targetFields.targetType]))])),
    v.maxLength(limits.mineFunctionsMax),
  ),
  clear: v.boolean(),
});

const BYTES_TAGS = [0xc4, 0xc5, 0xc6];

function entriesIn({ minion, body }: MinionCall, heads: v.InferOutput<typeof putSchema>["heads"]): MineEntry[] {
  const field = encodedField(body, "data")?.bytes;
  const values = field && BYTES_TAGS.includes(field[0] ?? 0) ? (decode(field) as Uint8Array) : new Uint8Array();
  let end = 0;
  return heads.map(([fun, size, readers]) => {
    // A copy, since a view would take the whole request with it to the store's thread.
    const data = new Uint8Array(values.subarray(end, end + size));
    end += size;
    const fault = bodyFault(data);
    if (fault !== undefined) throw new Failure(`The mine data of '${fun}' is malformed: ${fault}.`);
    return { minion, fun, readers: readers ? JSON.stringify(readers) : "", data };
  });
}

export function readMine({ mine }: Core, reader: Asker, body: Uint8Array): Promise<MineAnswer> {
  const { funs, ...target } = askedFields(getSchema, body);
  return mine.get(reader, { ...target, isPillarExact: true }, funs);
}

export function mineOperations(core: Core): Record<(typeof MINE_OPERATIONS)[number], MinionOperation> {
  const reads = new Shares(1);
  const writes = new Shares(1);
  return {
    "mine.get": {
      bytesMax: limits.askedRequestBytesMax,
      async answer(call) {
        using _turn = await takeTurn(reads, call);
        using answer = await readMine(core, { id: call.minion, signal: call.signal }, call.body);
        await call.reply(answer.body);
      },
    },

    "mine.put": {
      bytesMax: limits.mineBytesMax + 2 * limits.askedRequestBytesMax,
      async answer(call) {
        using _turn = await takeTurn(writes, call);
        const { heads, clear } = askedFields(putSchema, call.body);
        const refused = await core.mine.put({ id: call.minion, signal: call.signal }, entriesIn(call, heads), clear);
        await call.reply(encode(refused));
      },
    },

    "mine.delete": {
      bytesMax: limits.askedRequestBytesMax,
      async answer(call) {
        using _turn = await takeTurn(writes, call);
        await core.mine.remove([call.minion], askedFields(deleteSchema, call.body).fun ?? undefined);
        await call.reply(encode(true));
      },
    },
  };
}
