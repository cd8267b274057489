// What the package database knows besides versions: files, descriptions and dpkg's selections.
import { defineFunction } from "../../declare/function.ts";
import { statOf } from "../../host/entry.ts";
import { operand, query } from "../../host/query.ts";
import { systemText } from "../../host/system-file.ts";
import { arg } from "../../value/arg.ts";
import { Failure } from "../../value/failure.ts";
import { str } from "../../value/repr.ts";
import { type Dict, dict, type Value } from "../../value/value.ts";
import { ask, PackageDatabase } from "./database.ts";

const packages = arg.rest("Installed packages. By default, all.");

function installedAmong(database: PackageDatabase, given: readonly Value[], isStrict: boolean): string[] {
  const { installed } = database.inventory();
  if (given.length === 0) return [...installed.keys()];
  const names = given.map((name) => database.normalize(str(name)));
  const absent = names.filter((name) => !installed.has(name));
  if (isStrict && absent.length > 0) throw new Failure(`Not installed: ${absent.join(", ")}.`);
  return names.filter((name) => installed.has(name));
}

function filesByPackage(grains: Dict, given: readonly Value[]): Map<string, string[]> {
  const database = new PackageDatabase(grains);
  const lister = database.kind === "dpkg" ? ["dpkg-query", "-L"] : ["rpm", "-ql"];
  const filesOf = (name: string) =>
    ask([...lister, name])
      .split("\n")
      .filter((line) => line.startsWith("/"));
  return new Map(installedAmong(database, given, true).map((name) => [name, filesOf(name)]));
}

export const file_list = defineFunction({
  doc: "Return the paths that packages installed, as one list under `files`.",
  example: "nginx",
  args: { packages },
  run: (args, { grains }) =>
    dict({ errors: [], files: [...new Set([...filesByPackage(grains, args.packages).values()].flat())].sort() }),
});

export const file_dict = defineFunction({
  doc: "Return the paths that packages installed, by package under `packages`.",
  example: "nginx",
  args: { packages },
  run: (args, { grains }) => dict({ errors: [], packages: filesByPackage(grains, args.packages) }),
});

export const owner = defineFunction({
  doc: "Return the package that installed a path, or '' if none did. Several paths give a mapping.",
  example: "/usr/bin/ssh",
  args: { paths: arg.rest("Paths.") },
  run(args, { grains }) {
    const finder =
      new PackageDatabase(grains).kind === "dpkg" ? ["dpkg-query", "-S"] : ["rpm", "--queryformat", "%{NAME}:", "-qf"];
    const ownerOf = (path: string) => {
      const { retcode, stdout } = query([...finder, operand("a path", path)]);
      return retcode === 0 ? (stdout.replace(/^(local )?diversion .*\n/gm, "").split(":")[0] ?? "") : "";
    };
    const owners = new Map(args.paths.map(str).map((path) => [path, ownerOf(path)]));
    return owners.size > 1 ? owners : ([...owners.values()][0] ?? "");
  },
});

/** Salt's name for each detail, and the database's. */
const DETAILS = {
  dpkg: {
    name: "Package",
    revision: "binary:Revision",
    architecture: "Architecture",
    packager: "Maintainer",
    source: "source:Package",
    version: "Version",
    group: "Section",
    vendor: "Origin",
    url: "Homepage",
    description: "Description",
  },
  rpm: {
    name: "NAME",
    epoch: "EPOCH",
    version: "VERSION",
    release: "RELEASE",
    arch: "ARCH",
    vendor: "VENDOR",
    packager: "PACKAGER",
    group: "GROUP",
    license: "LICENSE",
    size: "SIZE",
    url: "URL",
    source: "SOURCERPM",
    build_host: "BUILDHOST",
    build_date_time_t: "BUILDTIME",
    install_date_time_t: "INSTALLTIME",
    summary: "SUMMARY",
    description: "DESCRIPTION",
  },
};
const [FIELD_END, RECORD_END] = ["\x1f", "\x1e"];

const isoTime = (milliseconds: number): string => new Date(milliseconds).toISOString().replace(/\.\d+/, "");

function addRpmDates(details: Dict): void {
  for (const key of ["build_date", "install_date"]) {
    const seconds = Number(details.get(`${key}_time_t`) ?? 0);
    details.set(`${key}_time_t`, seconds).set(key, isoTime(seconds * 1000));
  }
}

/** dpkg's database has neither the date nor the licence, but the package's files tell. */
function addDpkgExtras(details: Dict, name: string): void {
  const lists = [name, `${name}:${details.get("architecture")}`].map((stem) => `/var/lib/dpkg/info/${stem}.list`);
  const list = lists.map((path) => statOf(path, true)).find(Boolean);
  if (list) details.set("install_date", isoTime(list.mtimeMs));
  const licenses = systemText(`/usr/share/doc/${name}/copyright`)?.match(/(?<=^License: *)\S.*/gm);
  if (licenses) details.set("license", [...new Set(licenses)].sort().join(", "));
}

export const info_installed = defineFunction({
  doc: "Return the version, description and other details of installed packages.",
  example: "openssl",
  args: { packages, failhard: arg.boolean("Fail if one is not installed.").default(true) },
  run(args, { grains }) {
    const database = new PackageDatabase(grains);
    const names = installedAmong(database, args.packages, args.failhard);
    const report: Dict = new Map();
    if (names.length === 0) return report;
    const isDpkg = database.kind === "dpkg";
    const fields = Object.entries(DETAILS[database.kind]);
    const format = fields.map(([, tag]) => `${isDpkg ? "$" : "%"}{${tag}}`).join(FIELD_END) + RECORD_END;
    const output = ask([...(isDpkg ? ["dpkg-query", "-Wf"] : ["rpm", "-q", "--queryformat"]), format, ...names]);
    for (const record of output.split(RECORD_END).filter(Boolean)) {
      const values = record.split(FIELD_END).map((value) => (value === "" || value === "(none)" ? undefined : value));
      const details = dict(Object.fromEntries(fields.map(([key], index) => [key, values[index]])));
      const name = values[0] ?? "";
      if (isDpkg) addDpkgExtras(details, name);
      else addRpmDates(details);
      report.set(name, details);
    }
    return report;
  },
});

export const get_selections = defineFunction({
  doc: "Return packages by what dpkg is asked to do with them: `install`, `hold`, `deinstall` or `purge`.",
  example: "state=hold",
  args: {
    pattern: arg.string("A glob for the packages' names.").default("*"),
    state: arg.string("Only this selection.").optional(),
  },
  run({ pattern, state }) {
    const selections = new Map<string, string[]>();
    const listing = ask(["dpkg", "--get-selections", operand("a pattern", pattern)]);
    for (const [, name = "", selection = ""] of listing.matchAll(/^(\S+)\s+(\S+)$/gm)) {
      selections.getOrInsert(selection, []).push(name);
    }
    return state ? new Map([[state, selections.get(state) ?? []]]) : selections;
  },
});
