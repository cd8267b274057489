// A Salt minion's use of the mine, which it shares with saltbox's minions.

import { limits } from "../../../config/limits.ts";
import { decode, Encoded } from "../../../value/codec.ts";
import { dict, itemsOf } from "../../../value/value.ts";
import { encodedField, smallField } from "../../../wire/checked.ts";
import { isFilled, neededText, Refused, targetIn } from "../fields.ts";
import { type SaltMineEntry, saltMineEntry } from "../mine-entries.ts";
import { encodedEntries } from "../packing.ts";
import { BAD_LOAD, ofMinion } from "../request.ts";

export const _mine = ofMinion({
  from: "proves",
  refusal: false,
  async answer({ load, ask, refuse }) {
    const given = encodedField(load, "data")?.bytes;
    if (!given) throw new Refused("it has no data");
    const entries: SaltMineEntry[] = [];
    const pairs = encodedEntries(given)
      .take(limits.mineFunctionsMax + 1)
      .toArray();
    if (pairs.length > limits.mineFunctionsMax) throw new Refused(`it has over ${limits.mineFunctionsMax} functions`);
    for (const [key, value] of pairs) {
      try {
        entries.push(saltMineEntry(key, value));
      } catch (error) {
        refuse(error);
      }
    }
    const heads = entries.map(({ fun, data, readers }) => [fun, data.length, readers]);
    const data = Buffer.concat(entries.map(({ data }) => data));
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
