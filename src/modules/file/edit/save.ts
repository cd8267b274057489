// Saves an edit: as a plan for a state, or at once for a function.
import type { Context } from "../../../declare/context.ts";
import { blocked, type Plan, unchanged } from "../../../declare/state.ts";
import { applySteps, type Step } from "../../../declare/steps.ts";
import type { Permissions } from "../../../host/atomic-file.ts";
import { Failure } from "../../../value/failure.ts";
import type { Dict } from "../../../value/value.ts";
import { mkdirSteps } from "../owner.ts";
import { changeReported } from "../plans.ts";
import { bytesOf, type Editable } from "./editable.ts";

export interface Saving {
  /** The old content is kept beside the file, under its name and this suffix. */
  readonly backup?: string | undefined;
  readonly makedirs?: boolean;
  readonly permissions?: Permissions;
  /** What follows the write. */
  readonly afterwards?: readonly Step[];
}

export interface Edit extends Saving {
  /** Called only if the text differs. */
  changes(): Dict;
  /** For the states whose dry run, as in Salt, reports other changes than the real one. */
  readonly predicted?: Dict | undefined;
  /** What a dry run adds to its comment, when its changes say nothing. */
  readonly pendingDetail?: string;
  /** Whether to create a missing file even if it stays empty. */
  readonly creates?: boolean;
}

export const inCorrectState = ({ name }: Editable): Plan => unchanged(`File ${name} is in the correct state`);

export function planEdit(file: Editable, text: string, edit: Edit): Plan {
  if (text === file.text && (file.entry || !edit.creates)) return inCorrectState(file);
  const changes = edit.changes();
  const predicted = edit.predicted ?? changes;
  const obstacle = missingFolder(file, edit);
  if (obstacle) return blocked(obstacle, predicted);
  const pending = [`The file ${file.name} is set to be changed`, edit.pendingDetail ?? []].flat().join(": ");
  return changeReported(saveSteps(file, text, edit), [pending, predicted], [`File ${file.name} updated`, changes]);
}

/** Returns whether the text differed. */
export function save(file: Editable, text: string, context: Context, saving: Saving = {}): boolean {
  if (text === file.text && file.entry) return false;
  const obstacle = missingFolder(file, saving);
  if (obstacle) throw new Failure(obstacle);
  applySteps(saveSteps(file, text, saving), context);
  return true;
}

function missingFolder({ missingFolders }: Editable, { makedirs }: Saving): string | undefined {
  if (missingFolders.length === 0 || makedirs) return undefined;
  return `The folder ${missingFolders.at(-1)} does not exist.${makedirs === false ? " Set makedirs: True." : ""}`;
}

function saveSteps(file: Editable, text: string, { backup, permissions, afterwards = [] }: Saving): Step[] {
  const { path, entry } = file;
  const copy: Step[] =
    backup && entry
      ? [
          {
            op: "write",
            path: path + backup,
            content: { copyOf: path },
            mode: entry.mode,
            uid: entry.uid,
            gid: entry.gid,
          },
        ]
      : [];
  const write: Step = { op: "write", path, content: bytesOf(file, text), ...permissions };
  return [...mkdirSteps(file.missingFolders, {}, undefined), ...copy, write, ...afterwards];
}
