// The nftables functions. As in Salt, most answer with a `result` and a `comment`.
import { statSync } from "node:fs";
import { join } from "node:path";
import { defineFunction } from "../../declare/function.ts";
import { parseJson } from "../../formats/json.ts";
import { writeAtomically } from "../../host/atomic-file.ts";
import { runTool } from "../../host/query.ts";
import { arg } from "../../value/arg.ts";
import { Failure } from "../../value/failure.ts";
import { lookupPath } from "../../value/path.ts";
import { str } from "../../value/repr.ts";
import { type Dict, dict } from "../../value/value.ts";
import { buildRule, ruleArgs } from "./rule.ts";
import {
  addChainScript,
  type Chain,
  chainName,
  existingChain,
  familyArg as family,
  findRule,
  flushScript,
  hookArgs,
  listChain,
  listTable,
  nameArg,
  nft,
  policyArg,
  policyScript,
  ruleText,
  tableName,
} from "./ruleset.ts";

const table = nameArg("The table.").default("filter");
const chain = nameArg("The chain.");
const rule = arg.custom("The rule, in nft's words.", "one rule", (value) =>
  value === null ? undefined : ruleText(str(value)),
);
const position = arg.integer("A rule's handle.", 1).optional();

const verdict = (result: boolean, what: string): Dict =>
  dict({ comment: `${what} ${result ? "exists" : "does not exist"}`, result });

function apply(script: string): Dict {
  nft(script);
  return dict({ comment: `Did ${script}`, result: true });
}

function addRule(verb: string, args: Chain & { rule: string; position?: number | undefined }): Dict {
  if (findRule(args, existingChain(args), args.rule))
    return dict({ comment: "The rule already exists", result: false });
  return apply(`${verb} rule ${chainName(args)} ${args.position ? `position ${args.position} ` : ""}${args.rule}`);
}

export const version = defineFunction({
  doc: "Return nft's version.",
  args: {},
  run: () => runTool(["nft", "--version"]).stdout.split(" ")[1] ?? "",
});

export const build_rule = defineFunction({
  doc: "Return a rule in nft's words.",
  example: "proto=tcp dport=22 jump=accept",
  args: { family, ...ruleArgs },
  run: (args) => dict({ comment: "", rule: buildRule(args.family, args), result: true }),
});

export const get_rules = defineFunction({
  doc: "Return the listing of each table of a family.",
  args: { family },
  run: ({ family }) =>
    runTool(["nft", "list", "ruleset", family])
      .stdout.match(/^table [\s\S]*?^}/gm)
      ?.map(String) ?? [],
});

export const get_rules_json = defineFunction({
  doc: "Return a family's rule set as data.",
  args: { family },
  run: ({ family }) =>
    lookupPath(parseJson(runTool(["nft", "--json", "list", "ruleset", family]).stdout), "nftables") ?? [],
});

export const save = defineFunction({
  doc: "Write the whole rule set to a file, or to salt-all-in-one.nft in a folder, and return it.",
  args: {
    filename: arg.absolutePath("The file or folder.").default("/etc/nftables"),
    family: arg.value("Every family is saved, whichever is named.").optional(),
  },
  run({ filename }) {
    const content = `#! nft -f\n\n${runTool(["nft", "--stateless", "list", "ruleset"]).stdout}\n`;
    const isFolder = statSync(filename, { throwIfNoEntry: false })?.isDirectory();
    writeAtomically(isFolder ? join(filename, "salt-all-in-one.nft") : filename, content);
    return content;
  },
});

export const check_table = defineFunction({
  doc: "Say whether a table exists.",
  args: { table, family },
  run: (args) => verdict(listTable(args) !== undefined, `The table ${tableName(args)}`),
});

export const check_chain = defineFunction({
  doc: "Say whether a chain exists.",
  args: { table, chain, family },
  run: (args) => verdict(listChain(args) !== undefined, `The chain ${chainName(args)}`),
});

export const check = defineFunction({
  doc: "Say whether a chain has a rule.",
  example: "filter input 'tcp dport 22 accept'",
  args: { table, chain, rule, family },
  run(args) {
    const listing = listChain(args);
    return verdict(Boolean(listing && findRule(args, listing, args.rule)), "The rule");
  },
});

export const new_table = defineFunction({
  doc: "Add a table.",
  args: { table, family },
  run: (args) => apply(`create table ${tableName(args)}`),
});

export const delete_table = defineFunction({
  doc: "Remove a table, with all that is in it.",
  args: { table, family },
  run: (args) => apply(`delete table ${tableName(args)}`),
});

export const new_chain = defineFunction({
  doc: "Add a chain.",
  example: "filter input table_type=filter hook=input priority=0",
  args: { table, chain, ...hookArgs, family },
  run: (args) => apply(addChainScript(args, args)),
});

export const delete_chain = defineFunction({
  doc: "Remove a chain.",
  args: { table, chain, family },
  run: (args) => apply(`delete chain ${chainName(args)}`),
});

export const append = defineFunction({
  doc: "Add a rule at the end of a chain, unless it is there.",
  example: "filter input 'tcp dport 22 accept'",
  args: { table, chain, rule, family },
  run: (args) => addRule("add", args),
});

export const insert = defineFunction({
  doc: "Add a rule at the start of a chain, or before another, unless it is there.",
  args: { table, chain, position, rule, family },
  run: (args) => addRule("insert", args),
});

const remove = defineFunction({
  doc: "Remove a rule, named by its handle or its text.",
  args: { table, chain, position, rule: rule.optional(), family },
  run(args) {
    if ((args.position === undefined) === (args.rule === undefined)) throw new Failure("Give either position or rule.");
    const handle = args.position ?? findRule(args, existingChain(args), args.rule ?? "")?.handle;
    return handle === undefined ? verdict(false, "The rule") : apply(`delete rule ${chainName(args)} handle ${handle}`);
  },
});

export { remove as delete };

export const flush = defineFunction({
  doc: "Remove every rule of a table or a chain.",
  args: { table, chain: chain.optional(), family },
  run: (args) => apply(flushScript(args, args.chain)),
});

export const get_policy = defineFunction({
  doc: "Return the policy of a base chain.",
  args: { table, chain, family },
  run: (args) => listChain(args)?.base?.policy ?? null,
});

export const set_policy = defineFunction({
  doc: "Set the policy of a base chain.",
  args: { table, chain, policy: policyArg, family },
  run: (args) => Boolean(apply(policyScript(args, existingChain(args), args.policy))),
});
