// Pieces of plans that the file states share.
import type { Plan } from "../../declare/state.ts";
import type { Step } from "../../declare/steps.ts";
import type { Dict } from "../../value/value.ts";

type Report = readonly [comment: string, changes: Dict];

/** For a change that, as in Salt, a dry run reports differently from a real one. */
export const changeReported = (steps: readonly Step[], dry: Report, real: Report): Plan => ({
  kind: "change",
  steps,
  predicted: { result: null, comment: dry[0], changes: dry[1] },
  applied: () => ({ result: true, comment: real[0], changes: real[1] }),
});

/** Why nothing can be put below these folders yet, if it cannot. */
export const missingFolder = (missing: readonly string[], makedirs: boolean): string | undefined =>
  missing.length > 0 && !makedirs ? `The folder ${missing.at(-1)} does not exist. Set makedirs: True.` : undefined;

/** Each class that may do anything with the file may search its folders. */
export const folderMode = (fileMode: number): number =>
  [0o700, 0o070, 0o007].reduce((mode, bits) => (fileMode & bits ? mode | (bits & 0o111) : mode), fileMode & 0o777);
