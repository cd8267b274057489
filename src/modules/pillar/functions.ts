// Functions that read this minion's pillar.
import type { Context } from "../../declare/context.ts";
import { callFunction, defineFunction } from "../../declare/function.ts";
import { type ArgValues, arg } from "../../value/arg.ts";
import { Failure } from "../../value/failure.ts";
import { updateDeep } from "../../value/merge.ts";
import { lookupPath } from "../../value/path.ts";
import { str } from "../../value/repr.ts";
import {
  type Dict,
  deepCopy,
  equals,
  isDict,
  isTruthy,
  itemsOf,
  keyIn,
  Tuple,
  typeName,
  type Value,
} from "../../value/value.ts";

const key = arg.value("The path to a value, such as `nginx:port`.");
const delimiter = arg.string("What separates the keys of a path.").default(":");
const environmentArgs = {
  pillarenv: arg.string("Compile this pillar environment afresh, and read that.").optional(),
  saltenv: arg.string("The same, where `pillarenv_from_saltenv` is set.").optional(),
};
const itemsArgs = {
  keys: arg.rest("Paths to return; by default, everything."),
  pillar: arg.dict("Data to merge over the pillar, for this call only.").optional(),
  pillar_enc: arg.unsupported("Keep encrypted data in a pillar file with a `#!yaml|gpg` line.", null),
  ...environmentArgs,
};

/** The job's own pillar, unless the call names another environment or adds data. */
function pillarFor(
  args: ArgValues<typeof environmentArgs> & { readonly pillar?: Dict | undefined },
  context: Context,
): Dict {
  const { pillarenv, saltenv, pillar: override } = args;
  const isOwn = pillarenv === undefined && saltenv === undefined && override === undefined;
  return isOwn ? context.pillar() : context.site.compilePillar(context, { pillarenv, saltenv, override });
}

const valueAt = (pillar: Dict, path: Value, separator: string): Value | undefined =>
  lookupPath(pillar, typeof path === "string" ? path : (itemsOf(path) ?? [path]), separator);

const pick = (pillar: Dict, paths: readonly Value[], fallback: Value, separator: string): Dict =>
  new Map(
    paths.map((path) => {
      const found = valueAt(pillar, path, separator);
      return [path, found === undefined ? fallback : found];
    }),
  );

/** Undefined unless both are mappings or both are lists. */
function mergeOverDefault(fallback: Value | undefined, found: Value, mergeLists: boolean): Value | undefined {
  if (isDict(fallback) && isDict(found)) return updateDeep(deepCopy(fallback), deepCopy(found), { mergeLists });
  if (!Array.isArray(fallback) || !Array.isArray(found)) return undefined;
  return deepCopy([...fallback, ...found.filter((item) => !fallback.some((other) => equals(item, other)))]);
}

const missing = (path: Value) => new Failure(`Pillar key not found: ${str(path)}`);

export const get = defineFunction({
  doc: "Return one pillar value, or a default if it is missing.",
  example: "nginx:port 80",
  args: {
    key,
    default: arg.value("What to return for a missing key; by default, empty text.").optional(),
    merge: arg
      .custom("Merge the value over the default, if both are mappings or both lists.", "any value", isTruthy)
      .default(false),
    merge_nested_lists: arg.boolean("Join lists in that merge; by default, as `pillar_merge_lists` says.").optional(),
    delimiter,
    ...environmentArgs,
  },
  run(args, context) {
    const { config, log } = context;
    const found = valueAt(pillarFor(args, context), args.key, args.delimiter);
    if (found === undefined) {
      if (args.default !== undefined) return args.merge ? deepCopy(args.default) : args.default;
      if (config.pillar_raise_on_missing) throw missing(args.key);
      return "";
    }
    if (!args.merge) return found;
    const merged = mergeOverDefault(args.default, found, args.merge_nested_lists ?? config.pillar_merge_lists);
    if (merged === undefined)
      log.warning(`pillar.get: '${str(args.key)}' is a ${typeName(found)}, so it replaces its default.`);
    return merged ?? found;
  },
});

export const fetch = get;

export const item = defineFunction({
  doc: "Return the named pillar values, each under its path.",
  example: "nginx:port users",
  args: {
    keys: arg.rest("The paths."),
    default: arg.value("The value for a missing key.").default(""),
    delimiter,
    ...environmentArgs,
  },
  run: (args, context) => pick(pillarFor(args, context), args.keys, args.default, args.delimiter),
});

/** An operator gets a fresh pillar, which all later jobs see too. A state run keeps the one that it began with. */
function itemsFor(args: ArgValues<typeof itemsArgs>, context: Context): Dict {
  if (args.keys.length > 0) return pick(pillarFor(args, context), args.keys, "", ":");
  if (context.caller !== "command") return deepCopy(pillarFor(args, context));
  return context.site.compilePillar(context, {
    pillarenv: args.pillarenv,
    saltenv: args.saltenv,
    override: args.pillar,
  });
}

export const items = defineFunction({
  doc: "Compile the pillar afresh and return all of it.",
  args: itemsArgs,
  run: itemsFor,
});

export const data = items;

export const ls = defineFunction({
  doc: "List the pillar's top-level keys.",
  args: itemsArgs,
  run: (args, context) => [...itemsFor(args, context).keys()],
});

function typesOf(value: Value): Value {
  if (isDict(value)) return new Map(Array.from(value, ([name, inner]) => [name, typesOf(inner)]));
  if (value instanceof Tuple) return new Tuple(value.items.map(typesOf));
  return Array.isArray(value) ? value.map(typesOf) : `<${typeName(value)}>`;
}

export const obfuscate = defineFunction({
  doc: "Return the pillar with the name of its type in place of each value.",
  args: itemsArgs,
  run: (args, context) => typesOf(itemsFor(args, context)),
});

export const raw = defineFunction({
  doc: "Return the pillar as it was last compiled, or one top-level value of it.",
  args: { key: arg.value("A top-level key.").default(null) },
  run(args, context) {
    const pillar = context.pillar();
    if (!isTruthy(args.key)) return new Map(pillar);
    const found = pillar.get(keyIn(pillar, args.key));
    return found === undefined ? new Map() : found;
  },
});

export const keys = defineFunction({
  doc: "List the keys of a mapping in the pillar.",
  example: "users",
  args: { key, delimiter },
  run(args, context) {
    const found = valueAt(context.pillar(), args.key, args.delimiter);
    if (found === undefined) throw missing(args.key);
    if (!isDict(found)) throw new Failure(`The pillar value '${str(args.key)}' is a ${typeName(found)}, not a dict.`);
    return [...found.keys()];
  },
});

export const filter_by = defineFunction({
  doc: "Pick an entry of a lookup table by a pillar value.",
  example: `"{'web*': 80, default: 8080}" role`,
  args: {
    lookup_dict: arg.dict("The entries, by glob."),
    pillar: arg.string("The path to the value. If that is a list, its items are tried in turn."),
    merge: arg.value("A mapping to merge over the entry.").default(null),
    default: arg.value("The key of the entry to use when none fits.").default("default"),
    base: arg.value("The key of an entry that the chosen one is merged over.").default(null),
  },
  // The same choice as by grain, with the pillar in the grains' place.
  run: ({ lookup_dict, pillar, merge, default: fallback, base }, context) =>
    callFunction({ ...context, grains: context.pillar() }, "grains.filter_by", [
      lookup_dict,
      pillar,
      merge,
      fallback,
      base,
    ]),
});
