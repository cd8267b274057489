// States with a fixed outcome, for trying out requisites and reports.

import { defineState, type Outcome, type Plan, refuse, type StateContext, unchanged } from "../../declare/state.ts";
import { splitTag } from "../../formats/state-tag.ts";
import { type ArgTable, type ArgValues, arg } from "../../value/arg.ts";
import { lookupPath } from "../../value/path.ts";
import { str } from "../../value/repr.ts";
import { type Dict, dict, isDict, isInt, typeName, type Value } from "../../value/value.ts";

const name = arg.value("Any label.");
const ignored = arg.extra("Other arguments are accepted, for `use` to copy.");
const comment = (fallback: string) => arg.string("The comment to report.").default(fallback);

const pretendedChanges = (): Dict =>
  dict({ testing: dict({ old: "Unchanged", new: "Something pretended to change" }) });

/** A change that takes no steps. */
const pretend = (outcome: Outcome, predicted: Outcome = { ...outcome, result: null }): Plan => ({
  kind: "change",
  steps: [],
  predicted,
  applied: () => outcome,
});

/** What every test state reports when a watched state changed, in a dry run too. */
function reaction(triggers: readonly string[]): Plan {
  const watched = triggers.map(splitTag).map(({ module, id }) => `${module}: ${id}`);
  const outcome = {
    result: true,
    comment: "Watch statement fired.",
    changes: dict({ "Requisites with changes": watched }),
  };
  return pretend(outcome, outcome);
}

const defineTestState = <const Table extends ArgTable>(
  doc: string,
  args: Table,
  decide: (args: ArgValues<Table>, context: StateContext) => Plan,
) =>
  defineState({
    doc,
    args,
    reacts: true,
    observe: (values, context) => (context.triggered ? reaction(context.triggers) : decide(values, context)),
    plan: (_, decided) => decided,
  });

export const nop = defineTestState("Do nothing, and succeed.", { name, ignored }, () => unchanged("Success!"));

export const succeed_without_changes = defineTestState(
  "Succeed, and report no changes.",
  { name, comment: comment("Success!"), ignored },
  ({ comment }) => unchanged(comment),
);

export const fail_without_changes = defineTestState(
  "Fail, and report no changes.",
  { name, comment: comment("Failure!"), ignored },
  ({ comment }) => refuse(comment),
);

export const succeed_with_changes = defineTestState(
  "Succeed, and report a made-up change.",
  { name, comment: comment("Success!"), ignored },
  ({ comment }) => pretend({ result: true, comment, changes: pretendedChanges() }),
);

export const fail_with_changes = defineTestState(
  "Fail, and report a made-up change.",
  { name, comment: comment("Failure!"), ignored },
  ({ comment }) => pretend({ result: false, comment, changes: pretendedChanges() }),
);

const coin = (doc: string) =>
  arg
    .custom(doc, "True, False or Random", (value) => {
      if (typeof value === "boolean") return value;
      return str(value).toLowerCase() === "random" ? Math.random() < 0.5 : undefined;
    })
    .default(true);

export const configurable_test_state = defineTestState(
  "Report the outcome that the arguments describe.",
  {
    name,
    changes: coin("Whether to report a made-up change."),
    result: coin("Whether to succeed."),
    comment: comment(""),
    warnings: arg.strings("The warnings to report.").default([]),
  },
  ({ changes, result, comment, warnings }) => {
    const outcome = { result, comment, changes: changes ? pretendedChanges() : new Map() };
    const predicted = { ...outcome, result: changes ? null : true, comment: comment || "This is a test" };
    return { ...pretend(outcome, predicted), warnings };
  },
);

export const show_notification = defineTestState(
  "Show a message as the state's comment.",
  { name, text: arg.value("The message."), ignored },
  ({ text }) => (text ? unchanged(str(text)) : refuse("'text' is empty.")),
);

/** As in Python, a bool counts as an int. */
const PILLAR_KINDS = {
  present: () => true,
  boolean: (value: Value) => typeof value === "boolean",
  integer: (value: Value) => isInt(value) || typeof value === "boolean",
  string: (value: Value) => typeof value === "string",
  listing: Array.isArray,
  dictionary: isDict,
};

const pillarKeys = (what: string) => arg.strings(`Pillar keys that must ${what}.`).default([]);

export const check_pillar = defineTestState(
  "Fail unless the pillar has these keys, with these types.",
  {
    name,
    present: pillarKeys("exist"),
    boolean: pillarKeys("be True or False"),
    integer: pillarKeys("be whole numbers"),
    string: pillarKeys("be text"),
    listing: pillarKeys("be lists"),
    dictionary: pillarKeys("be mappings"),
    verbose: arg.boolean("Also list the keys that pass.").default(false),
  },
  ({ name: _, verbose, ...keysByKind }, { pillar }) => {
    const checks = Object.entries(PILLAR_KINDS).flatMap(([kind, fits]) =>
      keysByKind[kind as keyof typeof PILLAR_KINDS].map((key) => {
        const value = lookupPath(pillar(), key) ?? null;
        if (value === null) return { isFine: false, line: `The pillar key '${key}' is missing.` };
        const line = `The pillar key '${key}' (${typeName(value)}) ${fits(value) ? "passes" : "fails"} '${kind}'.`;
        return { isFine: fits(value), line };
      }),
    );
    if (checks.length === 0) return refuse("Name at least one pillar key to check.");
    const lines = checks.filter(({ isFine }) => verbose || !isFine).map(({ line }) => line);
    return (checks.every(({ isFine }) => isFine) ? unchanged : refuse)(lines.join("\n"));
  },
);
