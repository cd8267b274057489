// What pkg needs from a package manager, and the choice of one for a host.
import type { Context } from "../../declare/context.ts";
import { Failure } from "../../value/failure.ts";
import type { Value } from "../../value/value.ts";
import { Apt } from "./apt.ts";
import type { InstallOptions, RepositoryOptions, UpgradeOptions } from "./arguments.ts";
import { PackageDatabase, stampOfFiles } from "./database.ts";
import { Dnf } from "./dnf.ts";

/** One package to install: an exact version, a local file, or else whatever the manager prefers. */
export interface Order {
  readonly name: string;
  readonly version?: string | undefined;
  readonly file?: string | undefined;
  readonly action: "install" | "upgrade" | "downgrade" | "reinstall";
}

export interface Offer {
  /** What would be installed if no version were named. */
  readonly candidate: string | undefined;
  /** Newest first. */
  readonly versions: readonly string[];
}

export interface PackageManager {
  readonly database: PackageDatabase;
  /** How a package file's name must end. */
  readonly fileSuffix: string;
  /** What `changes` calls a package that is not held. */
  readonly unheldWord: string;
  /** Whether naming a held package is enough to change it. */
  readonly overridesHolds: boolean;
  /** The files that say which repositories there are. */
  repositoryFiles(): string[];
  refresh(options: RepositoryOptions & { readonly failhard?: boolean }): Value;
  /** Names that no repository has, virtual ones among them, are left out. */
  offers(names: readonly string[], options: InstallOptions): Map<string, Offer>;
  upgrades(options: UpgradeOptions): Map<string, string>;
  versionOfFile(path: string): string;
  install(orders: readonly Order[], options: InstallOptions): void;
  /** No names means all. */
  upgrade(names: readonly string[], options: UpgradeOptions): void;
  remove(packages: readonly Pick<Order, "name" | "version">[], purges: boolean, options: InstallOptions): void;
  /** The packages that were installed for others, and that none needs any more. */
  unneeded(): string[];
  /** The package files that a download has left in the cache. */
  cachedFiles(name: string): string[];
  holds(): ReadonlySet<string>;
  setHolds(names: readonly string[], isHeld: boolean): void;
}

export function managerFor(context: Context): PackageManager {
  const database = new PackageDatabase(context.grains);
  if (database.kind === "dpkg") return new Apt(database, context);
  if (context.grains.get("os_family") === "RedHat") return new Dnf(database, context);
  throw new Failure("Packages are managed through apt, dnf or yum. On this host, pkg can only list them.");
}

/** The repositories as they were at this job's last refresh. */
let refreshedStamp: string | undefined;

export function refresh(manager: PackageManager, options: Parameters<PackageManager["refresh"]>[0]): Value {
  const report = manager.refresh(options);
  refreshedStamp = stampOfFiles(manager.repositoryFiles());
  return report;
}

/** A state that does not say refreshes once a run, and again after the repositories have changed. */
export const isRefreshDue = (manager: PackageManager, asked: boolean | undefined): boolean =>
  asked ?? refreshedStamp !== stampOfFiles(manager.repositoryFiles());

/** For each name, the candidate if it is newer than what is installed, and otherwise "". */
export function newerVersions(
  manager: PackageManager,
  names: readonly string[],
  options: RepositoryOptions & { readonly show_installed?: boolean },
): Map<string, string> {
  const { database } = manager;
  const offers = manager.offers(names, options);
  return new Map(
    names.map((name) => {
      const candidate = offers.get(name)?.candidate ?? "";
      const isInstalled = database.versionsOf(name).some((version) => database.compare(version, candidate) >= 0);
      return [name, isInstalled && !options.show_installed ? "" : candidate];
    }),
  );
}
