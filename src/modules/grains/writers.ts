// The grains functions that write.
import type { Context } from "../../declare/context.ts";
import { defineFunction } from "../../declare/function.ts";
import { arg } from "../../value/arg.ts";
import { lookupPath } from "../../value/path.ts";
import { str } from "../../value/repr.ts";
import { type Dict, dict, equals, isDict, itemsOf, type Value } from "../../value/value.ts";
import type { Edit } from "./store.ts";

const key = arg.string("The grain.");
const delimiter = arg.string("What separates the parts of a path such as `site:rack`.").default(":");
const destructive = arg.boolean("Remove a grain that is set to None, instead of keeping its name.").default(false);
const force = arg
  .boolean("Go ahead even where a list or a mapping is lost, or takes a plain value's place.")
  .default(false);
const refresh_pillar = arg.boolean("Compile the pillar again, since it may depend on grains.").default(true);

function edit(context: Context, refreshesPillar: boolean, decide: (grains: Dict) => Edit): Value {
  const { editGrains }: typeof import("./store.ts") = require("./store.ts");
  return editGrains(context, refreshesPillar, decide);
}

const setting = (values: Dict, removesNone = false): Edit => ({
  answer: values,
  changes: new Map(Array.from(values, ([name, value]) => [name, value === null && removesNone ? undefined : value])),
});

export const setvals = defineFunction({
  doc: "Set several top-level grains, and return them.",
  example: "'{tier: prod, rack: 12}'",
  args: { grains: arg.dict("The new values."), destructive, refresh_pillar },
  run: (args, context) => edit(context, args.refresh_pillar, () => setting(args.grains, args.destructive)),
});

export const setval = defineFunction({
  doc: "Set one top-level grain, and return it.",
  example: "tier prod",
  args: { key, val: arg.value("The new value."), destructive, refresh_pillar },
  run: (args, context) =>
    edit(context, args.refresh_pillar, () => setting(new Map([[args.key, args.val]]), args.destructive)),
});

/**
 * `holder` with `value` at `path` below it, or with that key removed if `value` is undefined.
 * Undefined if a plain value is in the way and may not be replaced.
 */
function placed(
  holder: Value | undefined,
  path: readonly string[],
  value: Value | undefined,
  isForced: boolean,
): Value | undefined {
  const [step, ...further] = path;
  if (step === undefined) return value ?? null;
  const inner = placed(holder === undefined ? undefined : lookupPath(holder, [step]), further, value, isForced);
  if (inner === undefined) return undefined;
  const put = (mapping: Dict) => {
    const present = mapping.keys().find((name) => str(name) === step) ?? step;
    if (further.length === 0 && value === undefined) mapping.delete(present);
    else mapping.set(present, inner);
    return mapping;
  };
  if (isDict(holder)) return put(holder);
  // A plain value that is the next key's name becomes that key.
  if (!Array.isArray(holder)) return holder === undefined || holder === step || isForced ? put(new Map()) : undefined;
  const index = holder.findIndex((item) => item === step || (isDict(item) && item.has(step)));
  const item = holder[index];
  return index < 0 ? [...holder, put(new Map())] : holder.with(index, put(isDict(item) ? item : new Map()));
}

/** The new value of the top-level grain that `path` starts with, as a mapping of one. */
function topLevelWith(grains: Dict, path: string, separator: string, value: Value | undefined, isForced: boolean) {
  const [name = "", ...below] = path.split(separator);
  const updated = placed(grains.get(name), below, value, isForced);
  return updated === undefined ? undefined : new Map<Value, Value>([[name, updated]]);
}

function editList(
  context: Context,
  args: { key: string; delimiter: string; convert?: boolean },
  change: (list: Value[]) => Value[] | string,
): Value {
  return edit(context, true, (grains) => {
    const found = lookupPath(grains, args.key, args.delimiter);
    const list =
      found === undefined ? [] : args.convert && !Array.isArray(found) ? (found === null ? [] : [found]) : found;
    const changed = Array.isArray(list) ? change(list) : `The grain ${args.key} is not a list`;
    if (typeof changed === "string") return { answer: changed };
    const values = topLevelWith(grains, args.key, args.delimiter, changed, false);
    return values ? setting(values) : { answer: `The path ${args.key} leads through a grain that is not a mapping` };
  });
}

export const append = defineFunction({
  doc: "Add to a grain that is a list, creating it if need be. Return the grain, or why nothing changed.",
  example: "roles web",
  args: {
    key,
    val: arg.value("An item, or a list of items."),
    convert: arg.boolean("Make a list of a grain that is not one.").default(false),
    delimiter,
  },
  run: (args, context) =>
    editList(context, args, (list) =>
      list.some((item) => equals(item, args.val))
        ? `${str(args.val)} is already in the list ${args.key}`
        : [...list, ...(itemsOf(args.val) ?? [args.val])],
    ),
});

export const remove = defineFunction({
  doc: "Take an item out of a grain that is a list. Return the grain, or why nothing changed.",
  example: "roles web",
  args: { key, val: arg.value("The item."), delimiter },
  run: (args, context) =>
    editList(context, args, (list) => {
      const index = list.findIndex((item) => equals(item, args.val));
      return index < 0 ? `${str(args.val)} is not in the list ${args.key}` : list.toSpliced(index, 1);
    }),
});

interface Assignment {
  readonly key: string;
  readonly val: Value;
  readonly force: boolean;
  readonly destructive: boolean;
  readonly delimiter: string;
}

const isContainer = (value: Value | undefined): boolean => isDict(value) || Array.isArray(value);

function assign(args: Assignment, context: Context): Value {
  const report = (result: boolean, comment: string, changes: Value = new Map()) => dict({ comment, changes, result });
  const refusal = (why: string) => ({ answer: report(false, `${why} Pass force=True to replace it.`) });
  const removes = args.val === null && args.destructive;
  return edit(context, true, (grains) => {
    const present = lookupPath(grains, args.key, args.delimiter);
    if (present !== undefined && !removes && equals(present, args.val))
      return { answer: report(true, "Grain is already set") };
    if (!args.force && isContainer(present)) return refusal(`The grain '${args.key}' is a list or a mapping.`);
    if (!args.force && isContainer(args.val) && (present ?? null) !== null)
      return refusal(`The grain '${args.key}' is a plain value.`);
    const values = topLevelWith(grains, args.key, args.delimiter, removes ? undefined : args.val, args.force);
    if (!values) return refusal(`The path '${args.key}' leads through a plain value.`);
    return { ...setting(values, removes), answer: report(true, "", values) };
  });
}

export const set = defineFunction({
  doc: "Set a grain, or a key within one. Return `result`, `comment` and `changes`.",
  example: "site:rack 12",
  args: { key, val: arg.value("The new value.").default(""), force, destructive, delimiter },
  run: assign,
});

export const delval = defineFunction({
  doc: "Set a grain to None. Return `result`, `comment` and `changes`.",
  example: "tier",
  args: { key, destructive, force },
  run: (args, context) => assign({ ...args, val: null, delimiter: ":" }, context),
});

export const delkey = defineFunction({
  doc: "Remove a grain. Return `result`, `comment` and `changes`.",
  example: "tier",
  args: { key, force },
  run: (args, context) => assign({ ...args, val: null, destructive: true, delimiter: ":" }, context),
});
