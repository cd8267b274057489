// An install or an uninstall as data. A dry run prints the same plan that a real one carries out.
import { readFileSync, readlinkSync } from "node:fs";
import type { Content } from "../../host/atomic-file.ts";
import { entryAt, entryBehind } from "../../host/entry.ts";

/** `says` is the step's line in the plan. Housekeeping has none. */
export type FileStep = { readonly path: string; readonly says?: string } & (
  | { readonly op: "write"; readonly content: Content; readonly mode?: number; readonly isProgram?: boolean }
  | { readonly op: "link"; readonly target: string }
);

export interface ServiceStep {
  readonly op: "start" | "restart" | "stop";
  readonly unit: string;
  readonly says: string;
}

export type Step =
  | FileStep
  | ServiceStep
  | { readonly op: "reload-units"; readonly says?: undefined }
  /** `remove` takes a whole tree, and `prune` only an empty folder. */
  | { readonly op: "remove" | "prune"; readonly path: string; readonly says?: string };

export interface Plan {
  readonly steps: readonly Step[];
  /** What the operator should know besides. */
  readonly notes: readonly string[];
}

export const joinPlans = (...plans: Partial<Plan>[]): Plan => ({
  steps: plans.flatMap((plan) => plan.steps ?? []),
  notes: plans.flatMap((plan) => plan.notes ?? []),
});

/** These names are fixed, so that the next run can clear up after one that was killed. */
export const draftOf = (path: string): string => `${path}.saltbox-new`;
export const undoOf = (path: string): string => `${path}.saltbox-old`;

export const sweep = (paths: readonly string[]): Step[] =>
  paths
    .flatMap((path) => [draftOf(path), undoOf(path)])
    .filter((path) => entryAt(path))
    .map((path) => ({ op: "remove", path }));

export const textAt = (path: string): string | undefined =>
  entryBehind(path)?.kind === "file" ? readFileSync(path, "utf8") : undefined;

export const linkAt = (path: string): string | undefined =>
  entryAt(path)?.kind === "link" ? readlinkSync(path) : undefined;

export const writeUnlessSame = (path: string, content: string, says: string): Step[] =>
  textAt(path) === content ? [] : [{ op: "write", path, content, mode: 0o644, says }];

export const removeIfThere = (path: string, what: string): Step[] =>
  entryAt(path) ? [{ op: "remove", path, says: `Remove ${what} ${path}` }] : [];

/** A copy of a file that is about to change, under a name that no earlier copy has. */
export function keepCopy(path: string): Step {
  let copy = `${path}.bak`;
  for (let count = 2; entryAt(copy); count++) copy = `${path}.bak${count}`;
  const mode = entryBehind(path)?.mode ?? 0o600;
  return { op: "write", path: copy, content: { copyOf: path }, mode, says: `Keep a copy of ${path} as ${copy}` };
}
