// Salt's blackout: a host whose pillar or grains have `minion_blackout` runs next to nothing.
import { functionsOf } from "../formats/call.ts";
import { type Dict, isTruthy, itemsOf, type Value } from "../value/value.ts";
import type { PillarSettings } from "./pillar-settings.ts";

/** It is how a blackout in the pillar ends. */
const ALWAYS_ALLOWED = "saltutil.refresh_pillar";

/** Why the function may not run, if it may not. Each source that has a blackout must allow it. */
export function blackoutCause(fun: string, pillar: PillarSettings, grains: Dict): string | undefined {
  for (const [source, values] of [
    ["pillar", pillar],
    ["grains", grains],
  ] as const) {
    if (!isTruthy(values.get("minion_blackout"))) continue;
    const allowed: readonly Value[] = [ALWAYS_ALLOWED, ...(itemsOf(values.get("minion_blackout_whitelist")) ?? [])];
    if (functionsOf(fun).every((name) => allowed.includes(name))) continue;
    return `it is in blackout mode, by minion_blackout in its ${source}. It runs only ${allowed.join(", ")}.`;
  }
  return undefined;
}
