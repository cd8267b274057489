// Salt's form of a minion's mine, as the minion sends it and as a Salt master caches it.
import * as v from "valibot";
import { limits } from "../../config/limits.ts";
import { decode } from "../../value/codec.ts";
import { encodedField } from "../../wire/checked.ts";
import { targetFields } from "../operations/asked.ts";
import { field, isFilled, Refused } from "./fields.ts";

export interface SaltMineEntry {
  readonly fun: string;
  /** From `allow_tgt`. Null lets every minion read it. */
  readonly readers: [target: string | string[], targetType: string] | null;
  readonly data: Uint8Array;
}

const NAME_BYTES_MAX = 255;
const readersSchema = v.object(targetFields);

/** From an encoded key and value. An entry with `allow_tgt` comes in a wrapping. If that is malformed, it is refused. */
export function saltMineEntry(key: Uint8Array, value: Uint8Array): SaltMineEntry {
  if (value.length > limits.mineBytesMax) throw new Refused(`a mine function gave ${value.length} bytes`);
  const fun = key.length <= NAME_BYTES_MAX ? decode(key) : undefined;
  if (typeof fun !== "string") throw new Refused("the name of a mine function is malformed");
  const wrapped = encodedField(value, "__saltmine_acl__") && encodedField(value, "__data__");
  const data = wrapped?.bytes ?? value;
  if (!wrapped || !isFilled(value, "allow_tgt")) return { fun, readers: null, data };
  const given = { target: field(value, "allow_tgt"), targetType: field(value, "allow_tgt_type") ?? "glob" };
  const readers = v.safeParse(readersSchema, given);
  if (!readers.success) throw new Refused(`the allow_tgt of the mine function '${fun}' is malformed`);
  return { fun, readers: [readers.output.target, readers.output.targetType], data };
}
