// The arguments that pkg's states and functions share, and the packages that they name.
import { operand } from "../../host/query.ts";
import { type ArgTable, type ArgValues, arg } from "../../value/arg.ts";
import { Failure } from "../../value/failure.ts";
import { str } from "../../value/repr.ts";
import { type Dict, dict, isDict, itemsOf, numberOf, type Value } from "../../value/value.ts";
import type { PackageDatabase } from "./database.ts";

export interface Target {
  readonly name: string;
  /** A constraint, or `latest`. */
  readonly version?: string | undefined;
  /** The address of a package file. */
  readonly source?: string | undefined;
}

type Pair = readonly [name: string, detail: string | undefined];

const isScalar = (value: Value): boolean => typeof value === "string" || numberOf(value) !== undefined;

function toPairs(value: Value): Pair[] | undefined {
  const entries = (itemsOf(value) ?? [value]).flatMap((item): [Value, Value][] =>
    isDict(item) ? [...item] : [[item, null]],
  );
  if (!entries.every(([name, detail]) => isScalar(name) && (detail === null || isScalar(detail)))) return undefined;
  return entries.map(([name, detail]) => [str(name), detail === null ? undefined : str(detail)]);
}

export const pkgs = arg
  .custom("Several packages, in place of `name`.", "a list of names or of `name: version` pairs", toPairs)
  .optional();

export const sources = arg
  .custom(
    "Package files, in place of `name`: each name with a salt://, http(s):// or local address.",
    "a list of `name: address` pairs",
    (value) => {
      const pairs = toPairs(value);
      return pairs?.every(([, address]) => address) ? pairs : undefined;
    },
  )
  .optional();

export const version = arg.string("A version, a glob such as `1.2*`, or conditions such as `>=1.2,<2`.").optional();
export const normalize = arg.boolean("Drop the host's own architecture from the end of a name.").default(true);
export const ignore_epoch = arg
  .boolean("Compare versions without their epochs. By default, so for an exact version that has none.")
  .optional();

export const flag = (doc: string) => arg.boolean(doc).default(false);

/** Which repositories count. */
export const repositoryOptions = {
  fromrepo: arg.string("apt: the release to prefer. dnf: the only repository to use.").optional(),
  repo: arg.string("An older name for `fromrepo`.").optional(),
  cache_valid_time: arg.number("Skip a refresh if the last was fewer seconds ago than this (apt).").default(0),
  enablerepo: arg.strings("Repositories to turn on for this call (dnf).").default([]),
  disablerepo: arg.strings("Repositories to turn off for this call (dnf).").default([]),
  disableexcludes: arg.string("Whose `exclude` settings to ignore: `all`, `main` or a repository (dnf).").optional(),
  setopt: arg.strings("Settings for this call, each as `name=value` (dnf).").default([]),
};

/** How packages are put in place. */
export const transactionOptions = {
  ...repositoryOptions,
  skip_verify: flag("Accept packages that are not signed by a trusted key."),
  install_recommends: arg.boolean("Whether recommended packages come too. By default, as the host is set.").optional(),
  only_upgrade: flag("Leave out packages that are not installed yet."),
  force_yes: flag("Let apt downgrade, change held packages and remove essential ones."),
  force_conf_new: flag("Replace edited configuration files with the package's (apt)."),
  downloadonly: flag("Fetch the packages into the cache, and install nothing."),
  update_holds: flag("Change held packages too, and hold them again. As in Salt, apt does so for any that is named."),
  env: arg.dict("Environment variables for the package manager.").optional(),
};

export const installOptions = {
  ...transactionOptions,
  ignore_epoch,
  normalize,
  reinstall: flag("Install again what is already installed."),
  hold: arg.boolean("Hold the packages at their versions, or with False release them.").optional(),
  debconf: arg.string("The address of a file of debconf answers to load first.").optional(),
  verify_ssl: arg.boolean("Check the certificate of a server in `sources`.").default(true),
};

export const upgradeOptions = {
  ...transactionOptions,
  dist_upgrade: flag("Let apt add and remove packages to complete the upgrade."),
  allow_downgrades: flag("Let apt go back to a version that is pinned."),
  security: flag("Only upgrades that fix security faults (dnf)."),
  exclude: arg.strings("Packages to leave as they are (dnf).").default([]),
};

export type RepositoryOptions = Partial<ArgValues<typeof repositoryOptions>>;
export type InstallOptions = Partial<ArgValues<typeof installOptions>>;
export type UpgradeOptions = Partial<ArgValues<typeof upgradeOptions>>;

/** The part of a state's arguments that it hands on to a function. */
export const keywordsFrom = <Table extends ArgTable>(
  table: Table,
  args: Partial<Record<keyof Table, Value | undefined>>,
): Dict => dict(Object.fromEntries(Object.keys(table).map((key) => [key, args[key]])));

/** To apt, a last dash means "remove", and a first `?` or `~` starts a search. */
export function packageName(text: string): string {
  if (!/^[?~]|-$/.test(operand("a package's name", text))) return text;
  throw new Failure(`${JSON.stringify(text)} cannot be a package's name.`);
}

export interface Naming {
  readonly name?: string | undefined;
  readonly version?: string | undefined;
  readonly pkgs?: readonly Pair[] | undefined;
  readonly sources?: readonly Pair[] | undefined;
  readonly normalize?: boolean | undefined;
}

export function targetsOf(args: Naming, database: PackageDatabase): Target[] {
  const known = (name: string) => packageName(args.normalize === false ? name : database.normalize(name));
  if (args.pkgs?.length && args.sources?.length) throw new Failure("Give either pkgs or sources, not both.");
  if (args.sources?.length) return args.sources.map(([name, source]) => ({ name: known(name), source }));
  const pairs = args.pkgs ?? args.name?.split(",").map((name): Pair => [name.trim(), args.version]);
  if (!pairs) throw new Failure("Name a package, or give pkgs.");
  return pairs.map(([text, constraint]) => {
    const [, name = text, attached] = /^([^=<>]+)=(.+)$/.exec(text) ?? [];
    return { name: known(name), version: constraint || attached };
  });
}

/** The reverse of `targetsOf`. */
export function targetKeyword(targets: readonly Target[]): [string, Value] {
  const key = targets.some(({ source }) => source) ? "sources" : "pkgs";
  return [key, targets.map((target) => new Map([[target.name, target.source ?? target.version ?? null]]))];
}

export const namesOf = (targets: readonly Target[]): string[] => targets.map(({ name }) => name);
