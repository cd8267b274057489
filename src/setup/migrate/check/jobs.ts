// What the jobs in Salt's cache say about the functions and SLS files that each minion needs.
import type { Registry } from "../../../declare/context.ts";
import { repr, str } from "../../../value/repr.ts";
import { type Dict, isDict, itemsOf } from "../../../value/value.ts";
import type { SaltConfig } from "../salt-config.ts";
import { type Finding, type Findings, lack } from "./findings.ts";
import { type CachedCall, cachedCalls } from "./salt-cache.ts";
import { type Abilities, returnerLacks } from "./uses.ts";

/** SLS files that were applied by name. */
export interface NamedRun {
  readonly names: readonly string[];
  readonly saltenv: string;
  readonly pillar: Dict | undefined;
}

export interface JobNeeds {
  readonly lacks: Map<string, Finding>;
  readonly runs: Map<string, NamedRun>;
}

export function readJobs(salt: SaltConfig, abilities: Abilities, findings: Findings) {
  const byMinion = new Map<string, JobNeeds>();
  const ownLacks = new Map<string, Finding>();
  let count = 0;
  for (const call of cachedCalls(salt, findings)) {
    count++;
    const { fun } = call;
    if (/^(runner|wheel)\./.test(fun)) {
      const name = fun.replace(/^runner\./, "");
      const message = `There is no runner '${name}', which the job cache shows in use.`;
      if (!abilities.hasRunner(name)) ownLacks.set(name, lack("runner", name, message));
      continue;
    }
    const lacks = lacksOf(call, abilities.registry);
    const run = namedRunOf(call);
    for (const id of call.minions) {
      const needs = byMinion.getOrInsertComputed(id, () => ({ lacks: new Map(), runs: new Map() }));
      for (const found of lacks)
        if (!needs.lacks.has(found.name) && call.wasAvailableOn(id)) needs.lacks.set(found.name, found);
      // Runs that differ only in their pillar are many, and need the same.
      if (run) needs.runs.set(repr([run.saltenv, ...run.names]), run);
    }
  }
  findings.add(...ownLacks.values());
  return { byMinion, count };
}

const PLACE = "the job cache";

function lacksOf({ fun, positional, keywords, returners }: CachedCall, registry: Registry): Finding[] {
  const lacks = returnerLacks(returners, PLACE);
  if (!registry.findFunction(fun)) return [...lacks, lack("function", fun, `There is no function '${fun}'.`, PLACE)];
  const state = fun === "state.single" && (keywords.get("fun") ?? positional[0]);
  if (typeof state !== "string" || registry.findState(state)) return lacks;
  return [...lacks, lack("state", state, `There is no state '${state}'.`, PLACE)];
}

function namedRunOf({ fun, positional, keywords }: CachedCall): NamedRun | undefined {
  const at = ["state.apply", "state.sls", "state.test"].includes(fun) ? 0 : fun === "state.sls_id" ? 1 : undefined;
  const mods = at === undefined ? undefined : (keywords.get("mods") ?? positional[at]);
  if (!mods) return undefined;
  const pillar = keywords.get("pillar");
  return {
    names: (itemsOf(mods) ?? str(mods).split(",")).map((name) => str(name).trim()),
    saltenv: str(keywords.get("saltenv") ?? "base"),
    pillar: isDict(pillar) ? pillar : undefined,
  };
}
