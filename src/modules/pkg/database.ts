// The host's database of installed packages. One query serves every lookup until the database's files change.
import { join } from "node:path";
import { limits } from "../../config/limits.ts";
import { statOf } from "../../host/entry.ts";
import { query, runTool } from "../../host/query.ts";
import { systemFolder } from "../../host/system-file.ts";
import { Failure } from "../../value/failure.ts";
import { str } from "../../value/repr.ts";
import type { Dict } from "../../value/value.ts";
import { type CompareVersions, compareDebian, compareRpm } from "./versions.ts";

/** Versions by name, oldest first. A package for another architecture has that after its name. */
export type Versions = ReadonlyMap<string, readonly string[]>;

export interface Inventory {
  readonly installed: Versions;
  /** Removed but not purged, or left half installed. */
  readonly residual: Versions;
}

interface Format {
  readonly kind: "dpkg" | "rpm";
  /** Prints a line for each package: its status, name, architecture and version. */
  readonly listCommand: readonly string[];
  /** What comes between a name and an architecture. */
  readonly architectureMark: string;
  readonly compare: CompareVersions;
  /** One of them changes with every transaction. */
  files(): string[];
  /** The virtual names that installed packages answer to. */
  provisions(): string[];
}

/** A tool's answer, which must be a success. */
export const ask = (argv: readonly string[]): string => runTool(argv, { timeoutMs: limits.systemQueryMsMax }).stdout;

/** Differs once any of the files has been written, made or removed. */
export const stampOfFiles = (paths: readonly string[]): string =>
  paths
    .map((path) => {
      const stat = statOf(path, true);
      return `${path} ${stat?.ino} ${stat?.size} ${stat?.mtimeMs}`;
    })
    .join();

export const filesIn = (folder: string): string[] =>
  systemFolder(folder)
    .sort()
    .map((name) => join(folder, name));

const DPKG: Format = {
  kind: "dpkg",
  listCommand: ["dpkg-query", "-Wf", `\${db:Status-Status} \${Package} \${Architecture} \${Version}\n`],
  architectureMark: ":",
  compare: compareDebian,
  files: () => ["/var/lib/dpkg/status", "/var/lib/dpkg/updates"],
  provisions: () =>
    ask(["dpkg-query", "-Wf", `\${db:Status-Status},\${Provides}\n`])
      .split("\n")
      .filter((line) => line.startsWith("installed,"))
      .flatMap((line) => line.split(",").slice(1))
      .map((provision) => provision.trim().replace(/ .*/, "")),
};

export const RPM_VERSION_FORMAT = "%|EPOCH?{%{EPOCH}:}|%{VERSION}-%{RELEASE}";
let rpmFolder: string | undefined;

const RPM: Format = {
  kind: "rpm",
  listCommand: ["rpm", "-qa", "--queryformat", `installed %{NAME} %{ARCH} ${RPM_VERSION_FORMAT}\n`],
  architectureMark: ".",
  compare: compareRpm,
  files() {
    rpmFolder ??= ask(["rpm", "--eval", "%{_dbpath}"]);
    return ["rpmdb.sqlite", "rpmdb.sqlite-wal", "Packages", "Packages.db"].map((name) => `${rpmFolder}/${name}`);
  },
  provisions: () => ask(["rpm", "-qa", "--queryformat", "[%{PROVIDENAME}\n]"]).split("\n"),
};

const FORMATS = new Map([
  ["Debian", DPKG],
  ["RedHat", RPM],
  ["Suse", RPM],
]);

const INSTALLED = new Set(["installed", "triggers-awaited", "triggers-pending"]);
const ANY_ARCHITECTURE = ["all", "noarch", "(none)"];

let cache:
  | { readonly stamp: string; inventory?: Inventory; provisions?: ReadonlySet<string>; holds?: ReadonlySet<string> }
  | undefined;

export const withoutZeroEpoch = (version: string): string => version.replace(/^0:/, "");

export class PackageDatabase {
  readonly kind: Format["kind"];
  readonly compare: CompareVersions;
  private readonly format: Format;
  private readonly nativeArchitectures: readonly string[];

  constructor(grains: Dict) {
    const family = str(grains.get("os_family") ?? "");
    const format = FORMATS.get(family);
    if (!format) throw new Failure(`The pkg module knows dpkg and rpm, and this host's os_family is '${family}'.`);
    this.format = format;
    this.kind = format.kind;
    this.compare = format.compare;
    this.nativeArchitectures = [str(grains.get("osarch") ?? ""), ...ANY_ARCHITECTURE];
  }

  inventory(): Inventory {
    const current = this.currentCache();
    current.inventory ??= this.read();
    return current.inventory;
  }

  versionsOf(name: string): readonly string[] {
    return this.inventory().installed.get(name) ?? [];
  }

  /** Whether an installed package answers to this name. */
  provides(name: string): boolean {
    if (name.startsWith("/")) return this.kind === "rpm" && query(["rpm", "-qf", name]).retcode === 0;
    const current = this.currentCache();
    current.provisions ??= new Set(this.format.provisions());
    return current.provisions.has(name);
  }

  /** Packages that are not installed can be held too. */
  heldByDpkg(): ReadonlySet<string> {
    const current = this.currentCache();
    current.holds ??= new Set(
      Array.from(ask(["dpkg", "--get-selections", "*"]).matchAll(/^(\S+)\s+hold$/gm), ([, name = ""]) =>
        this.normalize(name),
      ),
    );
    return current.holds;
  }

  /** The name as the inventory has it: without the host's own architecture. */
  normalize(name: string): string {
    const at = name.lastIndexOf(this.format.architectureMark);
    return at > 0 && this.nativeArchitectures.includes(name.slice(at + 1)) ? name.slice(0, at) : name;
  }

  /** For after a transaction of our own, which may fall within one tick of the file system's clock. */
  forget(): void {
    cache = undefined;
  }

  private currentCache(): NonNullable<typeof cache> {
    const stamp = stampOfFiles(this.format.files());
    if (cache?.stamp !== stamp) cache = { stamp };
    return cache;
  }

  private read(): Inventory {
    const installed = new Map<string, string[]>();
    const residual = new Map<string, string[]>();
    for (const line of ask(this.format.listCommand).split("\n")) {
      const [status = "", bareName, architecture, version = ""] = line.split(" ");
      if (!bareName || status === "not-installed") continue;
      const name = architecture ? this.normalize(bareName + this.format.architectureMark + architecture) : bareName;
      const list = INSTALLED.has(status) ? installed : residual;
      list.set(name, [...(list.get(name) ?? []), withoutZeroEpoch(version)].sort(this.compare));
    }
    return { installed, residual };
  }
}
