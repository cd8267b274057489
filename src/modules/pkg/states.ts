// The states of pkg. Those that remove, upgrade, download or install a group are declared here.
import { change, defineState, refuse, unchanged } from "../../declare/state.ts";
import { arg } from "../../value/arg.ts";
import { Failure } from "../../value/failure.ts";
import {
  flag,
  ignore_epoch,
  keywordsFrom,
  namesOf,
  pkgs,
  repositoryOptions,
  targetKeyword,
  targetsOf,
  upgradeOptions,
  version,
} from "./arguments.ts";
import { delegate, oldAndNew } from "./changes.ts";
import { satisfies } from "./constraint.ts";
import { PackageDatabase } from "./database.ts";
import { Dnf } from "./dnf.ts";
import { isRefreshDue, managerFor, refresh } from "./manager.ts";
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

const downloadOptions = { ...repositoryOptions, ignore_epoch };

export const downloaded = defineState({
  doc: "Keep packages in the package manager's cache, ready to install, unless they are installed already.",
  args: { name: arg.string("The package."), version, pkgs, ...downloadOptions },
  observe(args, context) {
    const manager = managerFor(context);
    const { database } = manager;
    const absent = targetsOf(args, database).filter(({ name, version: constraint }) => {
      const cached = manager.cachedFiles(name).map((path) => manager.versionOfFile(path));
      const fits = (own: string) => !constraint || satisfies(own, constraint, database.compare, args);
      return ![...database.versionsOf(name), ...cached].some(fits);
    });
    return { absent, refreshes: isRefreshDue(manager, undefined) };
  },
  plan(args, { absent, refreshes }) {
    if (absent.length === 0) return unchanged("The packages are downloaded or installed");
    const keywords = new Map([...keywordsFrom(downloadOptions, args), targetKeyword(absent)]);
    keywords.set("downloadonly", true).set("refresh", refreshes);
    const names = namesOf(absent);
    return change(
      [{ op: "call", name: "pkg.install", keywords }],
      new Map(names.map((name) => [name, oldAndNew("", "downloaded")])),
      {
        pending: `Would be downloaded: ${names.join(", ")}`,
        done: `Now downloaded: ${names.join(", ")}`,
      },
    );
  },
});

export const group_installed = defineState({
  doc: "Keep the mandatory and default packages of a group installed (dnf 4 and yum).",
  args: {
    name: arg.string("The group's name or ID."),
    skip: arg.strings("Default packages to leave out.").default([]),
    include: arg.strings("Optional packages to install too.").default([]),
    ...repositoryOptions,
  },
  observe(args, context) {
    const manager = managerFor(context);
    if (!(manager instanceof Dnf))
      throw new Failure("apt has no groups. Install the task's package with pkg.installed.");
    return { members: manager.group(args.name, args), installed: manager.database.inventory().installed };
  },
  plan(args, { members, installed }) {
    const mandatory = members.get("mandatory") ?? [];
    const needed = mandatory.filter((name) => args.skip.includes(name));
    if (needed.length > 0) return refuse(`These are mandatory, and cannot be skipped: ${needed.join(", ")}`);
    const wanted = [...mandatory, ...(members.get("default") ?? []), ...args.include];
    const absent = wanted.filter((name) => !args.skip.includes(name) && !installed.has(name));
    if (absent.length === 0) return unchanged(`The group ${args.name} is installed`);
    return delegate("pkg.install", keywordsFrom(repositoryOptions, args).set("pkgs", absent), {
      pending: `Would be installed: ${absent.join(", ")}`,
      done: `Now installed: ${absent.join(", ")}`,
    });
  },
});
