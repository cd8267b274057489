// Lists and edits the minion's beacons.
import { KINDS } from "../../beacons/definition.ts";
import { DELETED, ENABLED, merged, switched, type Tables } from "../../beacons/table.ts";
import type { Context } from "../../declare/context.ts";
import { defineFunction } from "../../declare/function.ts";
import type { Module } from "../../declare/module.ts";
import { dumpYaml } from "../../formats/yaml/dump.ts";
import { arg } from "../../value/arg.ts";
import { type Dict, dict, equals, type Value } from "../../value/value.ts";
import { definitionOf, difference, faultIn, pillarFault } from "./edits.ts";
import { applyEdit, readTables, save as saveChanges, savedFile } from "./store.ts";

const name = arg.string("The beacon's name.");
const beacon_data = arg.value("Its definition: a list of mappings.");
const test = arg.boolean("Only say what would be done.").default(false);
const return_yaml = arg.boolean("Give YAML text, not data.").default(true);

const answer = (result: boolean, comment: string): Dict => dict({ comment, result });
const shown = (beacons: Value, asYaml: boolean): Value =>
  asYaml ? dumpYaml(dict({ beacons }), { flowStyle: false }) : beacons;
const unknown = (beacon: string): Dict => answer(false, `Beacon ${beacon} is not configured.`);

function carryOut(context: Context, changes: Dict, isTest: boolean, done: string, pending: string): Dict {
  if (!isTest) applyEdit(context, changes);
  return answer(true, isTest ? pending : done);
}

/** `verb` is in the past tense. */
function editOne(context: Context, tables: Tables, args: { name: string; test: boolean }, to: Value, verb: string) {
  const fault = pillarFault(args.name, tables);
  if (fault) return answer(false, fault);
  const pending = `Beacon ${args.name} would be ${verb.toLowerCase()}.`;
  return carryOut(context, new Map([[args.name, to]]), args.test, `${verb} beacon: ${args.name}.`, pending);
}

const list = defineFunction({
  doc: "The beacons of this minion.",
  args: {
    return_yaml,
    include_pillar: arg.boolean("Include those from the pillar.").default(true),
    include_opts: arg.boolean("Include those that were configured or added.").default(true),
  },
  run(args, context) {
    const { own, pillar } = readTables(context);
    const chosen = { own: args.include_opts ? own : dict(), pillar: args.include_pillar ? pillar : dict() };
    return shown(merged(chosen), args.return_yaml);
  },
});

const list_available = defineFunction({
  doc: "The kinds of beacon.",
  args: { return_yaml },
  run: (args) => shown([...KINDS.keys()], args.return_yaml),
});

const add = defineFunction({
  doc: "Add a beacon. One that has the name already is left as it is.",
  example: `ps '[{"processes": {"nginx": "stopped"}}]'`,
  args: { name, beacon_data, test },
  run(args, context) {
    const tables = readTables(context);
    const fault = faultIn(args.name, args.beacon_data, tables, context);
    if (fault) return answer(false, fault);
    if (definitionOf(args.name, tables) !== undefined)
      return answer(true, `Beacon ${args.name} is already configured.`);
    return editOne(context, tables, args, args.beacon_data, "Added");
  },
});

const modify = defineFunction({
  doc: "Replace a beacon's definition.",
  example: `memusage '[{"percent": "90%"}]'`,
  args: { name, beacon_data, test },
  run(args, context) {
    const tables = readTables(context);
    const before = definitionOf(args.name, tables);
    if (before === undefined) return unknown(args.name);
    const fault = faultIn(args.name, args.beacon_data, tables, context);
    if (fault) return answer(false, fault);
    if (equals(before, args.beacon_data)) return answer(true, `Beacon ${args.name} is already as given.`);
    const outcome = editOne(context, tables, args, args.beacon_data, "Modified");
    return outcome.get("result")
      ? outcome.set("changes", dict({ diff: difference(before, args.beacon_data) }))
      : outcome;
  },
});

const remove = defineFunction({
  doc: "Delete a beacon.",
  example: "ps",
  args: { name, test },
  run(args, context) {
    const tables = readTables(context);
    if (definitionOf(args.name, tables) === undefined) return answer(true, `Beacon ${args.name} is not configured.`);
    return editOne(context, tables, args, DELETED, "Deleted");
  },
});

const switchOne = (isOn: boolean) =>
  defineFunction({
    doc: `Switch one beacon ${isOn ? "on" : "off"}.`,
    example: "ps",
    args: { name, test },
    run(args, context) {
      const tables = readTables(context);
      const before = definitionOf(args.name, tables);
      if (before === undefined) return unknown(args.name);
      return editOne(context, tables, args, switched(before, isOn), isOn ? "Enabled" : "Disabled");
    },
  });

const switchAll = (isOn: boolean) =>
  defineFunction({
    doc: isOn ? "Undo `beacons.disable`." : "Switch all beacons off, those from the pillar too.",
    args: { test },
    run(args, context) {
      const verb = isOn ? "Enabled" : "Disabled";
      const pending = `Beacons would be ${verb.toLowerCase()}.`;
      return carryOut(context, new Map([[ENABLED, isOn]]), args.test, `${verb} beacons on minion.`, pending);
    },
  });

const reset = defineFunction({
  doc: "Delete all beacons but those from the pillar, and undo `beacons.disable`.",
  args: { test },
  run(args, context) {
    const changes = new Map(Array.from(readTables(context).own.keys(), (key) => [key, key === ENABLED || DELETED]));
    return carryOut(context, changes, args.test, "Beacon configuration reset.", "Beacons would be reset.");
  },
});

const save = defineFunction({
  doc: "Write the beacons that are not from the pillar to minion.d/beacons.conf, so that they outlast a restart.",
  args: { test },
  run(args, context) {
    const path = savedFile(context.config);
    if (args.test) return answer(true, `Beacons would be saved to ${path}.`);
    saveChanges(context.config, readTables(context).own);
    return answer(true, `Beacons saved to ${path}.`);
  },
});

export default {
  functions: {
    add,
    delete: remove,
    disable: switchAll(false),
    disable_beacon: switchOne(false),
    enable: switchAll(true),
    enable_beacon: switchOne(true),
    list,
    list_available,
    modify,
    reset,
    save,
  },
} satisfies Module;
