// Applies `extend` and `exclude`.
import { compileFnmatch } from "../../formats/fnmatch.ts";
import { str } from "../../value/repr.ts";
import { isDict, itemsOf, type Value } from "../../value/value.ts";
import { APPENDED_REQUISITES, referenceOf } from "../keywords.ts";
import type { Origin, Problems } from "../problems.ts";
import { type Argument, type Declaration, declarationsOf, type High } from "./high.ts";
import { DeclarationLookup } from "./lookup.ts";

/** The entries of a requisite. A mapping stands for one entry a key. */
export function requisiteEntries(value: Value | undefined): readonly Value[] {
  return isDict(value) ? Array.from(value, (pair) => new Map([pair])) : (itemsOf(value) ?? []);
}

/** The lists may be shared through YAML anchors, so they are replaced and never changed. */
export function appendRequisite({ args }: Declaration, key: Value, added: Argument): void {
  const present = args.get(key);
  const value = [...requisiteEntries(present?.value), ...requisiteEntries(added.value)];
  args.set(key, { value, locate: (present ?? added).locate });
}

/** Tells whether a file is excluded as a whole. Such a file changes no other state either. */
export function excludedFiles({ exclusions }: High): (origin: Origin) => boolean {
  const globs = exclusions.flatMap((entry) => (isDict(entry) ? (entry.get("sls") ?? []) : entry));
  const matchers = globs.map((glob) => compileFnmatch(str(glob)));
  return ({ sls }) => sls !== undefined && matchers.some((matches) => matches(sls));
}

export function applyExclusions(high: High): void {
  if (high.exclusions.length === 0) return;
  const isExcluded = excludedFiles(high);
  for (const reference of high.exclusions.filter(isDict).map(referenceOf)) {
    if (reference?.module === "id") high.blocks.delete(reference.target);
  }
  for (const [id, { origin }] of high.blocks) if (isExcluded(origin)) high.blocks.delete(id);
}

export function applyExtensions(high: High, problems: Problems): void {
  const lookup = new DeclarationLookup(high);
  const isExcluded = excludedFiles(high);
  for (const extension of declarationsOf(high.extensions)) {
    const { id, module, origin, locate } = extension;
    if (isExcluded(origin)) continue;
    const block = high.blocks.get(id);
    const targets = block ? [block.declarations.get(module)] : lookup.find({ module, target: id });
    const [target] = targets;
    if (target && targets.length === 1) {
      extend(target, extension);
    } else if (block && extension.fun !== undefined) {
      block.declarations.set(module, { ...extension, origin: block.origin });
    } else if (block) {
      problems.error("structure", `The ID '${id}' has no '${module}' state to extend.`, locate, origin);
    } else {
      const why = target
        ? `${targets.length} states have that name. Use an ID.`
        : `no loaded state has that ID or name. Is its SLS included?${problems.suggest(id, () => high.blocks.keys())}`;
      problems.error("structure", `Cannot extend '${id}': ${why}`, locate, origin);
    }
  }
}

function extend(target: Declaration, extension: Declaration): void {
  target.fun = extension.fun ?? target.fun;
  for (const [key, argument] of extension.args) {
    if (key === "name") target.args.delete("names");
    if (APPENDED_REQUISITES.has(key)) appendRequisite(target, key, argument);
    else target.args.set(key, argument);
  }
}
