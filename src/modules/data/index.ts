// A small store of values on the minion, kept from one job to the next.
import { join } from "node:path";
import type { Context } from "../../declare/context.ts";
import { defineFunction } from "../../declare/function.ts";
import type { Module } from "../../declare/module.ts";
import { withFolderLocked } from "../../host/lock.ts";
import { ensurePrivateFolder } from "../../host/private-files.ts";
import { readValues, writeValues } from "../../host/stored-values.ts";
import { arg } from "../../value/arg.ts";
import { type Dict, equals, itemsOf, keyIn, type Value } from "../../value/value.ts";

const folderOf = ({ config }: Context): string => join(config.cachedir, "data");
const fileOf = (context: Context): string => join(folderOf(context), "values");

const stored = (context: Context): Dict => readValues(fileOf(context));

/** The file is replaced at each change, so the lock is on its folder. */
function locked<T>(context: Context, action: () => T): T {
  ensurePrivateFolder(folderOf(context));
  return withFolderLocked(folderOf(context), fileOf(context), action);
}

function save(context: Context, values: Dict): true {
  writeValues(fileOf(context), values);
  return true;
}

const find = (values: Dict, key: Value): Value | undefined => values.get(keyIn(values, key));

const key = arg.value("The key.");
const value = arg.value("The value to store.");
const fallback = arg.value("What to return when there is no such key.").default(null);

const reader = (doc: string, read: (values: Dict) => Value) =>
  defineFunction({ doc, args: {}, run: (_, context) => read(stored(context)) });

const items = reader("Return all that is stored.", (values) => values);

const functions = {
  items,
  load: items,
  keys: reader("Return the stored keys.", (values) => [...values.keys()]),
  values: reader("Return the stored values.", (values) => [...values.values()]),
  has_key: defineFunction({
    doc: "Whether a key is stored.",
    example: "release",
    args: { key },
    run: (args, context) => find(stored(context), args.key) !== undefined,
  }),
  get: defineFunction({
    doc: "Return the value of a key, or the values of a list of keys.",
    example: "release",
    args: { key, default: fallback },
    run(args, context) {
      const values = stored(context);
      const valueAt = (one: Value) => values.getOrInsert(keyIn(values, one), args.default);
      const wanted = itemsOf(args.key)?.filter((one) => args.default !== null || find(values, one) !== undefined);
      return wanted ? wanted.map(valueAt) : valueAt(args.key);
    },
  }),
  update: defineFunction({
    doc: "Store a value under a key.",
    example: "release 42",
    args: { key, value },
    run: (args, context) =>
      locked(context, () => {
        const values = stored(context);
        return save(context, values.set(keyIn(values, args.key), args.value));
      }),
  }),
  cas: defineFunction({
    doc: "Store a value only if the key holds the expected one, and return whether it did.",
    example: "release 43 42",
    args: { key, value, old_value: arg.value("The value expected.") },
    run: (args, context) =>
      locked(context, () => {
        const values = stored(context);
        const found = find(values, args.key);
        if (found === undefined || !equals(found, args.old_value)) return false;
        return save(context, values.set(keyIn(values, args.key), args.value));
      }),
  }),
  pop: defineFunction({
    doc: "Remove a key, and return its value.",
    example: "release",
    args: { key, default: fallback },
    run: (args, context) =>
      locked(context, () => {
        const values = stored(context);
        const found = find(values, args.key);
        if (found === undefined) return args.default;
        values.delete(keyIn(values, args.key));
        save(context, values);
        return found;
      }),
  }),
  dump: defineFunction({
    doc: "Replace all that is stored.",
    example: "'{release: 42}'",
    args: { new_data: arg.dict("The new keys and values.") },
    run: ({ new_data }, context) => locked(context, () => save(context, new_data)),
  }),
  clear: defineFunction({
    doc: "Remove all that is stored.",
    args: {},
    run: (_, context) => locked(context, () => save(context, new Map())),
  }),
};

export default { functions } satisfies Module;
