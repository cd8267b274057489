// The state that keeps a copy of a served folder. recurse-survey.ts does its observing.
import { blocked, defineState, type Plan, refuse, unchanged } from "../../declare/state.ts";
import type { Step } from "../../declare/steps.ts";
import { suggestion } from "../../value/suggest.ts";
import { type Dict, dict, type Value } from "../../value/value.ts";
import { removalStep } from "./clean.ts";
import { planSymlink } from "./links.ts";
import { planManaged } from "./managed.ts";
import { missingOwner, mkdirSteps, permissionChanges, permitStep } from "./owner.ts";
import { type Folder, type RecurseArgs, recurseArgs, type Survey, survey } from "./recurse-survey.ts";

export const recurse = defineState({
  doc: "Keep a copy of a served folder. Nothing is written through a link that leads out of it.",
  args: recurseArgs,
  expectsExtra: (name, keywords) => keywords.has("template") && suggestion(name, Object.keys(recurseArgs)) === "",
  observe: survey,
  plan: planRecurse,
});

/** What is to be done at one path, and what a dry and a real run say of it. */
interface Part {
  readonly name: string;
  readonly steps: readonly Step[];
  readonly predicted: Dict;
  readonly applied: Dict;
}

const NOTHING: Dict = new Map();

function planRecurse(args: RecurseArgs, found: Survey): Plan {
  const { tree, owner, strays } = found;
  const obstacle = missingOwner(owner);
  if (obstacle) return blocked(obstacle);
  const parts = found.folders.map((folder) => folderPart(found, folder));
  const plans: [string, Plan][] = [
    ...found.links.map((link): [string, Plan] => [link.args.name, planSymlink(link.args, link.found)]),
    ...found.files.map((file): [string, Plan] => [file.args.name, planManaged(file.args, file.found)]),
  ];
  const refusals = plans.flatMap(([, plan]) => (plan.kind === "refused" ? plan.comment : []));
  if (refusals.length > 0) return refuse(refusals.join("\n"));
  for (const [name, plan] of plans) {
    if (plan.kind !== "change") continue;
    parts.push({ name, steps: plan.steps, predicted: plan.predicted.changes, applied: plan.applied([]).changes });
  }
  const steps: Step[] = [
    ...mkdirSteps(found.missingParents, owner, args.dir_mode),
    ...found.displaced.map((relative) => removalStep(tree, relative)),
    ...parts.flatMap((part) => part.steps).map((step) => ({ ...step, isPinned: step.op !== "backup" })),
    ...strays.map((relative) => removalStep(tree, relative)),
  ];
  if (steps.length === 0) return unchanged(`The directory ${args.name} is in the correct state`);
  const displaced = found.displaced.map((relative) => tree.nameOf(relative));
  // As in Salt, a dry run tells of removals, and of what takes a removed path's place, in its comment alone.
  const report = (run: "predicted" | "applied") => {
    const shown = parts.filter((part) => part[run].size > 0 && (run === "applied" || !displaced.includes(part.name)));
    return new Map<Value, Value>(shown.map((part) => [part.name, part[run]]));
  };
  const removed = strays.map((relative) => tree.nameOf(relative));
  const pending = [
    `The directory ${args.name} is set to be changed`,
    ...[...displaced, ...removed].map((name) => `To remove: ${name}`),
  ];
  const changes = new Map([...report("applied"), ...dict({ removed: removed.length > 0 ? removed : undefined })]);
  return {
    kind: "change",
    steps,
    predicted: { result: null, comment: pending.join("\n"), changes: report("predicted") },
    applied: () => ({ result: true, comment: `Recursively updated ${args.name}`, changes }),
  };
}

/** Each report is that of file.directory, as in Salt, whose real run does not mention that it made the top. */
function folderPart({ tree, owner }: Survey, folder: Folder): Part {
  const { relative, path, entry, isManaged, mode } = folder;
  const name = tree.nameOf(relative);
  if (!entry) {
    const made: Dict = isManaged ? new Map([[name, dict({ directory: "new" })]]) : NOTHING;
    const steps = mkdirSteps([path], owner, mode);
    return { name, steps, predicted: made, applied: relative === "." ? NOTHING : made };
  }
  const changes = isManaged ? permissionChanges(entry, owner, mode) : NOTHING;
  if (changes.size === 0) return { name, steps: [], predicted: NOTHING, applied: NOTHING };
  const predicted: Dict = new Map([[name, changes]]);
  return { name, steps: [permitStep(entry, owner, mode)], predicted, applied: new Map([...predicted, ...changes]) };
}
