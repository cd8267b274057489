// States for nftables' tables, chains and rules.
import { change, defineState, type Plan, unchanged } from "../../declare/state.ts";
import type { Step } from "../../declare/steps.ts";
import { arg } from "../../value/arg.ts";
import { Missing } from "../../value/failure.ts";
import { dict } from "../../value/value.ts";
import { buildRule, ruleArgs } from "./rule.ts";
import {
  addChainScript,
  chainName,
  existingChain,
  familyArg as family,
  findRule,
  flushScript,
  hookArgs,
  listChain,
  listTable,
  nameArg,
  nftStep,
  policyArg,
  policyScript,
  tableName,
} from "./ruleset.ts";

const label = arg.string("Any label.");
const table = nameArg("The table.").default("filter");
const chain = nameArg("The chain.");
const save = arg.boolean("Then write the whole rule set to the file that nftables.save uses.").default(false);

interface Saving {
  readonly name: string;
  readonly save?: boolean;
  readonly save_filename?: string | undefined;
}

/** `locale` is the key under which Salt reports every change to a firewall. */
function run(script: string, { name, save, save_filename }: Saving): Plan {
  const saving: Step[] = save
    ? [{ op: "call", name: "nftables.save", keywords: dict({ filename: save_filename }) }]
    : [];
  return change([nftStep(script), ...saving], dict({ locale: name }), {
    pending: `Would ${script}`,
    done: `Did ${script}`,
  });
}

const tableState = (doc: string, isWanted: boolean) =>
  defineState({
    doc,
    args: { name: nameArg("The table."), family },
    observe: ({ name, family }) => listTable({ family, table: name }) !== undefined,
    plan(args, exists) {
      const place = tableName({ ...args, table: args.name });
      if (exists === isWanted) return unchanged(`The table ${place} is ${isWanted ? "present" : "absent"}`);
      return run(`${isWanted ? "add" : "delete"} table ${place}`, args);
    },
  });

export const table_present = tableState("Keep a table.", true);
export const table_absent = tableState("Remove a table, with all that is in it.", false);

export const chain_present = defineState({
  doc: "Keep a chain. One that exists is left as it is.",
  args: { name: chain, table, ...hookArgs, family },
  observe(args) {
    if (listTable(args) === undefined) throw new Missing(`There is no table ${tableName(args)}.`);
    return listChain({ ...args, chain: args.name });
  },
  plan: (args, found) =>
    found
      ? unchanged(`The chain ${args.name} is present`)
      : run(addChainScript({ ...args, chain: args.name }, args), args),
});

export const chain_absent = defineState({
  doc: "Remove a chain and its rules.",
  args: { name: chain, table, family },
  observe: (args) => listChain({ ...args, chain: args.name }),
  plan(args, found) {
    const place = chainName({ ...args, chain: args.name });
    return found
      ? run(`flush chain ${place}; delete chain ${place}`, args)
      : unchanged(`The chain ${args.name} is absent`);
  },
});

const placedRuleArgs = { name: label, family, table, chain, save, ...ruleArgs };
const position = (doc: string) => arg.integer(doc, 1).optional();

const ruleState = (doc: string, verb: "add" | "insert") =>
  defineState({
    doc,
    args: { ...placedRuleArgs, position: position("The handle of the rule to put it next to.") },
    observe: (args) => findRule(args, existingChain(args), buildRule(args.family, args)),
    plan(args, found) {
      if (found) return unchanged(`The chain ${chainName(args)} has the rule: ${found.text}`);
      const beside = args.position === undefined ? "" : ` position ${args.position}`;
      return run(`${verb} rule ${chainName(args)}${beside} ${buildRule(args.family, args)}`, args);
    },
  });

export const append = ruleState("Keep a rule, adding it at the end of its chain if need be.", "add");
export const insert = ruleState("Keep a rule, adding it at the start of its chain if need be.", "insert");

const remove = defineState({
  doc: "Remove a rule.",
  args: {
    ...placedRuleArgs,
    position: position("The handle of the rule to remove, if the chain has the one described."),
  },
  observe(args) {
    const listing = listChain(args);
    return listing && findRule(args, listing, buildRule(args.family, args));
  },
  plan: (args, found) =>
    found
      ? run(`delete rule ${chainName(args)} handle ${args.position ?? found.handle}`, args)
      : unchanged(`The chain ${chainName(args)} does not have the rule`),
});

export { remove as delete };

export const set_policy = defineState({
  doc: "Keep the policy of a base chain.",
  args: {
    name: label,
    table,
    family,
    chain,
    policy: policyArg,
    save,
    save_filename: arg.absolutePath("Another file to save to.").optional(),
  },
  observe: existingChain,
  plan: (args, found) =>
    found.base?.policy === args.policy
      ? unchanged(`The policy of ${chainName(args)} is ${args.policy}`)
      : run(policyScript(args, found, args.policy), args),
});

export const flush = defineState({
  doc: "Remove every rule of a table or a chain. It acts on every run.",
  args: {
    name: label,
    family,
    ignore_absence: arg.boolean("Succeed if there is no such table or chain.").default(false),
    table,
    chain: chain.optional(),
  },
  observe({ family, table, chain, ignore_absence }) {
    const exists =
      (chain === undefined ? listTable({ family, table }) : listChain({ family, table, chain })) !== undefined;
    if (!exists && !ignore_absence)
      throw new Missing(`There is no ${chain ? `chain ${chain} in the ` : ""}table ${family} ${table}.`);
    return exists;
  },
  plan: (args, exists) => (exists ? run(flushScript(args, args.chain), args) : unchanged("There is nothing to flush")),
});
