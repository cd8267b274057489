// States that keep grains in the minion's `grains` file.
import { defineState, type Outcome, type Plan, refuse, type StateDefinition, unchanged } from "../../declare/state.ts";
import type { Step } from "../../declare/steps.ts";
import { type ArgTable, type ArgValues, arg } from "../../value/arg.ts";
import { lookupPath } from "../../value/path.ts";
import { str } from "../../value/repr.ts";
import { type Dict, deepCopy, dict, equals, isDict, isTruthy, itemsOf, type Value } from "../../value/value.ts";

const grainArgs = {
  name: arg.string("The grain, or a path to a key within one."),
  delimiter: arg.string("What separates the parts of that path.").default(":"),
};
const force = arg.boolean("Go ahead even where a list or a mapping is lost, or takes a value's place.").default(false);
const items = arg.value("An item, or a list of items.");

interface Grain {
  /** With colons, whatever the delimiter. */
  readonly key: string;
  /** Undefined if there is no such grain. */
  readonly present: Value | undefined;
}

function defineGrainState<const Table extends ArgTable>(
  doc: string,
  args: Table,
  plan: (args: ArgValues<Table>, grain: Grain) => Plan,
): StateDefinition {
  return defineState({
    doc,
    args: { ...grainArgs, ...args },
    observe(given, { grains }): Grain {
      const { name, delimiter } = given as ArgValues<typeof grainArgs>;
      // Salt reads the delimiter as a regular expression, so trees write `\|` for a bar.
      const key = name.replaceAll(delimiter.replace(/\\(?=\W)/g, ""), ":");
      const present = lookupPath(grains, key);
      return { key, present: present === undefined ? undefined : deepCopy(present) };
    },
    // Salt reports the path with colons as the name.
    plan: (given, grain) => ({ ...plan(given as ArgValues<Table>, grain), name: grain.key }),
  });
}

const call = (fun: string, keywords: Dict): Step => ({ op: "call", name: `grains.${fun}`, keywords });

/** The writing functions decline with a text, or with a mapping whose `result` is False. */
function objectionIn(returned: Value): string | undefined {
  if (!isDict(returned)) return str(returned);
  return returned.get("result") === false && returned.has("changes") ? str(returned.get("comment") ?? "") : undefined;
}

/** `what` ends the sentence "Grain NAME was ...". */
function write(key: string, steps: Step[], what: string, predicted: Dict, changesFrom = (_: Dict) => predicted): Plan {
  return {
    kind: "change",
    steps,
    predicted: { result: null, comment: `Grain ${key} would be ${what}`, changes: predicted },
    applied(results): Outcome {
      const answers = results.map(({ returned = null }) => returned);
      const objection = answers.map(objectionIn).find((text) => text !== undefined);
      if (objection !== undefined) return { result: false, comment: objection, changes: dict() };
      return {
        result: true,
        comment: `Grain ${key} was ${what}`,
        changes: changesFrom(answers.find(isDict) ?? dict()),
      };
    },
  };
}

const holds = (list: readonly Value[], item: Value): boolean => list.some((other) => equals(other, item));
const listOf = (value: Value): readonly Value[] => itemsOf(value) ?? [value];
const notAList = (key: string): Plan => refuse(`Grain ${key} is not a list`);
const lacking = (list: readonly Value[], value: Value): Value[] =>
  holds(list, value) ? [] : listOf(value).filter((item) => !holds(list, item));

export const exists = defineGrainState("Fail unless a grain exists.", {}, (_, { key, present }) =>
  present === undefined ? refuse(`Grain ${key} does not exist`) : unchanged(`Grain ${key} exists`),
);

export const present = defineGrainState(
  "Keep a grain set to a value.",
  { value: arg.value("The value."), force },
  ({ value, force }, { key, present }) => {
    if (present !== undefined && equals(present, value)) return unchanged(`Grain ${key} is already set`);
    const predicted = present === undefined ? dict({ new: key }) : dict({ changed: new Map([[key, value]]) });
    return write(key, [call("set", dict({ key, val: value, force }))], "set", predicted, (answer) => {
      const changes = answer.get("changes");
      return isDict(changes) ? changes : dict();
    });
  },
);

export const absent = defineGrainState(
  "Keep a grain set to None, or removed.",
  { destructive: arg.boolean("Remove its name too.").default(false), force },
  ({ destructive, force }, { key, present }) => {
    if (present === undefined || (present === null && !destructive)) return unchanged(`Grain ${key} has no value`);
    const steps = [call("set", dict({ key, val: null, destructive, force }))];
    if (destructive) return write(key, steps, "removed", dict({ deleted: key }));
    return write(key, steps, "set to None", dict({ grain: key, value: null }));
  },
);

export const list_present = defineGrainState(
  "Keep items in a grain that is a list, creating it if need be.",
  { value: items },
  ({ value }, { key, present }) => {
    if (present !== undefined && !Array.isArray(present)) return notAList(key);
    const val = lacking(present ?? [], value);
    if (present && val.length === 0) return unchanged(`Grain ${key} already holds ${str(value)}`);
    const predicted = dict({ new: present ?? "" });
    return write(key, [call("append", dict({ key, val }))], "added to", predicted, (answer) => dict({ new: answer }));
  },
);

export const list_absent = defineGrainState(
  "Keep items out of a grain that is a list.",
  { value: items },
  ({ value }, { key, present }) => {
    if (!isTruthy(present)) return unchanged(`Grain ${key} has no items`);
    if (!Array.isArray(present)) return notAList(key);
    const deleted = listOf(value).filter((item) => holds(present, item));
    if (deleted.length === 0) return unchanged(`Grain ${key} does not hold ${str(value)}`);
    const steps = present.filter((item) => holds(deleted, item)).map((val) => call("remove", dict({ key, val })));
    return write(key, steps, "taken from", dict({ deleted }));
  },
);

export const append = defineGrainState(
  "Keep items in a grain that exists already.",
  { value: items, convert: arg.boolean("Make a list of a grain that is not one.").default(false) },
  ({ value, convert }, { key, present }) => {
    if (present === undefined) return refuse(`Grain ${key} does not exist. grains.list_present would create it.`);
    const isList = Array.isArray(present);
    if (!isList && !convert) return notAList(key);
    const val = lacking(isList ? present : [], value);
    if (val.length === 0) return unchanged(`Grain ${key} already holds ${str(value)}`);
    return write(key, [call("append", dict({ key, val, convert }))], "added to", dict({ added: value }));
  },
);
