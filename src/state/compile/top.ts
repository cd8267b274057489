// Reads the top file of each environment, combines them, and picks this minion's SLS names.
import type { MinionConfig } from "../../config/minion.ts";
import type { Context } from "../../declare/context.ts";
import { parseSaltUrl } from "../../files/url.ts";
import { subjectOf } from "../../target/index.ts";
import { pickSls, readTop, type TopEntry, TopFailure, type TopSections } from "../../target/top.ts";
import { nowhere, type Problems } from "../problems.ts";
import { renderFile, servedSource } from "./loader.ts";
import { expandSls, fetchSls } from "./sls-files.ts";

/** The sections of an environment's top file, then those of each file that it includes. */
type TopFiles = ReadonlyMap<string, readonly TopSections[]>;

/** SLS names and globs by environment. */
export function matchTop(context: Context, problems: Problems): Map<string, string[]> {
  const { config, grains, pillar, site } = context;
  try {
    const tops = new Map(
      topEnvironments(context).map((saltenv) => [saltenv, readTopFiles(context, saltenv, problems)]),
    );
    const sections = combine(tops, config);
    for (const saltenv of sections.keys()) if (saltenv !== (config.saltenv ?? saltenv)) sections.delete(saltenv);
    return pickSls(
      sections,
      subjectOf(config.id, grains, pillar, () => site.labels()),
      { nodegroups: config.nodegroups, warn: (message) => problems.warning("structure", message, nowhere) },
    );
  } catch (error) {
    if (!(error instanceof TopFailure)) throw error;
    problems.error("structure", error.message, nowhere);
    return new Map();
  }
}

/** `base` comes first, unless `env_order` says otherwise. */
export function orderedEnvironments({ config, files }: Context): string[] {
  const known = files.environments().filter((saltenv) => saltenv !== "__env__");
  const { env_order: order } = config;
  return [...new Set(order.length > 0 ? order.filter((saltenv) => known.includes(saltenv)) : ["base", ...known])];
}

function topEnvironments(context: Context): string[] {
  const only = context.config.saltenv ?? context.config.state_top_saltenv;
  return only === undefined ? orderedEnvironments(context) : [only];
}

export const topPath = ({ state_top: top }: MinionConfig): string =>
  parseSaltUrl(top, "base")?.path ?? top.replace(/^\/+/, "");

function readTopFiles(context: Context, saltenv: string, problems: Problems): TopSections[] {
  const { config, files } = context;
  const origin = { sls: undefined, saltenv, includedFrom: [] };
  const found: TopSections[] = [];
  const paths = new Set([topPath(config)]);
  for (const path of paths) {
    const rendered = renderFile(context, () => servedSource(context, saltenv, path), origin, problems);
    if (!rendered) continue;
    const { sections, includes } = readTop(rendered, path);
    if (sections.size > 0) found.push(sections);
    const names = includes.flatMap((pattern) => expandSls(files, saltenv, pattern));
    for (const included of fetchSls(files, saltenv, names).values()) paths.add(included);
  }
  return found;
}

function combine(tops: TopFiles, { top_file_merging_strategy: strategy, default_top }: MinionConfig): TopSections {
  const combined = new Map<string, Map<string, TopEntry>>();
  const take = (saltenv: string, entries: readonly TopEntry[] = []) => {
    for (const entry of entries) {
      const targets = combined.getOrInsert(saltenv, new Map());
      const earlier = strategy === "merge_all" ? targets.get(entry.target) : undefined;
      targets.set(entry.target, earlier ? joinEntries(earlier, entry) : entry);
    }
  };
  const takeAll = (files: readonly TopSections[] = []) => {
    for (const sections of files) for (const [saltenv, entries] of sections) take(saltenv, entries);
  };
  if (strategy === "merge") takeAll(tops.get("base"));
  for (const [saltenv, own] of tops) {
    if (strategy === "merge_all") {
      takeAll(own);
    } else if (!combined.has(saltenv)) {
      const files = strategy === "same" && own.length === 0 ? (tops.get(default_top) ?? []) : own;
      for (const sections of files) take(saltenv, sections.get(saltenv));
    }
  }
  return new Map(Array.from(combined, ([saltenv, targets]) => [saltenv, [...targets.values()]]));
}

/** A later entry that names no matcher keeps the earlier one's. */
const joinEntries = (earlier: TopEntry, later: TopEntry): TopEntry => ({
  ...(later.type === "compound" ? earlier : later),
  items: [...earlier.items, ...later.items],
});
