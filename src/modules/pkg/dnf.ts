// dnf, or yum where there is no dnf, for Red Hat's family.
import { basename } from "node:path";
import { limits } from "../../config/limits.ts";
import type { Context } from "../../declare/context.ts";
import { findProgram } from "../../host/program-path.ts";
import { type Answer, operand, query } from "../../host/query.ts";
import { Failure, Missing } from "../../value/failure.ts";
import type { InstallOptions, RepositoryOptions, UpgradeOptions } from "./arguments.ts";
import { ask, filesIn, type PackageDatabase, RPM_VERSION_FORMAT, stampOfFiles, withoutZeroEpoch } from "./database.ts";
import type { Offer, Order, PackageManager } from "./manager.ts";
import { inOwnScope, runWhenUnlocked, variablesOf, when } from "./run.ts";

export const REPO_FOLDER = "/etc/yum.repos.d";
const LOCK_LISTS = [
  "/etc/dnf/plugins/versionlock.list",
  "/etc/yum/pluginconf.d/versionlock.list",
  "/etc/dnf/versionlock.toml",
];
/** The status of `check-update` when there are some. */
const HAS_UPDATES = 100;

/** Starting dnf takes most of a second, so its list of locks is kept until their file changes. */
let knownHolds: { readonly stamp: string; readonly names: ReadonlySet<string> } | undefined;

function repositoryWords(options: RepositoryOptions): string[] {
  const { disablerepo = [], enablerepo = [], disableexcludes, setopt = [] } = options;
  const only = options.fromrepo || options.repo;
  return [
    ...(only ? ["*"] : disablerepo).map((name) => `--disablerepo=${name}`),
    ...(only ? [only] : enablerepo).map((name) => `--enablerepo=${name}`),
    ...when(disableexcludes, `--disableexcludes=${disableexcludes}`),
    ...setopt.flatMap((settings) => settings.split(/,(?=[\w.*-]+=)/)).map((setting) => `--setopt=${setting}`),
  ];
}

const selectionWords = ({ security, exclude = [] }: UpgradeOptions): string[] => [
  ...when(security, "--security"),
  ...exclude.map((name) => `--exclude=${name}`),
];

/** An architecture goes after the version: `zlib-1.2-3.i686`. */
function specOf({ name, version }: Pick<Order, "name" | "version">): string {
  if (!version) return name;
  const [, bare = name, architecture = ""] =
    /^(.*)(\.(?:i[3-6]86|x86_64|aarch64|armv7hl|ppc64(?:le)?|s390x?))$/.exec(name) ?? [];
  return `${bare}-${version}${architecture}`;
}

export class Dnf implements PackageManager {
  readonly fileSuffix = ".rpm";
  readonly unheldWord = "";
  readonly overridesHolds = false;

  constructor(
    readonly database: PackageDatabase,
    private readonly context: Context,
  ) {}

  private get program(): string {
    return !findProgram("dnf") && findProgram("yum") ? "yum" : "dnf";
  }

  repositoryFiles(): string[] {
    return filesIn(REPO_FOLDER);
  }

  /** True if there are upgrades, and None if not. */
  refresh(options: RepositoryOptions): true | null {
    runWhenUnlocked(this.command([...repositoryWords(options), "clean", "expire-cache"]));
    return this.upgrades(options).size > 0 || null;
  }

  offers(names: readonly string[], options: InstallOptions): Map<string, Offer> {
    if (names.length === 0) return new Map();
    // A lock hides every other version.
    const unlocked = when(options.update_holds, "--disableplugin=versionlock");
    const answer = this.inquire([...repositoryWords(options), ...unlocked, "list", "--showduplicates", ...names]);
    if (answer.retcode !== 0 && !/No match/i.test(answer.stderr)) throw this.failure(answer);
    const byName = Map.groupBy(this.rowsOf(answer.stdout), ([name]) => name);
    return new Map(
      Array.from(byName, ([name, rows]) => {
        const versions = [...new Set(rows.map(([, version]) => version))].sort(this.database.compare).reverse();
        return [name, { candidate: versions[0], versions }];
      }),
    );
  }

  upgrades(options: UpgradeOptions): Map<string, string> {
    const answer = this.inquire([...repositoryWords(options), "check-update", ...selectionWords(options)]);
    if (answer.retcode !== 0 && answer.retcode !== HAS_UPDATES) throw this.failure(answer);
    return new Map(this.rowsOf(answer.stdout.replace(/^Obsoleting .*/ms, "")));
  }

  versionOfFile(path: string): string {
    return withoutZeroEpoch(ask(["rpm", "-qp", "--nosignature", "--queryformat", RPM_VERSION_FORMAT, path]));
  }

  install(orders: readonly Order[], options: InstallOptions): void {
    // Asked for an exact version, dnf's `install` goes either way, and keeps other kernels. Yum's only goes up.
    const verbOf = ({ action, version }: Order) => {
      if (action === "downgrade") return this.program === "yum" ? action : "install";
      return action === "upgrade" && version ? "install" : action;
    };
    for (const [verb, group] of Map.groupBy(orders, verbOf)) {
      this.transact(
        verb,
        group.map((order) => order.file ?? specOf(order)),
        options,
      );
    }
  }

