// Checks the Salt minion of this host. This program runs here, so the platform is not in question.
import { join } from "node:path";
import { minionConfig, minionKeys } from "../../../config/minion.ts";
import { defaultId } from "../../../config/minion-id.ts";
import { collectGrains } from "../../../host/grains/index.ts";
import { asDict, dict } from "../../../value/value.ts";
import type { SaltConfig } from "../salt-config.ts";
import { type Finding, Findings, unknown } from "./findings.ts";
import { bridgeFor, versionFindings } from "./platform.ts";
import type { MinionReport } from "./report.ts";
import { namesIn } from "./salt-cache.ts";
import { acceptedOptions, checkSettings, optionsFor } from "./settings.ts";
import { Site } from "./site.ts";
import { Tree } from "./tree.ts";
import { lintTree, pythonExtensions, scanTree } from "./tree-lacks.ts";
import { usesIn } from "./uses.ts";

const ELSEWHERE = "Its states and pillar are on its master. Check there, or run 'saltbox migrate compare' here.";

/** `fleet` is what a master on the same host knows. */
export function checkOwnMinion(
  salt: SaltConfig,
  unread: readonly Finding[],
  fleet: readonly MinionReport[],
  findings: Findings,
): MinionReport {
  const own = new Findings();
  const options = acceptedOptions(optionsFor(salt), minionKeys).set("config_dir", salt.folder);
  const config = minionConfig(options);
  const id = config.id || (own.attempt(join(salt.folder, "minion_id"), () => defaultId(config)) ?? "local");
  const isMasterless = config.file_client === "local";
  // A minion keeps the files that its runs have fetched.
  const cache = join(salt.cacheDir, "files");
  const cachedRoots = () => new Map(namesIn(cache, own).map((saltenv) => [saltenv, [join(cache, saltenv)]]));
  using tree = new Tree(isMasterless ? options : dict({ file_roots: cachedRoots(), pillar_roots: new Map() }), own);
  const grains = own.attempt(join(salt.folder, "grains"), () => collectGrains({ ...config, id }, new Map()));
  const settings = checkSettings(salt).findings;
  findings.add(...settings);
  const whens = asDict(grains?.get("whens"));
  own.add(
    ...unread,
    ...settings.filter(({ severity }) => severity === "lack"),
    ...usesIn({ values: salt.options, role: "minion", whens, placeOf: (key) => salt.placeOf(key) }, tree),
  );

  if (isMasterless) {
    const site = new Site(salt, tree, findings);
    own.add(...site.doubts);
    const host = grains && site.host(id, grains, undefined, own);
    const sls = host ? site.checkStates(host, [], own) : [];
    lintTree(tree, host ?? { id, grains: grains ?? new Map(), pillar: new Map() }, findings);
    return { id, saltVersion: installedVersion(salt), bridge: undefined, sls, findings: own.all };
  }
  const known = fleet.find((one) => one.id === id);
  if (known) {
    own.add(...known.findings);
    return { ...known, findings: own.all };
  }
  const saltVersion = installedVersion(salt);
  findings.add(...pythonExtensions(tree), ...scanTree(tree, "files", own));
  own.add(...versionFindings(saltVersion), unknown("host", "tree", ELSEWHERE));
  return { id, saltVersion, bridge: bridgeFor(saltVersion), sls: [], findings: own.all };
}

const PACKAGE_FOLDERS = ["/opt/saltstack/salt/lib", "/usr/lib", "/usr/local/lib"];

/** From the name of Python's record of the package, since asking Salt would write its caches. */
function installedVersion(salt: SaltConfig): string {
  const records = new Bun.Glob("python3*/*-packages/salt-[0-9]*-info");
  for (const cwd of PACKAGE_FOLDERS.map((folder) => salt.underRoot(folder))) {
    const found = new Findings().attempt(cwd, () => [...records.scanSync({ cwd, onlyFiles: false })]) ?? [];
    const version = /salt-(\d+(?:\.\d+)*)/.exec(found.sort().at(-1) ?? "")?.[1];
    if (version) return version;
  }
  return "";
}
