// The iptables functions. A command that iptables refuses fails the call.
import { mkdirSync } from "node:fs";
import { dirname } from "node:path";
import { defineFunction } from "../../declare/function.ts";
import { quoteShellWord, splitShellWords } from "../../formats/shell-words.ts";
import { writeAtomically } from "../../host/atomic-file.ts";
import { operand, runTool } from "../../host/query.ts";
import { arg } from "../../value/arg.ts";
import { Failure } from "../../value/failure.ts";
import { ruleWords } from "./rule.ts";
import {
  chain,
  command,
  dumpRules,
  existingChain,
  family,
  hasRule,
  listChain,
  policyOf,
  ruleFile,
  rulePosition,
  type Table,
  table,
} from "./tables.ts";

const rule = arg.custom("The rule, in iptables' words.", "text", (value) =>
  typeof value === "string" ? splitShellWords(value) : undefined,
);

/** As in Salt, success is the empty text. */
const apply = (place: Table, ...words: readonly string[]): string => runTool(command(place, ...words)).stdout;

export const version = defineFunction({
  doc: "Return iptables' version.",
  args: { family },
  run: ({ family }) => runTool([family === "ipv6" ? "ip6tables" : "iptables", "--version"]).stdout.split(" ")[1] ?? "",
});

export const build_rule = defineFunction({
  doc: "Return a rule in iptables' words.",
  example: "proto=tcp dport=22 jump=ACCEPT",
  args: { options: arg.extra("Any option of iptables, without its dashes.") },
  run: ({ options }) => ruleWords(options).map(quoteShellWord).join(" "),
});

export const save = defineFunction({
  doc: "Write all the rules to a file.",
  args: { filename: arg.absolutePath("By default, the one that the system loads at boot.").optional(), family },
  run({ filename, family }, { grains }) {
    const path = filename ?? ruleFile(grains, family);
    mkdirSync(dirname(path), { recursive: true });
    writeAtomically(path, dumpRules(family));
    return `Wrote the rules to ${path}`;
  },
});

export const check = defineFunction({
  doc: "Say whether a chain has a rule.",
  example: "filter INPUT rule='-p tcp --dport 22 -j ACCEPT'",
  args: { table, chain, rule, family },
  run: (args) => hasRule(args, args.chain, args.rule),
});

export const check_chain = defineFunction({
  doc: "Say whether a chain exists.",
  args: { table, chain, family },
  run: (args) => listChain(args, args.chain) !== undefined,
});

export const new_chain = defineFunction({
  doc: "Add a chain.",
  args: { table, chain, family },
  run: (args) => apply(args, "-N", args.chain) || true,
});

export const delete_chain = defineFunction({
  doc: "Remove an empty chain.",
  args: { table, chain, family },
  run: (args) => apply(args, "-X", args.chain) || true,
});

export const append = defineFunction({
  doc: "Add a rule at the end of a chain. False means that it was there.",
  example: "filter INPUT rule='-p tcp --dport 22 -j ACCEPT'",
  args: { table, chain, rule, family },
  run: (args) => !hasRule(args, args.chain, args.rule) && apply(args, "-A", args.chain, ...args.rule) === "",
});

export const insert = defineFunction({
  doc: "Add a rule at a position in a chain. False means that it was there.",
  args: { table, chain, position: arg.integer("1 is first, and -1 last."), rule, family },
  run: (args) =>
    !hasRule(args, args.chain, args.rule) &&
    apply(args, "-I", args.chain, rulePosition(existingChain(args, args.chain), args.position), ...args.rule),
});

const remove = defineFunction({
  doc: "Remove a rule, named by its position or its words.",
  args: { table, chain, position: arg.integer("The rule's number.", 1).optional(), rule: rule.optional(), family },
  run(args) {
    if ((args.position === undefined) === (args.rule === undefined)) throw new Failure("Give either position or rule.");
    return apply(args, "-D", args.chain, ...(args.rule ?? [String(args.position)]));
  },
});

export { remove as delete };

export const flush = defineFunction({
  doc: "Remove every rule of a table or a chain.",
  args: { table, chain: chain.optional(), family },
  run: (args) => apply(args, "-F", ...(args.chain ? [args.chain] : [])),
});

export const get_policy = defineFunction({
  doc: "Return the policy of a built-in chain.",
  args: { table, chain, family },
  run: (args) => policyOf(existingChain(args, args.chain)) ?? null,
});

export const set_policy = defineFunction({
  doc: "Set the policy of a built-in chain.",
  args: { table, chain, policy: arg.string("ACCEPT or DROP."), family },
  run: (args) => apply(args, "-P", args.chain, operand("a policy", args.policy)),
});
