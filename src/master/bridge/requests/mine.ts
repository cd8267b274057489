// A Salt minion's use of the mine, which it shares with saltbox's minions.
import * as v from "valibot";
import { limits } from "../../../config/limits.ts";
import { decode, Encoded } from "../../../value/codec.ts";
import { dict, itemsOf, type Value } from "../../../value/value.ts";
import { encodedField, smallField } from "../../../wire/checked.ts";
import { targetFields } from "../../operations/asked.ts";
import { field, isFilled, neededText, Refused, targetIn } from "../fields.ts";
import { encodedEntries } from "../packing.ts";
import { BAD_LOAD, ofMinion } from "../request.ts";

const NAME_BYTES_MAX = 255;
const readersSchema = v.object(targetFields);

/** An entry with `allow_tgt` comes in a wrapping. If that is malformed, nobody may read it. */
function entryOf(key: Uint8Array, value: Uint8Array): { head: Value; data: Uint8Array } {
  const fun = key.length <= NAME_BYTES_MAX ? decode(key) : undefined;
  if (typeof fun !== "string") throw new Refused("the name of a mine function is malformed");
  const wrapped = encodedField(value, "__saltmine_acl__") && encodedField(value, "__data__");
  const data = wrapped?.bytes ?? value;
  if (!wrapped || !isFilled(value, "allow_tgt")) return { head: [fun, data.length, null], data };
  const given = { target: field(value, "allow_tgt"), targetType: field(value, "allow_tgt_type") ?? "glob" };
  const readers = v.safeParse(readersSchema, given);
  if (!readers.success) throw new Refused(`the allow_tgt of the mine function '${fun}' is malformed`);
  return { head: [fun, data.length, [readers.output.target, readers.output.targetType]], data };
}

export const _mine = ofMinion({
  from: "proves",
  refusal: false,
  async answer({ load, ask, refuse }) {
    const given = encodedField(load, "data")?.bytes;
    if (!given) throw new Refused("it has no data");
    const entries: ReturnType<typeof entryOf>[] = [];
    const pairs = encodedEntries(given)
      .take(limits.mineFunctionsMax + 1)
      .toArray();
    if (pairs.length > limits.mineFunctionsMax) throw new Refused(`it has over ${limits.mineFunctionsMax} functions`);
    for (const [key, value] of pairs) {
      try {
        if (value.length > limits.mineBytesMax) throw new Refused(`a mine function gave ${value.length} bytes`);
        entries.push(entryOf(key, value));
      } catch (error) {
        refuse(error);
      }
    }
    const [heads, data] = [entries.map(({ head }) => head), Buffer.concat(entries.map(({ data }) => data))];
    const refused = itemsOf(decode(await ask("mine.put", dict({ heads, data, clear: isFilled(load, "clear") })))) ?? [];
    if (refused.length > 0) throw new Refused(`the mine has no room for ${refused.join(", ")}`);
    return entries.length === pairs.length;
  },
});

export const _mine_get = ofMinion({
  from: "proves",
  repeat: "harmless",
  isOnlyAsking: true,
  // Taken for an empty mine, a failure would have a template drop every host from its file.
  refusal: BAD_LOAD,
  async answer({ load, ask }) {
    const fun = smallField(load, "fun", limits.askedRequestBytesMax);
    const names = typeof fun === "string" ? [...new Set(fun.split(","))] : undefined;
    const found = await ask("mine.get", dict({ ...targetIn(load), funs: names ?? fun }));
    return names?.length === 1 ? (encodedField(found, names[0] ?? "") ?? dict()) : new Encoded(found);
  },
});

const removal = (funIn: (load: Uint8Array) => string | null) =>
  ofMinion({
    from: "proves",
    refusal: false,
    answer: async ({ load, ask }) => decode(await ask("mine.delete", dict({ fun: funIn(load) }))),
  });

export const _mine_delete = removal((load) => neededText(load, "fun"));
export const _mine_flush = removal(() => null);
