// Functions that read this host's grains, and that set them in the `grains` file.
import { defineFunction } from "../../declare/function.ts";
import { fnmatch } from "../../formats/fnmatch.ts";
import { arg } from "../../value/arg.ts";
import { ArgumentFailure } from "../../value/failure.ts";
import { updateDeep } from "../../value/merge.ts";
import { lookupPath } from "../../value/path.ts";
import { str } from "../../value/repr.ts";
import { type Dict, deepCopy, isDict, isTruthy, itemsOf, keyIn, type Value } from "../../value/value.ts";

export * from "./writers.ts";

const key = arg.string("The grain. A path such as `site:rack` reaches into it.");
const delimiter = arg.string("What separates the parts of a path.").default(":");
const fallback = arg.value("What to return for a grain that is not set.").default("");
const sanitize = arg.boolean("Mask the host's names and serial number, for a bug report.").default(false);

/** Unlike `??`, this keeps a grain that is set to None. */
const orElse = (found: Value | undefined, otherwise: Value): Value => (found === undefined ? otherwise : found);

export const get = defineFunction({
  doc: "Return one grain.",
  example: "ip4_interfaces:eth0",
  args: { key, default: fallback, delimiter, ordered: arg.unsupported("Mappings always keep their order.", true) },
  run: (args, { grains }) => orElse(lookupPath(grains, args.key, args.delimiter), args.default),
});

export const fetch = get;

const MASKS = new Map<Value, string>([
  ["domain", "DOMAINNAME"],
  ["fqdn", "MINION.DOMAINNAME"],
  ["host", "MINION"],
  ["id", "MINION.DOMAINNAME"],
  ["localhost", "MINION"],
  ["nodename", "MINION"],
]);

function masked(name: Value, value: Value): Value {
  if (name !== "serialnumber") return MASKS.get(name) ?? value;
  const serial = str(value);
  return serial.slice(0, Math.floor(serial.length * 0.75)).padEnd(serial.length, "X");
}

const shown = (entries: Iterable<[Value, Value]>, isSanitized: boolean): Dict =>
  new Map(Array.from(entries, ([name, value]) => [name, isSanitized ? masked(name, value) : value]));

export const items = defineFunction({
  doc: "Return all grains.",
  args: { sanitize },
  run: (args, { grains }) => shown(grains, args.sanitize),
});

export const item = defineFunction({
  doc: "Return some grains, by name.",
  example: "os osrelease",
  args: { keys: arg.rest("The grains."), default: fallback, delimiter, sanitize },
  run: (args, { grains }) =>
    shown(
      args.keys.map((name) => [name, orElse(lookupPath(grains, str(name), args.delimiter), args.default)]),
      args.sanitize,
    ),
});

export const ls = defineFunction({
  doc: "Return the names of all grains.",
  args: {},
  run: (_, { grains }) => Array.from(grains.keys(), str).sort(),
});

export const has_value = defineFunction({
  doc: "Return whether a grain is set.",
  example: "roles",
  args: { key },
  run: (args, { grains }) => lookupPath(grains, args.key) !== undefined,
});

export const equals = defineFunction({
  doc: "Return whether a grain prints the same as a value.",
  example: "osmajorrelease 12",
  args: { key, value: arg.value("The value.") },
  run: (args, { grains }) => str(args.value) === str(orElse(lookupPath(grains, args.key), "")),
});

export const filter_by = defineFunction({
  doc: "Return the entry of a mapping whose key, as a glob, fits a grain.",
  example: "'{Debian: apache2, RedHat: httpd}'",
  args: {
    lookup_dict: arg.dict("The entries."),
    grain: arg.string("The grain. If it is a list, its items are tried in turn.").default("os_family"),
    merge: arg.value("A mapping to merge over the entry.").default(null),
    default: arg.value("The key of the entry to use when none fits.").default("default"),
    base: arg.value("The key of an entry that the chosen one is merged over.").default(null),
  },
  run({ lookup_dict: table, grain, merge, base, default: defaultKey }, { grains }) {
    const found = orElse(lookupPath(grains, grain), []);
    const entryFor = (value: Value) => table.entries().find(([glob]) => fnmatch(str(value), str(glob)))?.[1] ?? null;
    const chosen =
      (itemsOf(found) ?? [found]).map(entryFor).find((entry) => entry !== null) ??
      table.get(keyIn(table, defaultKey)) ??
      null;
    const based = overBase(chosen, isTruthy(base) ? table.get(keyIn(table, base)) : undefined);
    if (!isTruthy(merge)) return based;
    if (!isDict(merge)) throw new ArgumentFailure("'merge' must be a mapping.");
    if (based === null) return merge;
    if (!isDict(based)) throw new ArgumentFailure("With 'merge', the entry that fits must be a mapping.");
    // Salt changes the entry in place, and formulas see that.
    return updateDeep(based, deepCopy(merge));
  },
});

function overBase(entry: Value, base: Value | undefined): Value {
  if (entry === null) return base ?? null;
  if (!isDict(base)) return entry;
  if (!isDict(entry))
    throw new ArgumentFailure("The 'base' entry is a mapping, so the entry that fits must be one too.");
  return updateDeep(deepCopy(base), entry);
}
