// apt, for Debian and its relatives.
import { basename } from "node:path";
import type { Context } from "../../declare/context.ts";
import { statOf } from "../../host/entry.ts";
import { operand } from "../../host/query.ts";
import { Failure } from "../../value/failure.ts";
import type { Dict } from "../../value/value.ts";
import type { InstallOptions, RepositoryOptions, UpgradeOptions } from "./arguments.ts";
import { ask, filesIn, type PackageDatabase, withoutZeroEpoch } from "./database.ts";
import type { Offer, Order, PackageManager } from "./manager.ts";
import { inOwnScope, runWhenUnlocked, variablesOf, when } from "./run.ts";

export const MAIN_SOURCE_LIST = "/etc/apt/sources.list";
export const SOURCE_FOLDER = "/etc/apt/sources.list.d";
export const sourceFiles = (): string[] => [MAIN_SOURCE_LIST, ...filesIn(SOURCE_FOLDER)];

const UNATTENDED = {
  APT_LISTBUGS_FRONTEND: "none",
  APT_LISTCHANGES_FRONTEND: "none",
  DEBIAN_FRONTEND: "noninteractive",
  UCF_FORCE_CONFFOLD: "1",
};

/** Otherwise apt reads an unknown name with a dot or a plus as a regular expression, and installs all that match. */
const EXACT_NAMES = ["-o", "APT::Cmd::Pattern-Only=true"];
const FORCED = ["--allow-downgrades", "--allow-remove-essential", "--allow-change-held-packages"];

function releaseWords({ fromrepo, repo }: RepositoryOptions): string[] {
  const release = fromrepo || repo;
  return release ? ["-t", operand("a release", release)] : [];
}

function transactionWords(options: InstallOptions): string[] {
  const conflicts = options.force_conf_new ? ["confnew"] : ["confold", "confdef"];
  return [
    ...conflicts.flatMap((choice) => ["-o", `DPkg::Options::=--force-${choice}`]),
    ...releaseWords(options),
    ...when(options.force_yes, ...FORCED),
    ...when(options.install_recommends === true, "--install-recommends"),
    ...when(options.install_recommends === false, "--no-install-recommends"),
    ...when(options.skip_verify, "--allow-unauthenticated"),
    ...when(options.downloadonly, "--download-only"),
  ];
}

const upgradeVerb = ({ dist_upgrade }: UpgradeOptions): string => (dist_upgrade ? "dist-upgrade" : "upgrade");

export class Apt implements PackageManager {
  readonly fileSuffix = ".deb";
  readonly unheldWord = "install";
  readonly overridesHolds = true;
  readonly repositoryFiles = sourceFiles;

  constructor(
    readonly database: PackageDatabase,
    private readonly context: Context,
  ) {}

  /** For each index: True if it was fetched, None if it was current, False if it was skipped or failed. */
  refresh({ cache_valid_time = 0, failhard }: RepositoryOptions & { readonly failhard?: boolean }): Dict {
    const report: Dict = new Map();
    const refreshedMs = statOf("/var/lib/apt/lists", true)?.mtimeMs ?? 0;
    const isRecent = cache_valid_time > 0 && Date.now() - refreshedMs < cache_valid_time * 1000;
    if (isRecent && sourceFiles().every((path) => (statOf(path, true)?.mtimeMs ?? 0) <= refreshedMs)) return report;
    const failed: string[] = [];
    const output = runWhenUnlocked(["apt-get", "-q", "update"]);
    for (const [, verdict, index = ""] of output.matchAll(/^(Get|Hit|Ign|Err)\S* (.*?)(?: \[[^[]+B\])?$/gm)) {
      report.set(index, verdict === "Hit" ? null : verdict === "Get");
      if (verdict === "Err") failed.push(index);
    }
    if (failhard && failed.length > 0) throw new Failure(`apt could not fetch ${failed.join(", ")}.`);
    return report;
  }

  offers(names: readonly string[], options: RepositoryOptions): Map<string, Offer> {
    const offers = new Map<string, Offer>();
    if (names.length === 0) return offers;
    const policy = ask(["apt-cache", "-q", ...EXACT_NAMES, ...releaseWords(options), "policy", "--", ...names]);
    for (const block of policy.split(/^(?=\S)/m)) {
      const name = /^(\S+):$/m.exec(block)?.[1];
      const candidate = /^ {2}Candidate: (\d\S*)/m.exec(block)?.[1];
      const rows = block.matchAll(/^ (?:\*{3}| {3}) (\S+) -?\d+/gm);
      const versions = Array.from(rows, ([, version = ""]) => withoutZeroEpoch(version));
      if (name && versions.length > 0)
        offers.set(name, { candidate: candidate && withoutZeroEpoch(candidate), versions });
    }
    return offers;
  }

  upgrades(options: UpgradeOptions): Map<string, string> {
    const simulation = ask(["apt-get", "--simulate", ...releaseWords(options), upgradeVerb(options)]);
    const rows = simulation.matchAll(/^Conf (\S+) \((\S+)/gm);
    return new Map(Array.from(rows, ([, name = "", version = ""]) => [name, version]));
  }

  versionOfFile(path: string): string {
    return withoutZeroEpoch(ask(["dpkg-deb", "--field", path, "Version"]));
  }

  install(orders: readonly Order[], options: InstallOptions): void {
    const has = (action: Order["action"]) => orders.some((order) => order.action === action);
    const words = [
      ...transactionWords(options),
      ...when(has("downgrade"), "--allow-downgrades"),
      ...when(has("reinstall"), "--reinstall"),
    ];
    const operands = orders.map(({ name, version, file }) => file ?? (version ? `${name}=${version}` : name));
    this.transact([...words, "install", "--", ...operands], options);
  }

  upgrade(names: readonly string[], options: UpgradeOptions): void {
    const action = names.length > 0 ? ["--only-upgrade", "install", "--", ...names] : [upgradeVerb(options)];
    const words = [...transactionWords(options), ...when(options.allow_downgrades, "--allow-downgrades")];
    this.transact([...words, ...action], options);
  }

  remove(packages: readonly Pick<Order, "name">[], purges: boolean, options: InstallOptions): void {
    this.transact([purges ? "purge" : "remove", "--", ...packages.map(({ name }) => name)], options);
  }

  unneeded(): string[] {
    const rows = ask(["apt-get", "--simulate", "autoremove"]).matchAll(/^Remv (\S+)/gm);
    return Array.from(rows, ([, name = ""]) => name);
  }

  cachedFiles(name: string): string[] {
    return filesIn("/var/cache/apt/archives").filter((path) => basename(path).startsWith(`${name.split(":")[0]}_`));
  }

  holds(): ReadonlySet<string> {
    return this.database.heldByDpkg();
  }

  setHolds(names: readonly string[], isHeld: boolean): void {
    runWhenUnlocked(["apt-mark", ...EXACT_NAMES, isHeld ? "hold" : "unhold", "--", ...names]);
  }

  private transact(words: readonly string[], { env }: InstallOptions): void {
    const argv = inOwnScope(["apt-get", "-q", "-y", ...EXACT_NAMES, ...words], this.context);
    runWhenUnlocked(argv, { env: { ...variablesOf(env), ...UNATTENDED } });
  }
}