  upgrade(names: readonly string[], options: UpgradeOptions): void {
    this.transact("upgrade", [...selectionWords(options), ...names], options);
  }

  remove(packages: readonly Pick<Order, "name" | "version">[], _purges: boolean, options: InstallOptions): void {
    this.transact("remove", packages.map(specOf), options);
  }

  unneeded(): string[] {
    const answer = this.inquire(["repoquery", "--unneeded", "--queryformat", "%{name}.%{arch}\n"]);
    if (answer.retcode !== 0) throw this.failure(answer);
    return (answer.stdout.match(/\S+/g) ?? []).map((name) => this.database.normalize(name));
  }

  cachedFiles(name: string): string[] {
    const yumCaches = filesIn("/var/cache/yum").flatMap(filesIn);
    return ["/var/cache/dnf", "/var/cache/libdnf5", ...yumCaches]
      .flatMap(filesIn)
      .flatMap((repository) => filesIn(`${repository}/packages`))
      .filter((path) => basename(path).replace(/-[^-]+-[^-]+\.rpm$/, "") === name);
  }

  /** The packages of a group, under `mandatory`, `default`, `optional` and `conditional`. */
  group(name: string, options: RepositoryOptions): Map<string, string[]> {
    const answer = this.inquire([...repositoryWords(options), "group", "info", operand("a group's name", name)]);
    const lists = answer.stdout.matchAll(/^ (\w+) Packages:\n((?: {2,}.*\n?)*)/gm);
    const members = new Map(
      Array.from(lists, ([, kind = "", names = ""]) => [kind.toLowerCase(), names.match(/\w\S*/g) ?? []]),
    );
    if (members.size === 0)
      throw new Missing(`No repository has a group of packages named '${name}'. ${answer.stderr}`.trim());
    return members;
  }

  holds(): ReadonlySet<string> {
    const stamp = stampOfFiles(LOCK_LISTS);
    if (knownHolds?.stamp === stamp) return knownHolds.names;
    const answer = this.inquire(["versionlock", "list"]);
    const lacksPlugin = /No such command/.test(answer.stderr + answer.stdout);
    if (answer.retcode !== 0 && !lacksPlugin) throw this.failure(answer);
    // dnf 4 prints `name-0:1.2-3.*`, yum `0:name-1.2-3.*`, and dnf 5 a paragraph.
    const rows = answer.stdout.matchAll(/^(?:\d+:)?([^\s!]\S*)-[^\s-]+-[^\s-]+$|^Package name: (\S+)/gm);
    knownHolds = { stamp, names: new Set(Array.from(rows, ([, name, labelled]) => name ?? labelled ?? "")) };
    return knownHolds.names;
  }

  setHolds(names: readonly string[], isHeld: boolean): void {
    const patterns = !isHeld && this.program === "yum" ? names.map((name) => `*:${name}-[0-9]*`) : names;
    const answer = this.inquire(["versionlock", isHeld ? "add" : "delete", ...patterns]);
    knownHolds = undefined;
    if (/No such command/.test(answer.stderr + answer.stdout)) {
      throw new Missing(`Holding packages needs ${this.program}'s versionlock plugin, which is not installed.`);
    }
    if (answer.retcode !== 0) throw this.failure(answer);
  }

  /** A long name pushes the rest of its row onto the next line. */
  private rowsOf(listing: string): [name: string, version: string][] {
    return Array.from(listing.matchAll(/^(\S+\.\w+)\s+(\S+-\S+)\s+\S+/gm), ([, name = "", version = ""]) => [
      this.database.normalize(name),
      withoutZeroEpoch(version),
    ]).filter((row): row is [string, string] => !row[0]?.endsWith(".src"));
  }

  /** Left to itself, dnf would wait for the lock without end. */
  private command(words: readonly string[]): string[] {
    return [this.program, "-y", "--setopt=exit_on_lock=True", ...words];
  }

  private inquire(words: readonly string[]): Answer {
    return query([this.program, "-q", "-y", ...words], { timeoutMs: limits.packageQueryMsMax });
  }

  private failure({ retcode, stdout, stderr }: Answer): Failure {
    return new Failure(`${this.program} exited with ${retcode}: ${stderr || stdout}`);
  }

  private transact(verb: string, operands: readonly string[], options: InstallOptions): void {
    const { install_recommends: recommends } = options;
    const argv = this.command([
      ...repositoryWords(options),
      ...when(options.skip_verify, "--nogpgcheck"),
      ...when(recommends !== undefined, `--setopt=install_weak_deps=${recommends}`),
      verb,
      ...when(options.downloadonly, "--downloadonly"),
      ...operands,
    ]);
    runWhenUnlocked(inOwnScope(argv, this.context), { env: variablesOf(options.env) });
  }
}
