// One whole sync: the files, then the grains that they compute.
import type { Context } from "../../declare/context.ts";
import { nowhere } from "../../state/problems.ts";
import type { Session } from "../../state/session.ts";
import type { Kind } from "./folder.ts";
import { computeGrains } from "./grains.ts";
import { syncFiles } from "./sync.ts";

/** `base` is always among them, or a grain from it that picks another environment would remove itself. */
export const environmentsFor = ({ config }: Context, assigned: Iterable<string>): string[] =>
  config.saltenv === undefined ? [...new Set(["base", ...assigned])] : [config.saltenv];

export function deliver(context: Context, environments: readonly string[], kinds: readonly Kind[]) {
  const synced = syncFiles(context, environments, kinds);
  const grains = kinds.includes("grains") ? computeGrains(context) : undefined;
  synced.get("grains")?.warnings.push(...(grains?.warnings ?? []));
  return { synced, haveGrainsChanged: grains?.hasChanged ?? false };
}

/** Before a state run. Returns whether the session has new grains, and a pillar compiled with them. */
export function deliverTo(session: Session, assigned: Iterable<string>, kinds: readonly Kind[]): boolean {
  const { synced, haveGrainsChanged } = deliver(session.context, environmentsFor(session.context, assigned), kinds);
  for (const { warnings } of synced.values()) {
    for (const warning of warnings) session.problems.warning("function", warning, nowhere);
  }
  if (haveGrainsChanged) {
    session.reloadGrains();
    session.reloadPillar();
  }
  return haveGrainsChanged;
}
