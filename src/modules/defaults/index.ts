// A formula's default settings, and merges with them.
import type { Context } from "../../declare/context.ts";
import { defineFunction } from "../../declare/function.ts";
import type { Module } from "../../declare/module.ts";
import { readSource } from "../../files/read.ts";
import { parseJson } from "../../formats/json.ts";
import { loadYaml } from "../../formats/yaml/load.ts";
import { arg } from "../../value/arg.ts";
import { ArgumentFailure } from "../../value/failure.ts";
import { updateDeep } from "../../value/merge.ts";
import { lookupPath } from "../../value/path.ts";
import { str } from "../../value/repr.ts";
import { type Dict, deepCopy, isDict, typeName, type Value } from "../../value/value.ts";

function readDefaults(formula: string, { files, config }: Context): Value {
  for (const [extension, parse] of [
    ["yaml", loadYaml],
    ["json", parseJson],
  ] as const) {
    const source = readSource(files, config.saltenv ?? "base", `${formula}/defaults.${extension}`);
    if (source) return parse(source.text, source.path) ?? new Map();
  }
  return null;
}

const get = defineFunction({
  doc: "Read a value from a formula's defaults.yaml or defaults.json, which is not rendered.",
  example: "nginx:server:port",
  args: {
    key: arg.string("The formula's folder, then the path to the value, with colons between."),
    default: arg.value("What to return when there is no such value.").default(""),
  },
  run(args, context) {
    const [formula = "", ...path] = args.key.split(":");
    const found = lookupPath(readDefaults(formula, context), path);
    return found === undefined ? args.default : found;
  },
});

const dest = arg.value("The mapping to change.");
const in_place = arg.boolean("Change `dest` itself, not a copy.").default(true);
const convert_none = arg.boolean("Take None for an empty mapping.").default(true);
const merge_lists = arg.boolean("Join lists, instead of replacing them.");

function mapping(name: string, value: Value, allowsNone: boolean): Dict {
  if (isDict(value)) return value;
  if (value === null && allowsNone) return new Map();
  throw new ArgumentFailure(`'${name}' must be a mapping, not of type ${typeName(value)}.`);
}

const target = (args: { dest: Value; in_place: boolean; convert_none: boolean }): Dict =>
  args.in_place ? mapping("dest", args.dest, false) : deepCopy(mapping("dest", args.dest, args.convert_none));

const merge = defineFunction({
  doc: "Merge one mapping into another at every depth, and return the result.",
  example: "'{a: {b: 1}}' '{a: {c: 2}}'",
  args: {
    dest,
    src: arg.value("The mapping that wins."),
    merge_lists: merge_lists.default(false),
    in_place,
    convert_none,
  },
  run: (args) =>
    updateDeep(target(args), mapping("src", args.src, args.convert_none), { mergeLists: args.merge_lists }),
});

const update = defineFunction({
  doc: "Fill each entry of a mapping from the same defaults, and return the result.",
  example: "'{web: {port: 81}, db: {}}' '{port: 80}'",
  args: {
    dest,
    defaults: arg.value("What each entry starts from."),
    merge_lists: merge_lists.default(true),
    in_place,
    convert_none,
  },
  run(args) {
    const entries = target(args);
    const defaults = mapping("defaults", args.defaults, args.convert_none);
    for (const [name, own] of entries) {
      const overrides = mapping(`dest:${str(name)}`, own, args.convert_none);
      entries.set(name, updateDeep(deepCopy(defaults), overrides, { mergeLists: args.merge_lists }));
    }
    return entries;
  },
});

const deepcopy = defineFunction({
  doc: "Copy a value at every depth.",
  args: { source: arg.value("The value.") },
  run: ({ source }) => deepCopy(source),
});

export default { functions: { deepcopy, get, merge, update } } satisfies Module;
