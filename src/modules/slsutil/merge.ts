// Merges of mappings, for map files.
import type { Context } from "../../declare/context.ts";
import { defineFunction } from "../../declare/function.ts";
import { arg } from "../../value/arg.ts";
import { ArgumentFailure } from "../../value/failure.ts";
import { MERGE_STRATEGIES, mergeValues, updateDeep, updateShallow } from "../../value/merge.ts";
import { type Dict, isDict } from "../../value/value.ts";

const merge_lists = arg.boolean("Join lists, instead of replacing them.").default(false);

const mergeArgs = {
  strategy: arg.string(`One of ${MERGE_STRATEGIES.join(", ")}.`).default("smart"),
  renderer: arg.string("With `yamlex` last in it, `smart` means `aggregate`.").default("yaml"),
  merge_lists,
};

function merger(args: { strategy: string; renderer: string; merge_lists: boolean }, { log }: Context) {
  const name = args.strategy === "smart" && /yamlex$|^yamlex_/.test(args.renderer) ? "aggregate" : args.strategy;
  const strategy = MERGE_STRATEGIES.find((known) => known === name);
  if (!strategy) log.warning(`There is no merge strategy '${name}', so 'recurse' is used.`);
  return (a: Dict, b: Dict) => mergeValues(a, b, { strategy, mergeLists: strategy && args.merge_lists });
}

export const merge = defineFunction({
  doc: "Merge two mappings into a new one.",
  example: "'{a: {b: 1}}' '{a: {c: 2}}'",
  args: { obj_a: arg.dict("The base."), obj_b: arg.dict("The mapping that wins."), ...mergeArgs },
  run: (args, context) => merger(args, context)(args.obj_a, args.obj_b),
});

export const merge_all = defineFunction({
  doc: "Merge a list of mappings into a new one. Later ones win.",
  example: "'[{a: 1}, {b: 2}]'",
  args: { lst: arg.list("The mappings."), ...mergeArgs },
  run(args, context) {
    if (!args.lst.every(isDict)) throw new ArgumentFailure("Each item of 'lst' must be a mapping.");
    return args.lst.reduce(merger(args, context), new Map());
  },
});

export const update = defineFunction({
  doc: "Merge one mapping into another, which is changed and returned.",
  example: "'{a: {b: 1}}' '{a: {c: 2}}'",
  args: {
    dest: arg.dict("The mapping to change."),
    upd: arg.dict("The mapping that wins."),
    recursive_update: arg.boolean("Merge at every depth, not only the top.").default(true),
    merge_lists,
  },
  run: (args) =>
    args.recursive_update
      ? updateDeep(args.dest, args.upd, { mergeLists: args.merge_lists })
      : updateShallow(args.dest, args.upd),
});
