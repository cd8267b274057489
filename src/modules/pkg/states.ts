// The states of pkg. Those that remove or upgrade are declared here.
import { defineState, unchanged } from "../../declare/state.ts";
import { arg } from "../../value/arg.ts";
import { flag, keywordsFrom, namesOf, pkgs, targetKeyword, targetsOf, upgradeOptions, version } from "./arguments.ts";
import { delegate, oldAndNew } from "./changes.ts";
import { PackageDatabase } from "./database.ts";
import { managerFor, refresh } from "./manager.ts";
import { removable, removalOptions } from "./transactions.ts";

export { held, unheld } from "./holds.ts";
export { installed, latest } from "./installed.ts";

const removal = (doc: string, verb: "remove" | "purge") =>
  defineState({
    doc,
    args: { name: arg.string("The package."), version, pkgs, ...removalOptions },
    observe(args, { grains }) {
      const database = new PackageDatabase(grains);
      return removable(database, targetsOf(args, database), verb === "purge", args);
    },
    plan(args, present) {
      if (present.length === 0) return unchanged("None of the packages is installed");
      const names = [...new Set(namesOf(present))].sort();
      return delegate(`pkg.${verb}`, new Map([...keywordsFrom(removalOptions, args), targetKeyword(present)]), {
        pending: `Would be ${verb}d: ${names.join(", ")}`,
        predicted: new Map(names.map((name) => [name, oldAndNew("", `${verb}d`)])),
        done: `Now ${verb}d: ${names.join(", ")}`,
      });
    },
  });

export const removed = removal(
  "Keep packages uninstalled. With a version, only if that is the one installed.",
  "remove",
);
export const purged = removal("Keep packages uninstalled, and their configuration files gone.", "purge");

export const uptodate = defineState({
  doc: "Keep every installed package, or those in `pkgs`, upgraded.",
  args: {
    name: arg.string("Only a label."),
    refresh: flag("Refresh the package lists first, in a dry run too."),
    pkgs,
    ...upgradeOptions,
  },
  observe(args, context) {
    const manager = managerFor(context);
    const { database } = manager;
    if (args.refresh) refresh(manager, args);
    const only = args.pkgs && namesOf(targetsOf(args, database));
    // Named packages get whatever new dependencies they need.
    const upgrades = manager.upgrades({ ...args, dist_upgrade: args.dist_upgrade || only !== undefined });
    return [...upgrades]
      .filter(([name]) => only?.includes(name) ?? true)
      .map(([name, offered]) => ({ name, offered, current: database.versionsOf(name).join() }));
  },
  plan(args, upgrades) {
    if (upgrades.length === 0) return unchanged("There is nothing to upgrade");
    const keywords = keywordsFrom(upgradeOptions, args).set("refresh", false);
    if (args.pkgs) keywords.set("pkgs", namesOf(upgrades));
    return delegate("pkg.upgrade", keywords, {
      pending: `${upgrades.length} package(s) would be upgraded`,
      predicted: new Map(upgrades.map(({ name, current, offered }) => [name, oldAndNew(current, offered)])),
      done: "The packages were upgraded",
    });
  },
});
