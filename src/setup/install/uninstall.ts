// What it takes to remove a daemon. Nothing is removed that saltbox cannot tell is its own.
import { dirname, join } from "node:path";
import { configure } from "../../config/configure.ts";
import { DEFAULT_CONFIG_DIR } from "../../config/load.ts";
import { sharedKeys } from "../../config/shared.ts";
import { entryAt } from "../../host/entry.ts";
import { Failure } from "../../value/failure.ts";
import type { Dict } from "../../value/value.ts";
import { keyPairPath, pinnedKeyPath } from "../../wire/link-keys.ts";
import { aidPlaces, namePaths, nameTarget } from "./binary.ts";
import { installedPaths } from "./install.ts";
import type { Layout } from "./layout.ts";
import { joinPlans, keepCopy, linkAt, type Plan, removeIfThere, type Step, sweep, textAt } from "./plan.ts";
import { serviceState } from "./programs.ts";
import { askStatus } from "./report.ts";
import { presentOptions, withRoot } from "./settings.ts";
import { isOwnUnit } from "./unit.ts";

const FOLDERS = [
  ["pki_dir", "the keys in"],
  ["data_dir", "the data in"],
  ["cachedir", "the cache in"],
  ["sock_dir", "the socket's folder"],
] as const;

const pathsOf = (layout: Layout, options: Dict) => configure(sharedKeys(layout.role), withRoot(layout, options));

export async function planUninstall(layout: Layout, saltNames: readonly string[], purges: boolean): Promise<Plan> {
  const { role, recorded, recordPath, configFile } = layout;
  const paths = pathsOf(layout, purges ? presentOptions(layout) : readableOptions(layout));
  const service = serviceState(layout);
  const stops = recorded !== undefined && (service === "running" || service === "starting");
  const pid = stops && service === "running" ? undefined : (await askStatus(role, paths.sock_dir))?.get("pid");
  const running = `A ${role} that was started in some other way is running, as process ${pid}.`;
  if (pid && purges) throw new Failure(`${running} Stop it before its keys and data are removed.`);
  const kept = [configFile, paths.pki_dir, paths.data_dir].filter((path) => entryAt(path));
  return joinPlans(
    recorded ? planService(layout, stops, service !== "unmanaged") : { notes: [`No ${role} is installed here.`] },
    { steps: sweep(installedPaths(layout, saltNames)), notes: pid ? [`${running} Stop it yourself.`] : [] },
    purges ? planPurge(layout, paths) : { notes: kept.length > 0 ? [`Kept, until --purge: ${kept.join(", ")}`] : [] },
    recorded ? planBinary(layout, saltNames) : {},
    // The record goes last, so that an uninstall that was killed can be run again.
    { steps: recorded ? [{ op: "remove", path: recordPath }] : [] },
    { steps: purges ? [{ op: "prune", path: dirname(recordPath) }] : [] },
  );
}

/** A broken configuration must not keep a daemon installed. */
function readableOptions(layout: Layout): Dict {
  try {
    return presentOptions(layout);
  } catch (error) {
    if (error instanceof Failure) return new Map();
    throw error;
  }
}

function planService(layout: Layout, stops: boolean, hasSystemd: boolean): Partial<Plan> {
  const { unitName: unit, unitFile, bootLink, restartMark } = layout;
  const text = textAt(unitFile);
  const steps: Step[] = [];
  if (text !== undefined && !isOwnUnit(text)) steps.push(keepCopy(unitFile));
  if (entryAt(bootLink)) steps.push({ op: "remove", path: bootLink, says: `Disable ${unit}` });
  if (stops) steps.push({ op: "stop", unit, says: `Stop ${unit}` });
  steps.push(...removeIfThere(unitFile, "the unit"), { op: "remove", path: restartMark });
  if (hasSystemd) steps.push({ op: "reload-units" });
  return { steps };
}

function planBinary(layout: Layout, saltNames: readonly string[]): Partial<Plan> {
  const { binary, neighbour } = layout;
  const isShared = neighbour?.binary === binary;
  const kept = isShared ? namePaths(neighbour, saltNames) : [];
  const links = namePaths(layout, saltNames)
    .filter((path) => linkAt(path) === nameTarget(layout, path) && !kept.includes(path))
    .flatMap((path) => removeIfThere(path, "the link"));
  if (isShared) return { steps: links, notes: [`${binary} stays, for the ${neighbour.role} on this host.`] };
  return {
    steps: [
      ...(neighbour ? [] : aidPlaces(layout).flatMap(({ what, path }) => removeIfThere(path, what))),
      ...links,
      ...removeIfThere(`${binary}.previous`, "the earlier binary"),
      // An install never makes it a link, so one that is belongs to a package manager.
      ...(linkAt(binary) ? [] : removeIfThere(binary, "the binary")),
    ],
  };
}

/** A folder that the settings name, or a configuration folder that -c names, may be shared with Salt or anything else. */
function planPurge(layout: Layout, paths: ReturnType<typeof pathsOf>): Plan {
  const { role, configDir, configFile } = layout;
  const usual = pathsOf(layout, new Map([["root_dir", paths.root_dir]]));
  const leave = (path: string): Partial<Plan> => ({
    notes: entryAt(path) ? [`${path} stays, since it is not in saltbox's usual place. Remove it yourself.`] : [],
  });
  const folders = FOLDERS.map(([key, what]): Partial<Plan> => {
    const path = paths[key];
    if (path === usual[key]) return { steps: [...removeIfThere(path, what), { op: "prune", path: dirname(path) }] };
    const keys = key === "pki_dir" ? [keyPairPath(path), pinnedKeyPath(path)] : [];
    return { ...leave(path), steps: keys.flatMap((file) => removeIfThere(file, "the key")) };
  });
  if (configDir !== layout.under(DEFAULT_CONFIG_DIR)) return joinPlans(...folders, leave(configFile));
  const names = [...(role === "minion" ? ["grains", "minion_id"] : []), `${role}.d`, role];
  const settings = names.flatMap((name) => removeIfThere(join(configDir, name), "the configuration"));
  return joinPlans(...folders, { steps: [...settings, { op: "prune", path: configDir }] });
}
