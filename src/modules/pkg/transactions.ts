// The functions that install, upgrade and remove packages. The states call them too.
import { callFunction, defineFunction } from "../../declare/function.ts";
import { arg } from "../../value/arg.ts";
import { Failure } from "../../value/failure.ts";
import { dict } from "../../value/value.ts";
import {
  flag,
  ignore_epoch,
  installOptions,
  namesOf,
  normalize,
  pkgs,
  repositoryOptions,
  sources,
  type Target,
  targetsOf,
  transactionOptions,
  upgradeOptions,
  version,
} from "./arguments.ts";
import { changesOf, difference, track } from "./changes.ts";
import { type Leniency, satisfies } from "./constraint.ts";
import type { PackageDatabase } from "./database.ts";
import { addHolds, installTargets, locate } from "./install.ts";
import { managerFor, refresh } from "./manager.ts";

const name = arg.string("A package, or several joined by commas.").optional();
export const refreshFirst = arg.boolean("Refresh the package lists first.");

// An argument that is named before its table is spread takes its position from there, which keeps Salt's order.
const { fromrepo, skip_verify, debconf, reinstall, downloadonly } = installOptions;
const positional = {
  name,
  refresh: refreshFirst.default(false),
  fromrepo,
  skip_verify,
  debconf,
  pkgs,
  sources,
  reinstall,
  downloadonly,
};

export const install = defineFunction({
  doc: "Install or upgrade packages. Returns the old and new version of each package that changed.",
  example: "nginx",
  args: {
    ...positional,
    ...installOptions,
    version,
    saltenv: arg.string("The environment of salt:// addresses.").default("base"),
  },
  run(args, context) {
    const manager = managerFor(context);
    const targets = targetsOf(args, manager.database).map((target) => ({
      ...target,
      source: target.source && locate(context, target.source, args).fetch(),
    }));
    if (args.debconf) callFunction(context, "debconf.set_file", [args.debconf, args.saltenv]);
    if (args.refresh) refresh(manager, args);
    const changes = installTargets(manager, targets, args);
    if (args.hold !== undefined) addHolds(manager, namesOf(targets), args.hold, changes);
    return changes;
  },
});

export const upgrade = defineFunction({
  doc: "Upgrade every package, or those named. Returns the old and new version of each package that changed.",
  args: {
    refresh: refreshFirst.default(true),
    ...{ dist_upgrade: upgradeOptions.dist_upgrade },
    ...upgradeOptions,
    name,
    pkgs,
    download_only: flag("Another name for `downloadonly`."),
  },
  run(args, context) {
    const manager = managerFor(context);
    const names = args.name || args.pkgs ? namesOf(targetsOf(args, manager.database)) : [];
    if (args.refresh) refresh(manager, args);
    const options = { ...args, downloadonly: args.downloadonly || args.download_only };
    return changesOf(manager.database, () => manager.upgrade(names, options));
  },
});

/** The targets that are there to remove. One with a constraint comes back once for each version that fits it. */
export function removable(
  database: PackageDatabase,
  targets: readonly Target[],
  purges: boolean,
  leniency: Leniency,
): Target[] {
  const { installed, residual } = database.inventory();
  return targets.flatMap(({ name, version: constraint }) => {
    const present = installed.get(name) ?? (purges ? residual.get(name) : undefined);
    if (!present) return [];
    if (!constraint) return [{ name }];
    const fitting = present.filter((version) => satisfies(version, constraint, database.compare, leniency));
    return fitting.map((version) => ({ name, version }));
  });
}

export const removalOptions = { normalize, ignore_epoch, env: transactionOptions.env };

const removal = (doc: string, purges: boolean) =>
  defineFunction({
    doc,
    example: "nginx",
    args: { name, pkgs, version, ...removalOptions },
    run(args, context) {
      const manager = managerFor(context);
      const { database } = manager;
      const remaining = () => removable(database, targetsOf(args, database), purges, args);
      const targets = remaining();
      if (targets.length === 0) return new Map();
      const { before, after } = track(database, () => {
        manager.remove(targets, purges, args);
        database.forget();
        const left = namesOf(remaining());
        if (left.length > 0) throw new Failure(`The package manager succeeded, but left ${left.join(", ")}.`);
      });
      const installed = difference(before.installed, after.installed);
      if (!purges || database.kind === "rpm") return installed;
      return dict({ removed: difference(before.residual, after.residual), installed });
    },
  });

export const remove = removal("Remove packages. Returns the old version of each package that went.", false);
export const purge = removal("Remove packages with their configuration files. With dnf, the same as `remove`.", true);

export const autoremove = defineFunction({
  doc: "Remove the packages that were installed for others, and that none needs any more.",
  args: { list_only: flag("Only return their names."), purge: flag("Remove their configuration files too.") },
  run(args, context) {
    const manager = managerFor(context);
    const names = manager.unneeded().sort();
    if (args.list_only) return names;
    if (names.length === 0) return new Map();
    const packages = names.map((unneeded) => ({ name: unneeded }));
    return changesOf(manager.database, () => manager.remove(packages, args.purge, {}));
  },
});

export const refresh_db = defineFunction({
  doc: "Fetch the package lists. apt reports on each index; dnf gives True if there are upgrades, and None if not.",
  args: {
    ...{ cache_valid_time: repositoryOptions.cache_valid_time },
    failhard: flag("Fail if any index cannot be fetched (apt)."),
    ...repositoryOptions,
  },
  run: (args, context) => refresh(managerFor(context), args),
});
