// Installing: from what was asked for to exact versions and files, and the check that they arrived.
import { mkdtempSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Context } from "../../declare/context.ts";
import { hasWildcard } from "../../formats/fnmatch.ts";
import { publicUrl } from "../../host/http.ts";
import { Failure, Missing, messageOf } from "../../value/failure.ts";
import { str } from "../../value/repr.ts";
import { type Dict, isDict } from "../../value/value.ts";
import type { Source } from "../file/source.ts";
import { type InstallOptions, namesOf, type Target } from "./arguments.ts";
import { changesOf, oldAndNew } from "./changes.ts";
import { satisfies } from "./constraint.ts";
import type { PackageDatabase } from "./database.ts";
import { applyHolds, holdChange, holdsToChange } from "./holds.ts";
import type { Order, PackageManager } from "./manager.ts";

/** As in Salt, a download needs no hash here. */
export function locate(context: Context, url: string, options: { saltenv: string; verify_ssl?: boolean }): Source {
  const { findSource }: typeof import("../file/source.ts") = require("../file/source.ts");
  const { saltenv, verify_ssl = true } = options;
  const source = findSource(context, [{ url }], { saltenv, skipsVerifying: true, skipsTlsCheck: !verify_ssl });
  if (!source) throw new Missing(`${publicUrl(url)} does not exist.`);
  return source;
}

/** Each `source` among the targets must be a local file by now. */
export function installTargets(manager: PackageManager, targets: readonly Target[], options: InstallOptions): Dict {
  const { database } = manager;
  const wanted = targets.filter(({ name }) => !options.only_upgrade || database.versionsOf(name).length > 0);
  const folder = mkdtempSync(join(tmpdir(), "saltbox-packages-"));
  let orders: Order[] = [];
  try {
    const changes = changesOf(database, () =>
      withHoldsLifted(manager, namesOf(wanted), options, () => {
        orders = ordersFor(manager, wanted, folder, options);
        if (orders.length > 0) manager.install(orders, options);
        database.forget();
        if (!options.downloadonly) verify(database, orders);
      }),
    );
    for (const { name, action } of orders) {
      const version = database.versionsOf(name).join();
      if (action === "reinstall" && !changes.has(name)) changes.set(name, oldAndNew(version, version));
    }
    return changes;
  } finally {
    rmSync(folder, { recursive: true });
  }
}

function withHoldsLifted(manager: PackageManager, names: string[], options: InstallOptions, action: () => void): void {
  const mayLift = manager.overridesHolds || options.update_holds;
  const lifted = mayLift ? applyHolds(manager, names, false) : [];
  try {
    action();
  } catch (error) {
    const held = mayLift || !(error instanceof Failure) ? [] : holdsToChange(manager, names, false);
    if (held.length === 0) throw error;
    const remedy = `These are held: ${held.join(", ")}. To change them, set update_holds: True.`;
    throw new Failure(`${messageOf(error)}\n${remedy}`, { cause: error });
  } finally {
    if (lifted.length > 0) applyHolds(manager, lifted, true);
  }
}

function ordersFor(
  manager: PackageManager,
  targets: readonly Target[],
  folder: string,
  options: InstallOptions,
): Order[] {
  const { database } = manager;
  const offers = manager.offers(namesOf(targets.filter(({ version }) => version)), options);
  const choose = (name: string, constraint: string): string => {
    const { candidate, versions = [] } = offers.get(name) ?? {};
    const fits = (version: string) => satisfies(version, constraint, database.compare, options);
    // The candidate comes first, since it reflects the host's pins.
    const chosen = constraint === "latest" ? candidate : [...(candidate ? [candidate] : []), ...versions].find(fits);
    if (chosen !== undefined) return chosen;
    if (versions.length === 0) throw new Failure(`No repository has a package named ${name}.`);
    throw new Failure(`No version of ${name} fits '${constraint}'. There are: ${versions.join(", ")}.`);
  };
  return targets.flatMap(({ name, version: constraint, source }, index): Order[] => {
    // The managers tell a file from a name by its suffix, which a cached file lacks.
    const file = source && join(folder, index + manager.fileSuffix);
    if (source && file) symlinkSync(source, file);
    const version = source ? manager.versionOfFile(source) : constraint && choose(name, constraint);
    const action = actionFor(database, name, version, options);
    return action ? [{ name, version, file, action }] : [];
  });
}

function actionFor(
  database: PackageDatabase,
  name: string,
  version: string | undefined,
  { reinstall }: InstallOptions,
): Order["action"] | undefined {
  const installed = database.versionsOf(name);
  const newest = installed.at(-1);
  if (newest === undefined) return "install";
  if (!version) return reinstall ? "reinstall" : "upgrade";
  if (installed.includes(version)) return reinstall ? "reinstall" : undefined;
  return database.compare(version, newest) < 0 ? "downgrade" : "upgrade";
}

/** A manager can skip a package and still succeed. */
function verify(database: PackageDatabase, orders: readonly Order[]): void {
  const absent = orders.filter(({ name, version }) => {
    const installed = database.versionsOf(name);
    if (version) return !installed.includes(version);
    const isPattern = hasWildcard(name) || name.startsWith("@") || (database.kind === "dpkg" && /[/^]/.test(name));
    return installed.length === 0 && !isPattern && !database.provides(name);
  });
  if (absent.length === 0) return;
  const listed = absent.map(({ name, version }) => (version ? `${name} ${version}` : name)).join(", ");
  throw new Failure(`The package manager succeeded, but these are not installed: ${listed}. Are the names right?`);
}

/** As in Salt, a package that was also installed has its hold on a second line of `old` and `new`. */
export function addHolds(manager: PackageManager, names: readonly string[], isHeld: boolean, changes: Dict): void {
  for (const name of applyHolds(manager, names, isHeld)) {
    const earlier = changes.get(name);
    const merged = holdChange(manager, isHeld);
    for (const [side, word] of merged) {
      const version = isDict(earlier) ? str(earlier.get(side) ?? "") : "";
      if (version) merged.set(side, `${version}\n${str(word)}`);
    }
    changes.set(name, merged);
  }
}
