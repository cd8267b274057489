// The arguments that every state takes, because the engine acts on them.
import { str } from "../value/repr.ts";
import { isDict, type Value } from "../value/value.ts";

/** The requisites that order a run, in the order in which their targets are run. */
export const ORDERING_REQUISITES = [
  "require",
  "require_any",
  "watch",
  "watch_any",
  "prereq",
  "onfail",
  "onfail_any",
  "onfail_all",
  "onchanges",
  "onchanges_any",
] as const;

export type Requisite = (typeof ORDERING_REQUISITES)[number];

/** Each `_in` form that the compiler turns round, and the requisite that its targets get. */
export const REVERSED_REQUISITES: ReadonlyMap<Value, Requisite> = new Map([
  ["require_in", "require"],
  ["watch_in", "watch"],
  ["prereq_in", "prereq"],
  ["onfail_in", "onfail"],
  ["onchanges_in", "onchanges"],
]);

/** `extend` adds to these lists, and replaces any other argument. */
export const APPENDED_REQUISITES: ReadonlySet<Value> = new Set([...ORDERING_REQUISITES, "listen", "prerequired"]);

export const ALL_REQUISITES: ReadonlySet<Value> = new Set([
  ...APPENDED_REQUISITES,
  ...REVERSED_REQUISITES.keys(),
  "listen_in",
  "use",
  "use_in",
]);

export const CONDITIONS = ["onlyif", "unless", "creates"] as const;

export const GLOBAL_ARGUMENTS: ReadonlySet<Value> = new Set([
  ...ALL_REQUISITES,
  ...CONDITIONS,
  "check_cmd",
  "cmd_opts_exclude",
  "failhard",
  "fire_event",
  "no_log",
  "order",
  "parallel",
  "reload_grains",
  "reload_modules",
  "reload_pillar",
  "retry",
  "runas",
  "saltenv",
  "umask",
]);

/** One entry of a requisite's list. */
export interface Reference {
  /** A state module; `sls` for every state of a file; or `id` for any module. */
  readonly module: string;
  /** An ID, a name or an SLS. */
  readonly target: string;
}

/** Undefined unless the entry is `target` or `module: target`. */
export function referenceOf(entry: Value): Reference | undefined {
  if (typeof entry === "string") return { module: "id", target: entry };
  const [module, target] = (isDict(entry) && entry.entries().next().value) || [];
  if (typeof module !== "string" || target === undefined || typeof target === "object") return undefined;
  return { module: module.replace(/\..*/s, ""), target: str(target) };
}

export const referenceText = ({ module, target }: Reference): string =>
  module === "id" ? target : `${module}: ${target}`;
