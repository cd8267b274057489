// The state that keeps an archive unpacked. extracted-survey.ts does its observing.
import { blocked, defineState, type Plan, refuse, unchanged } from "../../declare/state.ts";
import type { Step, StepResult } from "../../declare/steps.ts";
import { dict, itemsOf, type Value } from "../../value/value.ts";
import { removalStep } from "../file/clean.ts";
import { missingOwner, mkdirSteps } from "../file/owner.ts";
import { withTrimNote } from "./arguments.ts";
import { type ExtractedArgs, extractedArgs, type Survey, survey } from "./extracted-survey.ts";

export const extracted = defineState({
  doc: "Unpack a tar or zip archive, unless all its members are there. One that could escape `name` is refused.",
  args: extractedArgs,
  observe: survey,
  plan: (args, found) => ("settledBy" in found ? unchanged(found.settledBy) : planExtracted(args, found)),
});

function planExtracted(args: ExtractedArgs, found: Survey): Plan {
  const { name, clean, clean_parent } = args;
  const { owner, mistyped, source } = found;
  const obstacle = missingOwner(owner);
  if (obstacle) return blocked(obstacle);
  if (args.enforce_toplevel && !found.hasOneTop) {
    return refuse(`${source} has no single top folder. To spread it over ${name}, set enforce_toplevel: False.`);
  }
  if (mistyped.length > 0 && !args.force && !clean && !clean_parent) {
    return refuse(
      `In ${name}, these are not of the archive's kinds: ${mistyped.join(", ")}. Set force: True to replace them.`,
    );
  }
  const unpacks = args.overwrite || found.lacksMembers || found.hasNewHash || mistyped.length > 0;
  const { removals, removed } = unpacks ? clearing(args, found) : { removals: [], removed: undefined };
  const folders = clean_parent && removals.length > 0 ? [found.tree.real] : found.missingFolders;
  const unpacking: Step[] = [
    ...removals,
    ...mkdirSteps(folders, { uid: owner.uid }, undefined),
    { op: "call", name: "archive.extract", keywords: found.extraction },
  ];
  const steps = [
    ...(unpacks ? unpacking : []),
    ...(unpacks || found.hasWrongOwner ? found.owning : []),
    ...found.bookkeeping,
  ];
  const settled = `All the members of ${source} are in ${name}`;
  if (steps.length === 0) return unchanged(settled);
  const ownership = (hasChanged: boolean) => ({ "updated ownership": hasChanged || undefined });
  if (!unpacks) {
    const changes = dict(ownership(found.hasWrongOwner));
    const predicted = { result: found.hasWrongOwner ? null : true, comment: settled, changes };
    return { kind: "change", steps, predicted, applied: () => ({ ...predicted, result: true }) };
  }
  const applied = (results: readonly StepResult[]) => {
    const lines = itemsOf(results[unpacking.length - 1]?.returned) ?? [];
    const changes = dict({
      removed,
      ...ownership(results.some(({ returned }) => returned === true)),
      directories_created: folders.length > 0 ? [`${name}/`] : undefined,
      extracted_files: trimmed(lines, args, found),
    });
    return { result: true, comment: `${source} extracted to ${name}`, changes };
  };
  const comment = `${source} is set to be extracted to ${name}`;
  return { kind: "change", steps, predicted: { result: null, comment, changes: dict() }, applied };
}

function clearing(args: ExtractedArgs, found: Survey): { removals: Step[]; removed: Value | undefined } {
  const { tree } = found;
  if (args.clean_parent && found.missingFolders.length === 0) {
    return {
      removals: [{ op: "remove", path: tree.real }],
      removed: `Directory ${args.name}/ was removed prior to the extraction`,
    };
  }
  const doomed = args.clean ? found.presentTops : found.mistyped;
  return {
    removals: doomed.map((relative) => removalStep(tree, relative.replace(/\/$/, ""))),
    removed: doomed.length > 0 ? doomed.map((relative) => tree.nameOf(relative)) : undefined,
  };
}

/** As in Salt, only a zip archive's list says that it was cut. */
function trimmed(lines: readonly Value[], { trim_output }: ExtractedArgs, { format }: Survey): Value[] {
  return format === "zip" ? withTrimNote(lines, trim_output) : lines.slice(0, trim_output);
}
