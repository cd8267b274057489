// Fields of hosts' grains, pillar and labels, decoded once for the keys that targets have lately read.
import { limits } from "../../config/limits.ts";
import { decode, decodeDict } from "../../value/codec.ts";
import { lookupPath } from "../../value/path.ts";
import type { Value } from "../../value/value.ts";
import { encodedField } from "../../wire/checked.ts";

const ABSENT = Symbol("absent");

/** It goes by the encoded mapping itself. That is replaced and never changed, so no entry can be out of date. */
export class FieldCache {
  /** The oldest key is first. */
  private readonly byKey = new Map<string, WeakMap<Uint8Array, Value | typeof ABSENT>>();

  read(mapping: Uint8Array, key: string): Value | undefined {
    const column = this.byKey.get(key) ?? this.addColumn(key);
    const known = column.get(mapping);
    if (known !== undefined) return known === ABSENT ? undefined : known;
    // The addon finds text keys only, and YAML may have made a number of this one.
    if (/^\d+$/.test(key)) return lookupPath(decodeDict(mapping), [key]);
    const bytes = encodedField(mapping, key)?.bytes;
    const value = bytes && decode(bytes);
    if ((bytes?.length ?? 0) <= limits.targetFieldBytesMax) column.set(mapping, value === undefined ? ABSENT : value);
    return value;
  }

  private addColumn(key: string) {
    const [oldest] = this.byKey.keys();
    if (oldest !== undefined && this.byKey.size >= limits.targetKeysMax) this.byKey.delete(oldest);
    return this.byKey.getOrInsert(key, new WeakMap());
  }
}
