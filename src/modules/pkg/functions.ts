// Functions on the versions of installed packages, for dpkg and rpm.
import { defineFunction } from "../../declare/function.ts";
import { compileFnmatch } from "../../formats/fnmatch.ts";
import { arg } from "../../value/arg.ts";
import { str } from "../../value/repr.ts";
import type { Value } from "../../value/value.ts";
import { databaseFor, installedVersions } from "./database.ts";

const versions_as_list = arg
  .boolean("Give each package's versions as a list, instead of joined by commas.")
  .default(false);

const shown = (versions: readonly string[], asList: boolean): Value => (asList ? [...versions] : versions.join());

export const list_pkgs = defineFunction({
  doc: "Return the version of each installed package.",
  args: { versions_as_list },
  run: (args, { grains }) =>
    new Map(
      Array.from(installedVersions(databaseFor(grains), grains), ([name, all]) => [
        name,
        shown(all, args.versions_as_list),
      ]),
    ),
});

export const version = defineFunction({
  doc: "Return a package's installed version, or '' if there is none. Several names, or a glob, give a mapping.",
  example: "openssl",
  args: { names: arg.rest("Packages, or globs with `*`."), versions_as_list },
  run(args, { grains }) {
    const installed = installedVersions(databaseFor(grains), grains);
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
    ignore_epoch: arg.boolean("Leave out what comes before a colon.").default(false),
  },
  run({ pkg1, pkg2, ignore_epoch }, { grains }) {
    const counted = (text: string) => (ignore_epoch ? text.replace(/^[^:]*:/, "") : text);
    return databaseFor(grains).compare(counted(pkg1), counted(pkg2));
  },
});
