// Settings, wherever they are kept: the configuration, grains, pillar, or the master's options in pillar.
import type { Context } from "../../declare/context.ts";
import { callFunction, defineFunction } from "../../declare/function.ts";
import type { Module } from "../../declare/module.ts";
import { compileFnmatch } from "../../formats/fnmatch.ts";
import { arg } from "../../value/arg.ts";
import { mergeValues, updateShallow } from "../../value/merge.ts";
import { lookupPath } from "../../value/path.ts";
import { type Dict, deepCopy, dict, isDict, itemsOf, type Value } from "../../value/value.ts";
import { modeText, octal } from "../file/arguments.ts";

type Layer = "opts" | "grains" | "pillar" | "master";
type Omissions = Partial<Record<`omit_${Layer}`, boolean>>;

const LAYERS: Readonly<Record<Layer, (context: Context) => Dict>> = {
  opts: (context) => context.config.options,
  grains: (context) => context.grains,
  pillar: (context) => context.pillar(),
  master(context) {
    const options = context.pillar().get("master");
    return isDict(options) ? options : new Map();
  },
};

/** Lazily, and the strongest first, so that a key in the configuration costs no pillar compile. */
function* layers(
  context: Context,
  omitted: Omissions,
  order: readonly Layer[] = ["opts", "grains", "pillar", "master"],
) {
  for (const layer of order) if (!omitted[`omit_${layer}`]) yield LAYERS[layer](context);
  yield dict({ "hosts.file": "/etc/hosts", "aliases.file": "/etc/aliases", hash_type: "sha256" });
}

function firstFound(sources: Iterable<Dict>, find: (source: Dict) => Value | undefined): Value | undefined {
  for (const source of sources) {
    const found = find(source);
    if (found !== undefined) return found;
  }
  return undefined;
}

const omit = (what: string) => arg.boolean(`Leave out ${what}.`).default(false);
const omit_opts = omit("the configuration");
const omit_grains = omit("grains");
const omit_pillar = omit("pillar");
const omit_master = omit("the pillar key `master`");
const fallback = arg.value("What to return when there is no such key.");

/** Each source cut down to one top-level key, so that merging them copies little. */
function mergedLookup(sources: Iterable<Dict>, path: readonly Value[], options: Parameters<typeof mergeValues>[2]) {
  const parts = Array.from(sources, (source) => deepCopy(dict({ key: lookupPath(source, path.slice(0, 1)) })));
  const merged = parts.reduceRight((weaker, stronger) => mergeValues(weaker, stronger, options));
  return lookupPath(merged, ["key", ...path.slice(1)]);
}

const get = defineFunction({
  doc: "Look up a path in the configuration, then grains, then pillar. An sdb:// address that is found is followed.",
  example: "nginx:port 80",
  args: {
    key: arg.value("The path to the value."),
    default: fallback.default(""),
    delimiter: arg.string("What separates the steps of the path.").default(":"),
    merge: arg.value("`recurse` or `overwrite`: merge all the sources, instead of taking the first.").default(null),
    omit_opts,
    omit_pillar,
    omit_master,
    omit_grains,
  },
  run(args, context) {
    const path = typeof args.key === "string" ? args.key.split(args.delimiter) : (itemsOf(args.key) ?? [args.key]);
    const sources = layers(context, args);
    const found =
      args.merge === null
        ? firstFound(sources, (source) => lookupPath(source, path))
        : mergedLookup(sources, path, {
            strategy: args.merge === "overwrite" ? "overwrite" : "recurse",
            mergeLists: context.config.pillar_merge_lists,
          });
    if (found === undefined) return args.default;
    return typeof found === "string" && found.startsWith("sdb://") ? callFunction(context, "sdb.get", [found]) : found;
  },
});

const option = defineFunction({
  doc: "Look up a top-level key in the configuration, then grains, then pillar.",
  example: "redis.host",
  args: {
    value: arg.string("The key."),
    default: fallback.default(null),
    omit_opts,
    omit_grains,
    omit_pillar,
    omit_master,
    omit_all: omit("all but the built-in defaults"),
    wildcard: arg.boolean("Take the key as a glob, and return a mapping of all that fit.").default(false),
  },
  run(args, context) {
    const sources = layers(context, args, args.omit_all ? [] : undefined);
    if (!args.wildcard) {
      const found = firstFound(sources, (source) => source.get(args.value));
      return found === undefined ? (args.default ?? "") : found;
    }
    const fits = compileFnmatch(args.value);
    const all = [...sources].reduceRight((weaker, stronger) => updateShallow(weaker, stronger), new Map());
    const found = new Map([...all].filter(([key]) => typeof key === "string" && fits(key)));
    return found.size > 0 ? found : (args.default ?? found);
  },
});

function combine(stronger: Value, weaker: Value): Value {
  if (isDict(stronger) && isDict(weaker)) return updateShallow(new Map(weaker), stronger);
  return Array.isArray(stronger) && Array.isArray(weaker) ? [...stronger, ...weaker] : (stronger ?? weaker);
}

const merge = defineFunction({
  doc: "Look up a top-level key in the configuration and pillar, joining the lists or mappings found.",
  example: "schedule",
  args: { value: arg.string("The key."), default: fallback.default(""), omit_opts, omit_master, omit_pillar },
  run: (args, context) =>
    Array.from(layers(context, args, ["opts", "master", "pillar"]), (source) => source.get(args.value) ?? null).reduce(
      combine,
    ) ?? args.default,
});

const dot_vals = defineFunction({
  doc: "The settings whose keys start with a name and a dot.",
  example: "mysql",
  args: { value: arg.string("The name.") },
  run: ({ value }, context) =>
    new Map(
      [...LAYERS.master(context), ...context.config.options].filter(
        ([key]) => typeof key === "string" && key.startsWith(`${value}.`),
      ),
    ),
});

const items = defineFunction({
  doc: "The whole configuration of this minion.",
  args: {},
  run: (_, { config, grains }) => deepCopy(config.options).set("grains", grains),
});

const backup_mode = defineFunction({
  doc: "Where replaced files are backed up: the given place, or else the configured one.",
  args: { backup: arg.string("The place that a state asks for.").default("") },
  run: ({ backup }, { config }) => backup || config.backup_mode,
});

const manage_mode = defineFunction({
  doc: "Write a file mode as four octal digits.",
  example: "644",
  args: { mode: octal("The mode.").optional() },
  run: ({ mode }) => (mode === undefined ? null : modeText(mode)),
});

const valid_fileproto = defineFunction({
  doc: "Whether an address has a scheme from which files can be fetched.",
  example: "salt://motd",
  args: { uri: arg.string("The address.") },
  run: ({ uri }) => /^(salt|file|https?):/i.test(uri),
});

const functions = { backup_mode, dot_vals, get, items, manage_mode, merge, option, valid_fileproto };

export default { functions } satisfies Module;
