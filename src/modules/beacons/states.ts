// The states that keep a beacon there or gone, on or off.
import { DELETED, ENABLED, isEnabled, listForm, optionsOf } from "../../beacons/table.ts";
import type { Context } from "../../declare/context.ts";
import type { Module } from "../../declare/module.ts";
import { change, defineState, type Plan, refuse, unchanged } from "../../declare/state.ts";
import type { Step } from "../../declare/steps.ts";
import { arg } from "../../value/arg.ts";
import { type Dict, dict, equals, type Value } from "../../value/value.ts";
import { definitionOf, difference, faultIn, pillarFault } from "./edits.ts";
import { configured, readTables } from "./store.ts";

const args = {
  name: arg.string("The beacon's name."),
  save: arg.boolean("Also do what `beacons.save` does, so that it outlasts a restart.").default(false),
};

type Args = { readonly name: string; readonly save: boolean };
type Found = ReturnType<typeof observe>;

function observe({ name, save }: Args, context: Context) {
  const tables = readTables(context);
  const isSaved = !save || equals(configured(context.config).get(name) ?? DELETED, tables.own.get(name) ?? DELETED);
  return { tables, current: definitionOf(name, tables), isSaved };
}

const call = (fun: string, keywords: Dict): Step => ({ op: "call", name: `beacons.${fun}`, keywords });

function edit({ name, save }: Args, { tables }: Found, step: Step, changes: Dict, verb: string): Plan {
  const fault = pillarFault(name, tables);
  if (fault) return refuse(fault);
  const what = save ? `${verb} and saved` : verb;
  const comments = { pending: `Beacon ${name} would be ${what}`, done: `Beacon ${name} was ${what}` };
  return change(save ? [step, call("save", dict())] : [step], changes, comments);
}

function keep({ name }: Args, { isSaved }: Found, how: string): Plan {
  if (isSaved) return unchanged(`Beacon ${name} is ${how}`);
  const comments = { pending: `Beacon ${name} would be saved`, done: `Beacon ${name} was saved` };
  return change([call("save", dict())], dict({ saved: name }), comments);
}

const present = defineState({
  doc: "Keep a beacon defined. Unless the state says, it stays switched on or off as it is.",
  args: {
    ...args,
    enable: arg.boolean("Another name for the option `enabled`.").optional(),
    options: arg.extra("The beacon's options."),
  },
  observe(given, context) {
    const found = observe(given, context);
    const enabled: Value | undefined =
      given.options.get(ENABLED) ?? given.enable ?? optionsOf(found.current).get(ENABLED);
    const options = new Map([...given.options, ...dict({ enabled })]);
    return { ...found, options, fault: faultIn(given.name, listForm(options), found.tables, context) };
  },
  plan(given, found) {
    const { current, options, fault } = found;
    if (fault) return refuse(fault);
    const keywords = dict({ name: given.name, beacon_data: listForm(options) });
    if (current === undefined) return edit(given, found, call("add", keywords), dict({ added: given.name }), "added");
    if (Array.isArray(current) && equals(optionsOf(current), options)) return keep(given, found, "as given");
    const diff = difference(current, listForm(options));
    return edit(given, found, call("modify", keywords), dict({ diff }), "modified");
  },
});

const absent = defineState({
  doc: "Keep a beacon deleted.",
  args,
  observe,
  plan(given, found) {
    const { name } = given;
    if (found.current === undefined) return keep(given, found, "not configured");
    return edit(given, found, call("delete", dict({ name })), dict({ removed: name }), "deleted");
  },
});

const switchedTo = (isOn: boolean) =>
  defineState({
    doc: isOn ? "Keep a beacon switched on." : "Keep a beacon switched off. One that is not configured counts as off.",
    args,
    observe,
    plan(given, found) {
      const { name } = given;
      const verb = isOn ? "enabled" : "disabled";
      if (found.current === undefined) return (isOn ? refuse : unchanged)(`Beacon ${name} is not configured`);
      if (isEnabled(optionsOf(found.current)) === isOn) return keep(given, found, verb);
      const step = call(isOn ? "enable_beacon" : "disable_beacon", dict({ name }));
      return edit(given, found, step, dict({ enabled: isOn }), verb);
    },
  });

export default { states: { absent, disabled: switchedTo(false), enabled: switchedTo(true), present } } satisfies Module;
