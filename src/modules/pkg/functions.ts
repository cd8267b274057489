// The functions of pkg. Those on installed and available versions are declared here.
import { defineFunction } from "../../declare/function.ts";
import { compileFnmatch } from "../../formats/fnmatch.ts";
import { arg } from "../../value/arg.ts";
import { str } from "../../value/repr.ts";
import type { Value } from "../../value/value.ts";
import { flag, packageName, repositoryOptions, upgradeOptions } from "./arguments.ts";
import { withoutEpoch } from "./constraint.ts";
import { PackageDatabase } from "./database.ts";
import { managerFor, newerVersions, refresh } from "./manager.ts";
import { refreshFirst } from "./transactions.ts";

export { del_repo, get_repo, list_repos, mod_repo } from "../pkgrepo/functions.ts";
export { file_dict, file_list, get_selections, info_installed, owner } from "./contents.ts";
export { hold, unhold } from "./holds.ts";
export { autoremove, install, purge, refresh_db, remove, upgrade } from "./transactions.ts";

const versions_as_list = flag("Give each package's versions as a list, instead of joined by commas.");

const shown = (versions: readonly string[], asList: boolean): Value => (asList ? [...versions] : versions.join());

export const list_pkgs = defineFunction({
  doc: "Return the version of each installed package.",
  args: { versions_as_list, removed: flag("List instead those that are removed but not purged.") },
  run(args, { grains }) {
    const { installed, residual } = new PackageDatabase(grains).inventory();
    const listed = args.removed ? residual : installed;
    return new Map(Array.from(listed, ([name, versions]) => [name, shown(versions, args.versions_as_list)]));
  },
});

export const version = defineFunction({
  doc: "Return a package's installed version, or '' if there is none. Several names, or a glob, give a mapping.",
  example: "openssl",
  args: { names: arg.rest("Packages, or globs with `*`."), versions_as_list },
  run(args, { grains }) {
    const { installed } = new PackageDatabase(grains).inventory();
    const versionOf = (name: string) => shown(installed.get(name) ?? [], args.versions_as_list);
    const names = args.names.map(str);
    const [only] = names;
    if (only !== undefined && names.length === 1 && !only.includes("*")) return versionOf(only);
    const matched = names.flatMap((name) =>
      name.includes("*") ? [...installed.keys()].filter(compileFnmatch(name)) : [name],
    );
    return new Map(matched.map((name) => [name, versionOf(name)]));
  },
});

export const version_cmp = defineFunction({
  doc: "Return -1, 0 or 1 as the first version is older than, the same as or newer than the second.",
  example: "1.2.3-1 1.2.10-1",
  args: {
    pkg1: arg.string("The first version."),
    pkg2: arg.string("The second."),
    ignore_epoch: flag("Leave out what comes before a colon."),
  },
  run({ pkg1, pkg2, ignore_epoch }, { grains }) {
    const counted = (text: string) => (ignore_epoch ? withoutEpoch(text) : text);
    return new PackageDatabase(grains).compare(counted(pkg1), counted(pkg2));
  },
});

export const normalize_name = defineFunction({
  doc: "Return a package's name without the host's own architecture.",
  example: "zsh:amd64",
  args: { name: arg.string("The package.") },
  run: ({ name }, { grains }) => new PackageDatabase(grains).normalize(name),
});

const lookupOptions = { refresh: refreshFirst.default(true), ...repositoryOptions };

export const latest_version = defineFunction({
  doc: "Return the version that an install would bring, or '' if it is there already. Several names give a mapping.",
  example: "nginx",
  args: {
    names: arg.rest("Packages."),
    ...lookupOptions,
    show_installed: flag("Give the version even if it is the installed one."),
  },
  run(args, context) {
    const manager = managerFor(context);
    const names = args.names.map((name) => packageName(manager.database.normalize(str(name))));
    if (args.refresh && names.length > 0) refresh(manager, args);
    const versions = newerVersions(manager, names, args);
    return names.length > 1 ? versions : ([...versions.values()][0] ?? "");
  },
});

export const available_version = latest_version;

export const upgrade_available = defineFunction({
  doc: "Return whether the repositories have a version of a package that is newer than any installed.",
  example: "nginx",
  args: { name: arg.string("The package."), ...lookupOptions },
  run(args, context) {
    const manager = managerFor(context);
    const name = packageName(manager.database.normalize(args.name));
    if (args.refresh) refresh(manager, args);
    return newerVersions(manager, [name], args).get(name) !== "";
  },
});

export const list_upgrades = defineFunction({
  doc: "Return the new version of each package that an upgrade would change.",
  args: {
    refresh: lookupOptions.refresh,
    dist_upgrade: upgradeOptions.dist_upgrade.default(true),
    ...repositoryOptions,
  },
  run(args, context) {
    const manager = managerFor(context);
    if (args.refresh) refresh(manager, args);
    return manager.upgrades(args);
  },
});

export const list_repo_pkgs = defineFunction({
  doc: "Return the versions of packages that can be installed, newest first.",
  example: "'nginx*'",
  args: { names: arg.rest("Packages or globs. By default, all."), ...repositoryOptions },
  run(args, context) {
    const names = args.names.length > 0 ? args.names.map((name) => packageName(str(name))) : ["*"];
    const offers = managerFor(context).offers(names, args);
    return new Map(Array.from(offers, ([name, { versions }]) => [name, [...versions]]));
  },
});

export const list_holds = defineFunction({
  doc: "Return the names of the held packages.",
  args: {},
  run: (_, context) => [...managerFor(context).holds()],
});
