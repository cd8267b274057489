// States for iptables' chains and rules.
import { existsSync, readFileSync } from "node:fs";
import { change, defineState, type Plan, type StateContext, unchanged } from "../../declare/state.ts";
import type { Step } from "../../declare/steps.ts";
import { operand } from "../../host/query.ts";
import { arg } from "../../value/arg.ts";
import { dict, isTruthy } from "../../value/value.ts";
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

const label = arg.string("Any label.");
const save = arg
  .custom(
    "Then save all the rules: True for the system's file, or another's path.",
    "True, False or a path",
    (value) => (typeof value === "string" && value.startsWith("/") ? value : isTruthy(value)),
  )
  .default(false);

interface Target extends Table {
  readonly name: string;
  readonly save?: string | boolean;
}

const saveSteps = ({ save, family }: Target): Step[] =>
  save
    ? [{ op: "call", name: "iptables.save", keywords: dict({ filename: save === true ? undefined : save, family }) }]
    : [];

/** `locale` is the key under which Salt reports every change to a firewall. */
function run(target: Target, ...commands: readonly string[][]): Plan {
  const steps = commands.map((words): Step => ({ op: "tool", argv: command(target, ...words) }));
  const text = commands.map((words) => `iptables -t ${target.table} ${words.join(" ")}`).join("; ");
  return change([...steps, ...saveSteps(target)], dict({ locale: target.name }), {
    pending: `Would run: ${text}`,
    done: `Ran: ${text}`,
  });
}

export const chain_present = defineState({
  doc: "Keep a chain.",
  args: { name: chain, table, family },
  observe: (args) => listChain(args, args.name),
  plan: (args, found) => (found ? unchanged(`The chain ${args.name} is present`) : run(args, ["-N", args.name])),
});

export const chain_absent = defineState({
  doc: "Remove a chain and its rules.",
  args: { name: chain, table, family },
  observe: (args) => listChain(args, args.name),
  plan: (args, found) =>
    found ? run(args, ["-F", args.name], ["-X", args.name]) : unchanged(`The chain ${args.name} is absent`),
});

const ruleArgs = {
  name: label,
  table,
  family,
  chain,
  save,
  rules: arg.unsupported("It is for Salt's aggregation; write one state for each rule.", null),
  options: arg.extra("The rule: any option of iptables, such as dport or jump. `!` before a value negates it."),
};

const rulesIn = (dump: string): string => (dump.match(/^-A .*/gm) ?? []).join("\n");

/** A rule can be in the kernel and not in the file, after a run that was cut off or one that did not save. */
function isUnsaved({ save, family }: Target, { grains }: StateContext): boolean {
  if (!save) return false;
  const path = save === true ? ruleFile(grains, family) : save;
  return !existsSync(path) || rulesIn(readFileSync(path, "utf8")) !== rulesIn(dumpRules(family));
}

const addingState = (doc: string, defaultPosition: number) =>
  defineState({
    doc,
    args: {
      ...ruleArgs,
      position: arg.integer("Where a new rule goes: 1 is first, and -1 last.").default(defaultPosition),
    },
    observe(args, context) {
      const lines = existingChain(args, args.chain);
      const isPresent = hasRule(args, args.chain, ruleWords(args.options));
      return { lines, isPresent, isUnsaved: isPresent && isUnsaved(args, context) };
    },
    plan(args, { lines, isPresent, isUnsaved }) {
      if (!isPresent)
        return run(args, ["-I", args.chain, rulePosition(lines, args.position), ...ruleWords(args.options)]);
      const comment = `The chain ${args.chain} has the rule`;
      if (!isUnsaved) return unchanged(comment);
      return change(saveSteps(args), dict(), {
        pending: `${comment}, and it would be saved`,
        done: `${comment}, and it was saved`,
      });
    },
  });

export const append = addingState("Keep a rule, adding it at the end of its chain if need be.", -1);
export const insert = addingState("Keep a rule, adding it at a position in its chain if need be.", 1);

const remove = defineState({
  doc: "Remove a rule, or on every run whichever rule is at a position.",
  args: { ...ruleArgs, position: arg.integer("The number of the rule to remove.", 1).optional() },
  observe({ chain, position, options, ...place }) {
    const lines = listChain(place, chain);
    return (
      lines !== undefined &&
      (position === undefined ? hasRule(place, chain, ruleWords(options)) : position < lines.length)
    );
  },
  plan: (args, isPresent) =>
    isPresent
      ? run(args, [
          "-D",
          args.chain,
          ...(args.position === undefined ? ruleWords(args.options) : [String(args.position)]),
        ])
      : unchanged(`The chain ${args.chain} does not have the rule`),
});

export { remove as delete };

export const set_policy = defineState({
  doc: "Keep the policy of a built-in chain.",
  args: { name: label, table, family, chain, policy: arg.string("ACCEPT or DROP."), save },
  observe: (args) => policyOf(existingChain(args, args.chain)),
  plan: (args, policy) =>
    policy === args.policy
      ? unchanged(`The policy of ${args.chain} is ${policy}`)
      : run(args, ["-P", args.chain, operand("a policy", args.policy)]),
});

export const flush = defineState({
  doc: "Remove every rule of a table or a chain. It acts on every run.",
  args: { name: label, table, family, chain: chain.optional() },
  observe: (args) => args.chain && existingChain(args, args.chain),
  plan: (args) => run(args, ["-F", ...(args.chain ? [args.chain] : [])]),
});
