// Reads the pillar top files, and decides which SLS names one minion gets.
import { readSls, readSource, type SourceText } from "../files/read.ts";
import { parseSaltUrl } from "../files/url.ts";
import { renderData } from "../render/pipeline.ts";
import type { Subject } from "../target/index.ts";
import { pickSls, readTop, type Top, type TopEntry, type TopSections } from "../target/top.ts";
import { PillarFailure } from "./problems.ts";
import type { Scope } from "./scope.ts";

export interface Assignment {
  readonly environment: string;
  /** SLS names and globs, in merge order. */
  readonly names: readonly string[];
  /** Names that some entry marks `ignore_missing`. */
  readonly optional: ReadonlySet<string>;
}

/** As in Salt, a later entry for the same environment and target replaces an earlier one. */
export function loadTop(scope: Scope): TopSections {
  const { pillarenv } = scope.config;
  const merged = new Map<string, Map<string, TopEntry>>();
  for (const { sections } of environmentsToRead(scope).flatMap((environment) => topsOf(scope, environment))) {
    for (const [environment, entries] of sections) {
      if (pillarenv && environment !== pillarenv) continue;
      const targets = merged.get(environment) ?? new Map<string, TopEntry>();
      for (const entry of entries) targets.set(entry.target, entry);
      merged.set(environment, targets);
    }
  }
  const inOrder = (targets: Map<string, TopEntry>) => [...targets.values()].sort((a, b) => a.order - b.order);
  return new Map(Array.from(merged, ([environment, targets]) => [environment, inOrder(targets)]));
}

function environmentsToRead({ config, files }: Scope): string[] {
  if (config.pillarenv) return [config.pillarenv];
  if (config.pillar_source_merging_strategy === "none") return [config.saltenv ?? "base"];
  return [...new Set(["base", ...files.environments()])];
}

/** An environment's top file, then those that it includes. */
function topsOf({ config, files, host, problems }: Scope, saltenv: string): Top[] {
  const tops: Top[] = [];
  const included = new Set<string>();
  const load = (name: string, read: () => SourceText | undefined) =>
    problems.attempt(`Top file '${name}' in environment '${saltenv}'`, () => {
      const source = read();
      if (!source) return;
      const top = readTop(renderData(host, { ...source, saltenv }), source.path);
      tops.push(top);
      for (const sls of top.includes) included.add(sls);
    });
  const path = parseSaltUrl(config.state_top, saltenv)?.path ?? config.state_top.replace(/^\//, "");
  load(path, () => readSource(files, saltenv, path));
  // The set grows as it is walked, and takes no name twice.
  for (const sls of included) {
    load(sls, () => {
      const source = readSls(files, saltenv, sls);
      if (source) return source;
      throw new PillarFailure("it is included, but does not exist.");
    });
  }
  return tops;
}

/** `onGrainMatch` is told if a target depends on a grain that the minion chooses. */
export function assign(scope: Scope, sections: TopSections, onGrainMatch: () => void): Assignment[] {
  const { config, subject, problems, log } = scope;
  const watched: Subject = {
    ...subject,
    grain(key) {
      if (key !== "id") onGrainMatch();
      return subject.grain(key);
    },
    all(kind) {
      if (kind === "grain") onGrainMatch();
      return subject.all(kind);
    },
  };
  const options = { nodegroups: config.nodegroups, warn: (message: string) => log.warning(message) };
  const picked = problems.attempt("The top file", () => pickSls(sections, watched, options)) ?? [];
  return Array.from(picked, ([environment, names]) => {
    const tolerant = (sections.get(environment) ?? []).filter((entry) => entry.ignoreMissing);
    const optional = tolerant.flatMap((entry) => entry.items).flatMap((item) => ("sls" in item ? [item.sls] : []));
    return { environment, names: [...new Set(names)], optional: new Set(optional) };
  }).filter(({ environment }) => !config.pillarenv || environment === config.pillarenv);
}
