// Compiles one minion's pillar, on the master or on a minion that has none.
import { type MinionConfig, withOptions } from "../config/minion.ts";
import type { Context, PillarRequest } from "../declare/context.ts";
import { renderHost } from "../declare/render-host.ts";
import { openPillarRoots } from "../files/configured.ts";
import { ANY_ENVIRONMENT, foldersFor } from "../files/held-roots.ts";
import { subjectOf } from "../target/index.ts";
import type { TopSections } from "../target/top.ts";
import { mergeValues, updateDeep } from "../value/merge.ts";
import { type Dict, deepCopy, dict, type Value } from "../value/value.ts";
import { Problems } from "./problems.ts";
import { pillarenvFor } from "./request.ts";
import type { Scope } from "./scope.ts";
import { SlsLoader } from "./sls.ts";
import { assign, loadTop } from "./top.ts";

/** Throws a PillarFailure that lists every source that failed. */
export function compilePillar(
  context: Context,
  request: PillarRequest,
  labels: Dict = new Map(),
  onGrainMatch: () => void = () => undefined,
): Dict {
  const config = configFor(context.config, request);
  const override = request.override ?? new Map<Value, Value>();
  // As in Salt, templates and targets see the override and, with ext_pillar_first, the external sources.
  let visible = deepCopy(override);
  using files = openPillarRoots(config);
  const scope = scopeOf(context, { config, files }, () => visible, labels);
  const withOverride = (data: Dict) => (override.size > 0 ? scope.merge(data, override) : data);
  const withExternal = (data: Dict) => {
    if (config.ext_pillar.length === 0) return data;
    const { mergeExternal }: typeof import("./external.ts") = require("./external.ts");
    return mergeExternal(scope, data);
  };

  const top = loadTop(scope);
  if (config.ext_pillar_first) visible = withExternal(visible);
  const fromFiles = assign(scope, top, onGrainMatch).reduce(
    (merged, assignment) => new SlsLoader(scope, assignment).mergeOver(merged),
    deepCopy(override),
  );
  const merged = config.ext_pillar_first ? scope.merge(visible, fromFiles) : withExternal(fromFiles);
  if (config.decrypt_pillar.length > 0) {
    const { decryptPillar }: typeof import("./decrypt.ts") = require("./decrypt.ts");
    decryptPillar(scope, merged, override);
  }
  scope.problems.throwIfAny();
  return withOverride(merged);
}

/** The top files, rendered and merged, before any target is matched. */
export function pillarTop(context: Context, request: PillarRequest, labels: Dict): TopSections {
  const config = configFor(context.config, request);
  using files = openPillarRoots(config);
  const scope = scopeOf(context, { config, files }, () => new Map(), labels);
  const top = loadTop(scope);
  scope.problems.throwIfAny();
  return top;
}

function scopeOf(
  context: Context,
  { config, files }: Pick<Scope, "config" | "files">,
  pillar: () => Dict,
  labels: Dict,
): Scope {
  const site = { ...context.site, cachedPillar: pillar, compilePillar: pillar, labels: () => labels };
  return {
    config,
    files,
    // Imports come from the pillar tree, while `salt://` in a function's argument means the state tree.
    host: { ...renderHost({ ...context, config, pillar, site }), files },
    subject: subjectOf(config.id, context.grains, pillar, labels),
    problems: new Problems(),
    log: context.log,
    merge: mergerFor(config),
  };
}

/** Fixes the environments, and gives `__env__` in `pillar_roots` the name of the one in use. */
function configFor(config: MinionConfig, request: PillarRequest): MinionConfig {
  const saltenv = request.saltenv ?? config.saltenv;
  const pillarenv = pillarenvFor(config, request);
  const roots: Dict = new Map();
  for (const [name, folders] of config.pillar_roots) if (name !== ANY_ENVIRONMENT) roots.set(name, [...folders]);
  const current = pillarenv ?? saltenv ?? "base";
  const dynamic = foldersFor(config.pillar_roots, current);
  if (dynamic) roots.set(current, [...dynamic]);
  return withOptions(config, dict({ saltenv, pillarenv, pillar_roots: roots, file_client: "local" }));
}

function mergerFor(config: MinionConfig): Scope["merge"] {
  const { pillar_source_merging_strategy: strategy, pillar_merge_lists: mergeLists } = config;
  // Copying the new file, not all that came before it, keeps a tree of many files linear.
  return strategy === "smart" || strategy === "recurse"
    ? (earlier, later) => updateDeep(earlier, deepCopy(later), { mergeLists })
    : (earlier, later) => mergeValues(earlier, deepCopy(later), { strategy, mergeLists });
}
