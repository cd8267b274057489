// Decides from the results of its requisites whether a state runs.
import type { Chunk } from "../compile/chunks.ts";
import type { EdgeKind } from "../graph.ts";
import { listed } from "../walk.ts";
import { failed, hasChanges, type Report, succeeded } from "./result.ts";

/** An edge whose targets have finished. Those of a `prereq` have only been forecast. */
export interface SettledEdge {
  readonly kind: EdgeKind;
  readonly targets: readonly { readonly chunk: Chunk; readonly report: Report }[];
}

/** The report of a state that must not run, or else undefined. */
export function heldByRequisites(edges: readonly SettledEdge[]): Report | undefined {
  const failures = [...new Set(edges.flatMap(blockingFailures))];
  if (failures.length > 0) {
    return failed(`Not run, because a requisite failed: ${listed(failures, failures.length, ", ")}`);
  }
  const reportsOf = (...kinds: EdgeKind[]) =>
    edges.filter(({ kind }) => kinds.includes(kind)).flatMap(({ targets }) => targets.map(({ report }) => report));

  const forecasts = reportsOf("prereq");
  if (forecasts.length > 0 && !forecasts.some(({ result }) => result === null)) {
    return succeeded("Not run, because no state under prereq is going to change.");
  }
  if (edges.some(lacksFailure)) return passedOver("Not run, because its onfail states did not fail.");
  const followed = reportsOf("onchanges", "onchanges_any");
  if (followed.length > 0 && !followed.some(changedCleanly)) {
    return passedOver("Not run, because no state under onchanges changed.");
  }
  return undefined;
}

/** Undefined unless a watched state changed. As in Salt, the tags are those under `watch` and not `watch_any`. */
export function watchTriggers(edges: readonly SettledEdge[]): string[] | undefined {
  const changedUnder = (wanted: EdgeKind) =>
    edges.find(({ kind }) => kind === wanted)?.targets.filter(({ report }) => changedCleanly(report)) ?? [];
  const tags = changedUnder("watch").map(({ chunk }) => chunk.tag);
  return tags.length > 0 || changedUnder("watch_any").length > 0 ? tags : undefined;
}

const passedOver = (comment: string): Report => ({ ...succeeded(comment), wasPassedOver: true });

const changedCleanly = (report: Report): boolean => report.result !== false && hasChanges(report);

const ranCleanly = (report: Report): boolean => report.result !== false && !report.wasPassedOver;

function blockingFailures({ kind, targets }: SettledEdge): Chunk[] {
  if (kind.startsWith("onfail")) return [];
  const satisfiesAny = kind === "onchanges_any" ? changedCleanly : ranCleanly;
  if (kind.endsWith("_any") && targets.some(({ report }) => satisfiesAny(report))) return [];
  return targets.filter(({ report }) => report.result === false).map(({ chunk }) => chunk);
}

/** In a dry run, a pending state counts as one that may fail. */
function lacksFailure({ kind, targets }: SettledEdge): boolean {
  if (!kind.startsWith("onfail")) return false;
  const successes = targets.filter(({ report }) => report.result === true).length;
  return kind === "onfail_all" ? successes > 0 : successes === targets.length;
}
