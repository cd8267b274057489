// `clean: True`: what in a folder is neither managed nor excluded.
import { dirname } from "node:path";
import { bind } from "../../declare/bind.ts";
import type { StateContext } from "../../declare/state.ts";
import type { Step } from "../../declare/steps.ts";
import { pathFilter } from "../../files/path-filter.ts";
import { canonicalFolder, entryAt } from "../../host/entry.ts";
import { arg } from "../../value/arg.ts";
import { Failure } from "../../value/failure.ts";
import { managedPath } from "./arguments.ts";
import { selectionArgs, selectServed } from "./served-tree.ts";
import { descendants, type Tree } from "./tree.ts";

export interface Stray {
  readonly relative: string;
  /** False for what merely goes with its folder. */
  readonly isOutermost: boolean;
}

/** `managed` holds relative paths. A folder stays for as long as anything in it does. */
export function findStrays(
  tree: Tree,
  managed: Iterable<string>,
  excluded: readonly string[],
  context: StateContext,
): Stray[] {
  if (tree.real === "/") throw new Failure("The root directory is never cleaned.");
  if (entryAt(tree.real)?.kind !== "directory") return [];
  const present = Array.from(descendants(tree.real, Infinity), ({ path }) => tree.relativeOf(path) ?? "");
  const isIncluded = pathFilter([], excluded);
  const kept = new Set(["."]);
  for (const path of [...managed, ...requiredPaths(tree, context), ...present.filter((each) => !isIncluded(each))]) {
    for (let current = path; !kept.has(current); current = dirname(current)) kept.add(current);
  }
  return present
    .filter((relative) => !kept.has(relative))
    .map((relative) => ({ relative, isOutermost: kept.has(dirname(relative)) }));
}

export const outermostOf = (strays: readonly Stray[]): string[] =>
  strays.filter(({ isOutermost }) => isOutermost).map(({ relative }) => relative);

export const removalStep = (tree: Tree, relative: string): Step => ({
  op: "remove",
  path: tree.realOf(relative),
  isPinned: true,
});

const requiredRecurseArgs = { ...selectionArgs, others: arg.extra("They do not bear on which paths it manages.") };

/** What the required file states manage within the tree. Of a folder, that is all in it, unless it is file.recurse's. */
function requiredPaths(tree: Tree, context: StateContext): string[] {
  const { convert } = managedPath("").parts;
  return context.required.flatMap(({ module, fun, name, saltenv = "base", args }) => {
    const path = module === "file" ? convert(name) : undefined;
    if (path === undefined) return [];
    const real = path === tree.name ? tree.real : canonicalFolder(path);
    const paths = [real];
    if (fun === "recurse") {
      const selection = selectServed(bind(requiredRecurseArgs, [], args), saltenv, context);
      return [real, ...selection.paths.map((below) => `${real}/${below}`)].flatMap(
        (each) => tree.relativeOf(each) ?? [],
      );
    }
    if (tree.relativeOf(real) !== undefined && entryAt(real)?.kind === "directory") {
      for (const below of descendants(real, Infinity)) paths.push(below.path);
    }
    return paths.flatMap((each) => tree.relativeOf(each) ?? []);
  });
}
