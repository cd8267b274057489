// The host's database of installed packages.
import { query } from "../../host/query.ts";
import { Failure } from "../../value/failure.ts";
import { str } from "../../value/repr.ts";
import type { Dict } from "../../value/value.ts";
import { type CompareVersions, compareDebian, compareRpm } from "./versions.ts";

export interface PackageDatabase {
  /** Prints a line for each package: its status, name, architecture and version. */
  readonly listCommand: readonly string[];
  /** What comes between a name and a foreign architecture. */
  readonly architectureMark: string;
  readonly compare: CompareVersions;
}

const DPKG: PackageDatabase = {
  listCommand: ["dpkg-query", "--show", `--showformat=\${db:Status-Status} \${Package} \${Architecture} \${Version}\n`],
  architectureMark: ":",
  compare: compareDebian,
};

const RPM: PackageDatabase = {
  listCommand: ["rpm", "-qa", "--queryformat", "installed %{NAME} %{ARCH} %|EPOCH?{%{EPOCH}:}|%{VERSION}-%{RELEASE}\n"],
  architectureMark: ".",
  compare: compareRpm,
};

const BY_FAMILY = new Map([
  ["Debian", DPKG],
  ["RedHat", RPM],
  ["Suse", RPM],
]);

export function databaseFor(grains: Dict): PackageDatabase {
  const family = str(grains.get("os_family") ?? "");
  const database = BY_FAMILY.get(family);
  if (!database) throw new Failure(`The pkg functions know dpkg and rpm, and this host's os_family is '${family}'.`);
  return database;
}

const INSTALLED = new Set(["installed", "triggers-awaited", "triggers-pending"]);
const ANY_ARCHITECTURE = new Set(["all", "noarch", "(none)"]);

/** Versions by name, oldest first. A package for another architecture has that after its name. */
export function installedVersions(database: PackageDatabase, grains: Dict): Map<string, string[]> {
  const { retcode, stdout, stderr } = query(database.listCommand);
  if (retcode !== 0) throw new Failure(`${database.listCommand[0]} cannot list the installed packages: ${stderr}`);
  const versions = new Map<string, string[]>();
  for (const line of stdout.split("\n")) {
    const [status = "", name = "", architecture = "", version = ""] = line.split(" ");
    if (!INSTALLED.has(status)) continue;
    const isNative = architecture === grains.get("osarch") || ANY_ARCHITECTURE.has(architecture);
    const key = isNative ? name : name + database.architectureMark + architecture;
    versions.set(key, [...(versions.get(key) ?? []), version.replace(/^0:/, "")].sort(database.compare));
  }
  return versions;
}
