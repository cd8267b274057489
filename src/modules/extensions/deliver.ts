// One whole sync: the files, then the grains that they compute.
import type { Context } from "../../declare/context.ts";
import { nowhere } from "../../state/problems.ts";
import type { Session } from "../../state/session.ts";
import { Failure } from "../../value/failure.ts";
import { suggestion } from "../../value/suggest.ts";
import type { Dict } from "../../value/value.ts";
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

/** For `saltutil.sync_*`. By kind, the names that changed and then any warnings. */
export function syncByRequest(context: Context, environments: readonly string[], kinds: readonly Kind[]): Dict {
  const { synced } = deliver(context, environments, kinds);
  for (const warning of [...synced.values()].flatMap(({ warnings }) => warnings)) context.log.warning(warning);
  return new Map(Array.from(synced, ([kind, { changed, warnings }]) => [kind, [...changed, ...warnings]]));
}

/** Syncing from a misspelt environment would remove every extension. */
export function checkEnvironments({ files }: Context, named: readonly string[]): void {
  const known = files.environments();
  const unknown = named.find((name) => !known.includes(name) && !known.includes("__env__"));
  if (unknown !== undefined) throw new Failure(`There is no environment '${unknown}'.${suggestion(unknown, known)}`);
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
