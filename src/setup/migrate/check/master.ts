// Checks a Salt master, and each minion whose key it has accepted.
import { minionConfig } from "../../../config/minion.ts";
import { collectGrains } from "../../../host/grains/index.ts";
import type { SaltConfig } from "../salt-config.ts";
import { type Finding, Findings, unknown } from "./findings.ts";
import { readJobs } from "./jobs.ts";
import { bridgeFor, grainText, platformFindings, versionFindings } from "./platform.ts";
import type { MinionReport } from "./report.ts";
import { acceptedIds, cachedData } from "./salt-cache.ts";
import { checkSettings, optionsFor } from "./settings.ts";
import { type Host, Site } from "./site.ts";
import { Tree } from "./tree.ts";
import { checkReactor, lintTree } from "./tree-lacks.ts";
import { usesIn } from "./uses.ts";

/** `unread` are the configuration files that could not be read. They may say anything about any minion. */
export function checkMaster(
  salt: SaltConfig,
  unread: readonly Finding[],
  isWanted: (id: string) => boolean,
  findings: Findings,
) {
  const settings = checkSettings(salt);
  using tree = new Tree(optionsFor(salt), findings);
  const holder = {
    values: salt.options,
    role: salt.role,
    whens: new Map(),
    placeOf: (key: string) => salt.placeOf(key),
  };
  findings.add(...settings.findings, ...usesIn(holder, tree));
  if (!settings.vital.some(({ name }) => name === "reactor"))
    checkReactor(salt.options.get("reactor") ?? [], salt.placeOf("reactor"), tree, findings);
  const site = new Site(salt, tree, findings);
  const jobs = readJobs(salt, tree, findings);
  let sample: Host | undefined;

  function checkMinion(id: string): MinionReport {
    const own = new Findings();
    const { grains, pillar } = cachedData(salt, id, own);
    const needs = jobs.byMinion.get(id);
    if (!grains) {
      if (own.all.length === 0)
        own.add(unknown("host", "grains", "Salt's cache has no grains for it. Run saltutil.refresh_pillar there."));
      own.add(...settings.vital, ...(needs?.lacks.values() ?? []));
      return { id, saltVersion: "", bridge: "unknown", sls: [], findings: own.all };
    }
    const saltVersion = grainText(grains, "saltversion");
    const platform = platformFindings(grains);
    own.add(...settings.vital, ...platform, ...versionFindings(saltVersion));
    const host = site.host(id, grains, pillar, own);
    let sls: string[] = [];
    if (!platform.some(({ severity }) => severity === "lack")) {
      own.add(...unread, ...site.doubts, ...(needs?.lacks.values() ?? []));
      sample ??= host;
      if (host) sls = site.checkStates(host, needs?.runs.values() ?? [], own);
    }
    return { id, saltVersion, bridge: bridgeFor(saltVersion), sls, findings: own.all };
  }

  const minions = acceptedIds(salt, findings).filter(isWanted).map(checkMinion);
  for (const { lacks } of jobs.byMinion.values()) findings.add(...lacks.values());
  sample ??= { id: "minion", grains: collectGrains(minionConfig(new Map()), new Map()), pillar: new Map() };
  lintTree(tree, sample, findings);
  return { minions, callCount: jobs.count };
}
