// Holding packages at their versions: the functions, and the states `held` and `unheld`.
import type { Context } from "../../declare/context.ts";
import { defineFunction } from "../../declare/function.ts";
import { defineState, type Plan, unchanged } from "../../declare/state.ts";
import { arg } from "../../value/arg.ts";
import { type Dict, dict, isDict } from "../../value/value.ts";
import { flag, type Naming, namesOf, normalize, pkgs, sources, targetsOf } from "./arguments.ts";
import { oldAndNew } from "./changes.ts";
import { managerFor, type PackageManager } from "./manager.ts";

/** Those of the names whose hold is not yet as wanted. */
export function holdsToChange(manager: PackageManager, names: readonly string[], isHeld: boolean): string[] {
  const held = manager.holds();
  return names.filter((name) => held.has(name) !== isHeld);
}

/** Returns the names that it changed. */
export function applyHolds(manager: PackageManager, names: readonly string[], isHeld: boolean): string[] {
  const changing = holdsToChange(manager, names, isHeld);
  if (changing.length > 0) manager.setHolds(changing, isHeld);
  manager.database.forget();
  return changing;
}

export const holdChange = ({ unheldWord }: PackageManager, isHeld: boolean): Dict =>
  isHeld ? oldAndNew(unheldWord, "hold") : oldAndNew("hold", unheldWord);

const holdFunction = (doc: string, isHeld: boolean) =>
  defineFunction({
    doc,
    example: "nginx",
    args: { name: arg.string("The package.").optional(), pkgs, sources, normalize },
    run(args, context) {
      const manager = managerFor(context);
      const names = namesOf(targetsOf(args, manager.database));
      const changed = applyHolds(manager, names, isHeld);
      const reportOn = (name: string) => {
        const isChanged = changed.includes(name);
        const comment = `${name} is ${isChanged ? "now" : "already"} ${isHeld ? "held" : "free to change"}.`;
        return dict({ name, changes: isChanged ? holdChange(manager, isHeld) : new Map(), result: true, comment });
      };
      return new Map(names.map((name) => [name, reportOn(name)]));
    },
  });

export const hold = holdFunction("Keep packages at their installed versions. dnf needs its versionlock plugin.", true);
export const unhold = holdFunction("Let held packages change again.", false);

const stateArguments = {
  name: arg.string("The package."),
  version: arg.string("As in Salt with apt and dnf, a hold is always on the installed version.").optional(),
  pkgs,
};

function observe(args: Naming, context: Context) {
  const manager = managerFor(context);
  return { names: namesOf(targetsOf(args, manager.database)), held: manager.holds() };
}

function planHolds(holding: string[], releasing: string[]): Plan {
  const groups = [
    { name: "pkg.hold", names: holding, verb: "held" },
    { name: "pkg.unhold", names: releasing, verb: "released" },
  ].filter(({ names }) => names.length > 0);
  if (groups.length === 0) return unchanged("The holds are as wanted");
  const comment = (tense: string) =>
    groups.map(({ names, verb }) => `${tense} ${verb}: ${names.join(", ")}`).join("\n");
  return {
    kind: "change",
    steps: groups.map(({ name, names }) => ({ op: "call", name, keywords: dict({ pkgs: names }) })),
    predicted: { result: null, comment: comment("Would be"), changes: new Map() },
    applied: (results) => ({
      result: true,
      comment: comment("Now"),
      changes: new Map(results.flatMap(({ returned }) => (isDict(returned) ? [...returned] : []))),
    }),
  };
}

export const held = defineState({
  doc: "Keep packages held at their installed versions. dnf needs its versionlock plugin.",
  args: { ...stateArguments, replace: flag("Release every other held package.") },
  observe,
  plan: ({ replace }, found) =>
    planHolds(
      found.names.filter((name) => !found.held.has(name)),
      [...found.held].filter((name) => replace && !found.names.includes(name)),
    ),
});

export const unheld = defineState({
  doc: "Keep packages free of holds.",
  args: { ...stateArguments, all: flag("Release every held package.") },
  observe,
  plan: ({ all }, found) =>
    planHolds(
      [],
      [...found.held].filter((name) => all || found.names.includes(name)),
    ),
});
