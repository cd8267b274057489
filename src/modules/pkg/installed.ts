// The states that put packages in place: `installed` and `latest`.
import { defineState, type Plan, type StateContext, unchanged } from "../../declare/state.ts";
import { type ArgValues, arg } from "../../value/arg.ts";
import { Missing } from "../../value/failure.ts";
import type { Dict } from "../../value/value.ts";
import {
  flag,
  installOptions,
  keywordsFrom,
  namesOf,
  pkgs,
  type RepositoryOptions,
  sources,
  type Target,
  targetKeyword,
  targetsOf,
  version,
} from "./arguments.ts";
import { delegate, oldAndNew } from "./changes.ts";
import { satisfies } from "./constraint.ts";
import { holdChange, holdsToChange } from "./holds.ts";
import { locate } from "./install.ts";
import { isRefreshDue, managerFor, newerVersions, type PackageManager, refresh } from "./manager.ts";

const shared = {
  name: arg.string("The package."),
  pkgs,
  refresh: arg
    .boolean("Refresh the package lists first. By default, once a run and after a repository has changed.")
    .optional(),
  ...installOptions,
  resolve_capabilities: flag("Not needed: a name that only other packages provide is always accepted."),
};

const installedArguments = {
  ...shared,
  version: arg.string(`${version.parts.doc} \`latest\` is the newest that there is.`).optional(),
  sources,
  allow_updates: flag("Accept an installed version that is newer than `version`."),
  pkg_verify: arg.unsupported("Check files with `rpm -V` in an `unless`, and set `reinstall`."),
};

/** The package lists, as one state sees them. They are a cache, so a dry run refreshes them too, as Salt's does. */
class Lists {
  private isRefreshed = false;

  constructor(
    private readonly manager: PackageManager,
    private readonly args: RepositoryOptions & { readonly refresh: boolean | undefined },
  ) {}

  get isStale(): boolean {
    return !this.isRefreshed && isRefreshDue(this.manager, this.args.refresh);
  }

  newerVersion(names: readonly string[]): Map<string, string> {
    if (names.length > 0) this.freshen();
    return newerVersions(this.manager, names, this.args);
  }

  /** A real package is wanted for itself, even if another that is installed provides its name. */
  isMetVirtually(name: string): boolean {
    const isUnknown = () => !this.manager.offers([name], this.args).has(name);
    if (!this.manager.database.provides(name) || !isUnknown()) return false;
    return !this.freshen() || isUnknown();
  }

  /** Whether it had to. */
  private freshen(): boolean {
    if (!this.isStale) return false;
    refresh(this.manager, this.args);
    this.isRefreshed = true;
    return true;
  }
}

interface Found {
  readonly targets: readonly Target[];
  /** The targets that need the package manager. */
  readonly unmet: readonly Target[];
  /** The others, whose hold is not as wanted. */
  readonly misheld: readonly string[];
  readonly holdChange: Dict;
  readonly refreshes: boolean;
  readonly saltenv: string;
}

type SharedArguments = ArgValues<typeof shared>;

function survey(
  args: SharedArguments,
  context: StateContext,
  unmetAmong: (targets: readonly Target[], manager: PackageManager, lists: Lists) => Target[],
): Found {
  const manager = managerFor(context);
  const lists = new Lists(manager, args);
  const targets = targetsOf(args, manager.database).filter(
    ({ name }) => !args.only_upgrade || manager.database.versionsOf(name).length > 0,
  );
  const unmet = unmetAmong(targets, manager, lists);
  const met = namesOf(targets).filter((name) => !namesOf(unmet).includes(name));
  return {
    targets,
    unmet,
    misheld: args.hold === undefined ? [] : holdsToChange(manager, met, args.hold),
    holdChange: holdChange(manager, args.hold === true),
    refreshes: unmet.length > 0 && lists.isStale,
    saltenv: context.saltenv,
  };
}

function planInstall(args: SharedArguments, found: Found, predicted: Dict): Plan {
  const { targets, unmet, misheld } = found;
  const holdVerb = args.hold ? "held" : "released";
  const comment = (tense: string) =>
    [
      ...(unmet.length > 0 ? [`${tense} installed or updated: ${namesOf(unmet).join(", ")}`] : []),
      ...(misheld.length > 0 ? [`${tense} ${holdVerb}: ${misheld.join(", ")}`] : []),
    ].join("\n");
  if (unmet.length + misheld.length === 0) {
    return unchanged(targets.length > 0 ? `Already installed: ${namesOf(targets).join(", ")}` : "No package is named");
  }
  const keywords = new Map([...keywordsFrom(installOptions, args), targetKeyword(unmet)]);
  keywords.set("refresh", found.refreshes).set("saltenv", found.saltenv);
  const report = { pending: comment("Would be"), predicted, done: comment("Now") };
  const plan = delegate("pkg.install", keywords, report);
  if (misheld.length === 0) return plan;
  const holding = {
    op: "call",
    name: args.hold ? "pkg.hold" : "pkg.unhold",
    keywords: new Map([["pkgs", [...misheld]]]),
  } as const;
  const installs = unmet.length > 0 ? plan.steps : [];
  return {
    ...plan,
    steps: [holding, ...installs],
    applied(results) {
      const outcome = plan.applied(results.slice(1));
      const holds = misheld.map((name) => [name, found.holdChange] as const);
      return { ...outcome, changes: new Map([...outcome.changes, ...holds]) };
    },
  };
}

export const installed = defineState({
  doc: "Keep packages installed, with apt or with dnf or yum.",
  args: installedArguments,
  observe: (args, context) =>
    survey(args, context, (targets, manager, lists) => {
      const { database } = manager;
      const newer = lists.newerVersion(namesOf(targets.filter((target) => target.version === "latest")));
      return targets.flatMap((target): Target[] => {
        const present = database.versionsOf(target.name);
        const source = target.source && locate(context, target.source, { ...args, saltenv: context.saltenv });
        if (present.length === 0)
          return !source && !target.version && lists.isMetVirtually(target.name) ? [] : [target];
        if (args.reinstall) return [target];
        if (source) {
          const file = source.fetch();
          return present.includes(manager.versionOfFile(file)) ? [] : [{ ...target, source: file }];
        }
        const { version: constraint } = target;
        if (constraint === "latest") return newer.get(target.name) ? [target] : [];
        return !constraint || present.some((own) => satisfies(own, constraint, database.compare, args)) ? [] : [target];
      });
    }),
  plan: (args, found) =>
    planInstall(args, found, new Map(found.unmet.map(({ name }) => [name, oldAndNew("", "installed")]))),
});

export const latest = defineState({
  doc: "Keep packages installed at the newest version that the repositories offer. A dry run refreshes their lists too.",
  args: { ...shared, sources: arg.unsupported("A file has one version: use pkg.installed.", null) },
  observe: ({ sources: _, ...args }, context) =>
    survey(args, context, (targets, { database }, lists) => {
      const newer = lists.newerVersion(namesOf(targets));
      const unknown = namesOf(targets).filter(
        (name) => !newer.get(name) && database.versionsOf(name).length === 0 && !database.provides(name),
      );
      if (unknown.length > 0) throw new Missing(`No repository has a package named ${unknown.join(" or ")}.`);
      return targets.flatMap(({ name }) => (newer.get(name) ? [{ name, version: newer.get(name) }] : []));
    }),
  plan: (args, found) => planInstall(args, found, new Map()),
});
