// Filters that read, change and compare nested mappings.
import { Failure } from "../../../value/failure.ts";
import { updateShallow } from "../../../value/merge.ts";
import { OrderedDict } from "../../../value/order.ts";
import { lookupPath } from "../../../value/path.ts";
import { type Dict, dict, equals, isDict, itemsOf, keyIn, typeName, type Value } from "../../../value/value.ts";
import { checkItemCount, checkPrintable, define, dictFrom, listOf, Undefined } from "../../jinja/index.ts";

export const traverse = define(
  "data, key, default: raw = None, delimiter: str = ':'",
  (data, key, fallback, delimiter) => {
    for (const given of [data, key]) if (given instanceof Undefined) given.fail();
    const found = lookupPath(data, typeof key === "string" ? key : (itemsOf(key) ?? [key]), delimiter);
    return found === undefined ? fallback : found;
  },
);

/** A filter that changes the value at a path in place, making mappings on the way, and returns the whole. */
const atPath = (change: (present: Value, given: Value, newDict: () => Dict) => Value) =>
  define(
    "in_dict: dict, keys: str, value, delimiter: str = ':', ordered_dict: bool = False",
    (root, path, given, delimiter, isOrdered) => {
      const newDict = (): Dict => (isOrdered ? new OrderedDict() : new Map());
      const steps = path.split(delimiter);
      const last = steps.pop() ?? path;
      let parent = root;
      for (const step of steps) {
        const present = parent.get(step);
        const child = isDict(present) ? present : newDict();
        parent.set(step, child);
        parent = child;
      }
      parent.set(last, change(parent.get(last) ?? null, given, newDict));
      return root;
    },
  );

function wrongKind(present: Value, needed: string): never {
  throw new Failure(`The value at that path is of type ${typeName(present)}, where a ${needed} is needed.`);
}

function extended(present: Value, items: readonly Value[]): Value[] {
  const list = present ?? [];
  if (!Array.isArray(list)) wrongKind(list, "list");
  for (const item of [...items]) checkItemCount(list.push(item));
  return list;
}

export const set_dict_key_value = atPath((_, given) => given);
export const append_dict_key_value = atPath((present, given) => extended(present, [given]));
export const extend_dict_key_value = atPath((present, given) => extended(present, listOf(given)));
export const update_dict_key_value = atPath((present, given, newDict) => {
  const target = present ?? newDict();
  return isDict(target) ? updateShallow(target, dictFrom([given], new Map())) : wrongKind(target, "dict");
});

/** A key that one side lacks has the empty string there. */
export const compare_dicts = define("old: dict = None, new: dict = None", (before, after) => {
  const changes: Dict = new Map();
  for (const [key, value] of after ?? []) {
    const old = before?.get(keyIn(before, key));
    if (old === undefined || !equals(old, value))
      changes.set(key, dict({ old: old === undefined ? "" : old, new: value }));
  }
  for (const [key, old] of before ?? []) if (!after?.has(keyIn(after, key))) changes.set(key, dict({ new: "", old }));
  return changes;
});

function withBytes(value: Value): Value {
  if (typeof value === "string") return Buffer.from(value);
  if (isDict(value)) return new Map(Array.from(value, ([key, item]) => [withBytes(key), withBytes(item)]));
  return itemsOf(value)?.map(withBytes) ?? value;
}

/** Despite their names, these four turn every string into UTF-8 bytes. */
const encodeStrings = define("data", (data) => {
  checkPrintable(data);
  return withBytes(data);
});

export {
  encodeStrings as json_decode_dict,
  encodeStrings as json_decode_list,
  encodeStrings as json_encode_dict,
  encodeStrings as json_encode_list,
};
