// Functions that test a target against this minion.
import type { Context } from "../../declare/context.ts";
import { defineFunction } from "../../declare/function.ts";
import type { Module } from "../../declare/module.ts";
import { compileTarget, type Matcher, subjectOf, TARGET_TYPES, type TargetType } from "../../target/index.ts";
import { arg } from "../../value/arg.ts";
import { ArgumentFailure, Failure } from "../../value/failure.ts";
import { updateDeep } from "../../value/merge.ts";
import { str } from "../../value/repr.ts";
import { type Dict, deepCopy, isDict, itemsOf, keyIn, type Value } from "../../value/value.ts";

interface Options {
  readonly minion_id?: string | undefined;
  readonly delimiter?: string;
}

/** As in Salt, a malformed target is logged and matches nothing. */
function matches(target: Value, type: TargetType, { minion_id, delimiter }: Options, context: Context): boolean {
  const { config, site } = context;
  const expression = itemsOf(target)?.map(str) ?? str(target);
  // Nodegroups are the master's, so it is asked only when one is named.
  const { nodegroups } = type === "nodegroup" || str(target).includes("N@") ? site.stateConfig(config) : config;
  let test: Matcher;
  try {
    test = compileTarget(expression, type, { nodegroups, delimiter });
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    context.log.error(error.message);
    return false;
  }
  return test(subjectOf(minion_id || config.id, context.grains, context.pillar, () => site.labels()));
}

const tgt = arg.value("The target.");
const minion_id = arg.string("An id to test in place of this minion's.").optional();
const tgt_type = arg.oneOf("How to read the targets.", TARGET_TYPES).default("compound");
const mergeArgs = {
  merge: arg.dict("A mapping to merge over the value that matched.").optional(),
  merge_lists: arg.boolean("Join lists in that merge, instead of replacing them.").default(false),
};

const byId = (type: TargetType, what: string, example: string) =>
  defineFunction({
    doc: `Whether this minion matches ${what}.`,
    example,
    args: { tgt, minion_id },
    run: (args, context) => matches(args.tgt, type, args, context),
  });

const byData = (type: TargetType, what: string, example: string) =>
  defineFunction({
    doc: `Whether this minion has ${what}.`,
    example,
    args: { tgt, delimiter: arg.string("What separates the keys and the pattern.").default(":") },
    run: (args, context) => matches(args.tgt, type, args, context),
  });

function mergeOver(value: Value, merge: Dict | undefined, mergeLists: boolean): Value {
  if (!merge?.size) return value;
  if (value === null) return merge;
  if (!isDict(value)) throw new ArgumentFailure("'merge' needs the value that matched to be a mapping.");
  return updateDeep(deepCopy(value), deepCopy(merge), { mergeLists });
}

const functions = {
  glob: byId("glob", "a glob on its id", "'web*'"),
  pcre: byId("pcre", "a regular expression at the start of its id", "'web[0-9]+'"),
  list: byId("list", "a list of ids", "web1,web2"),
  compound: byId("compound", "a compound target", "'web* and G@os:Debian'"),
  grain: byData("grain", "a grain that fits a glob", "'os:Deb*'"),
  grain_pcre: byData("grain_pcre", "a grain that fits a regular expression", "'os:(Debian|Ubuntu)'"),
  pillar: byData("pillar", "a pillar value that fits a glob", "'role:web*'"),
  pillar_pcre: byData("pillar_pcre", "a pillar value that fits a regular expression", "'role:(web|db)'"),
  label: byData("label", "a label that fits a glob", "role:db"),
  ipcidr: defineFunction({
    doc: "Whether this minion has an address, or one within a subnet.",
    example: "10.0.0.0/24",
    args: { tgt },
    run: (args, context) => matches(args.tgt, "ipcidr", {}, context),
  }),
  filter_by: defineFunction({
    doc: "Return the value of the first target in a mapping that this minion matches.",
    example: `"{'web*': 80, default: 8080}"`,
    args: {
      lookup: arg.dict("Values by target."),
      tgt_type,
      minion_id,
      ...mergeArgs,
      default: arg.value("The key to use when no target matches.").default("default"),
    },
    run(args, context) {
      const { lookup } = args;
      const found = lookup.entries().find(([target]) => matches(target, args.tgt_type, args, context));
      return found
        ? mergeOver(found[1], args.merge, args.merge_lists)
        : (lookup.get(keyIn(lookup, args.default)) ?? null);
    },
  }),
  search_by: defineFunction({
    doc: "Return the key of each target that this minion matches, or None if there is none.",
    example: `"{web: [web1, web2], db: ['db*']}"`,
    args: { lookup: arg.dict("Lists of targets by key."), tgt_type, minion_id },
    run(args, context) {
      const keys = [...args.lookup].flatMap(([key, targets]) =>
        (itemsOf(targets) ?? [targets])
          .filter((target) => matches(target, args.tgt_type, args, context))
          .map(() => key),
      );
      return keys.length > 0 ? keys : null;
    },
  }),
  ifelse: defineFunction({
    doc: "Return the value after the first target or True that matches, or else the last argument.",
    example: "'web*' 80 'db*' 5432 0",
    args: { choices: arg.rest("Pairs of target and value, then the fallback."), tgt_type, minion_id, ...mergeArgs },
    run(args, context) {
      const { choices } = args;
      if (choices.length % 2 === 0) throw new ArgumentFailure("It takes pairs of target and value, then one fallback.");
      const holds = (test: Value) => (typeof test === "boolean" ? test : matches(test, args.tgt_type, args, context));
      const at = choices.slice(0, -1).findIndex((test, index) => index % 2 === 0 && holds(test));
      return at < 0 ? (choices.at(-1) ?? null) : mergeOver(choices[at + 1] ?? null, args.merge, args.merge_lists);
    },
  }),
};

export default { functions } satisfies Module;
