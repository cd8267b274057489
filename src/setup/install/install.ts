// What it takes to get from this host as it is to one with the daemon installed.
import { entryAt } from "../../host/entry.ts";
import { Failure } from "../../value/failure.ts";
import type { Dict } from "../../value/value.ts";
import { aidPlaces, namePaths, planAids, planBinary, planSaltNames } from "./binary.ts";
import type { Layout } from "./layout.ts";
import { joinPlans, type Plan, type Step, sweep, textAt } from "./plan.ts";
import type { ServiceState } from "./programs.ts";
import { planSettings } from "./settings.ts";
import { planUnit } from "./unit.ts";

export interface InstallRequest {
  readonly layout: Layout;
  readonly service: ServiceState;
  /** The options in the files, and those that are asked for. */
  readonly present: Dict;
  readonly wanted: Dict;
  /** The names to link to the binary. */
  readonly saltNames: readonly string[];
  readonly starts: boolean;
  readonly force: boolean;
}

/** Every path that an install may draft a file for. */
export const installedPaths = (layout: Layout, saltNames: readonly string[]): string[] => [
  ...[layout.recordPath, layout.binary, layout.configFile, layout.unitFile, layout.bootLink],
  ...aidPlaces(layout).map(({ path }) => path),
  ...namePaths(layout, saltNames),
];

/** It only reads. Whatever stands in the way is a `Failure`, before anything has changed. */
export function planInstall(request: InstallRequest): Plan {
  const { layout, service, present, wanted, saltNames, force } = request;
  const { recorded, recordPath, recordText, restartMark, neighbour } = layout;
  if (recorded && recorded.binary !== layout.binary)
    throw new Failure(`The ${layout.role} is installed as ${recorded.binary}. To move it, uninstall it first.`);
  const binary = planBinary(layout, force);
  // In this order, a unit that is enabled always has its binary and its settings.
  const daemon = joinPlans(binary, planSettings(layout, present, wanted, force), planUnit(layout, force));
  const isUp = service === "running" || service === "starting";
  const isChanged = daemon.steps.some((step) => step.op === "write");
  const bookkeeping: Step[] = sweep(installedPaths(layout, saltNames));
  if (textAt(recordPath) !== recordText)
    bookkeeping.push({ op: "write", path: recordPath, content: recordText, mode: 0o644 });
  if (isUp && isChanged) bookkeeping.push({ op: "write", path: restartMark, content: "", mode: 0o644 });
  const notes =
    binary.steps && neighbour?.binary === layout.binary
      ? [`The ${neighbour.role} on this host shares the binary, and runs the new one from its next start.`]
      : [];
  return joinPlans(
    { steps: bookkeeping, notes },
    daemon,
    planAids(layout),
    planSaltNames(layout, saltNames, force),
    planService(request, isChanged || entryAt(restartMark) !== undefined),
  );
}

function planService({ layout, service, starts }: InstallRequest, isStale: boolean): Partial<Plan> {
  const { unitName: unit, restartMark } = layout;
  if (service === "unmanaged" || (service === "running" && !isStale)) return {};
  const op = service === "stopped" ? "start" : "restart";
  const reload: Step = { op: "reload-units" };
  if (!starts) return { steps: isStale ? [reload] : [], notes: [`To ${op} it, run: systemctl ${op} ${unit}`] };
  const says = `${op === "start" ? "Start" : "Restart"} ${unit}`;
  return { steps: [reload, { op, unit, says }, { op: "remove", path: restartMark }] };
}
