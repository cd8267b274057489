// The state that keeps a directory in step with a source. It observes through a dry run of rsync's own.
import { join } from "node:path";
import { callFunction } from "../../declare/function.ts";
import { blocked, defineState, type Outcome, unchanged } from "../../declare/state.ts";
import type { Step, StepResult } from "../../declare/steps.ts";
import { entryBehind, missingParents } from "../../host/entry.ts";
import { arg } from "../../value/arg.ts";
import { Failure, Missing } from "../../value/failure.ts";
import { str } from "../../value/repr.ts";
import { type Dict, dict, isDict, type Value } from "../../value/value.ts";
import { mkdirSteps } from "../file/owner.ts";
import { transferArgs } from "./functions.ts";

/** Unlike `-v` alone, this also shows a change of owner or mode. */
const ITEMISED = "--out-format=@%i %n%L";
/** Its second letter is the type, and those after it are what differs. */
const ITEM = /^@(\*deleting|[<>ch.][fdLDS]\S*) +(.*)$/gm;

/** Empty if nothing changed. */
function changesIn(answer: Value | undefined): Dict {
  const field = (name: string) => (isDict(answer) ? (answer.get(name) ?? "") : "");
  if (field("retcode") !== 0) throw new Failure(`rsync exited with ${str(field("retcode"))}: ${str(field("stderr"))}`);
  const items = [...str(field("stdout")).matchAll(ITEM)];
  const listed = (isDeleted: boolean) => {
    const names = items.filter(([, action]) => (action === "*deleting") === isDeleted).map(([, , name]) => name);
    return names.sort().join("\n") || "N/A";
  };
  return items.length === 0 ? dict() : dict({ copied: listed(false), deleted: listed(true) });
}

export const synchronized = defineState({
  doc: "Keep a directory in step with a source, with rsync.",
  args: {
    name: arg.string("The destination. Unless `prepare` or `force` is set, it must exist."),
    source: arg.string("As for `rsync.rsync`. With a final slash, what is in it is copied instead of the folder."),
    prepare: arg.boolean("Create the destination, and the folders above it.").default(false),
    ...transferArgs,
  },
  observe({ name, source, prepare, additional_opts, ...options }, context) {
    if (source.startsWith("/") && !entryBehind(source)) throw new Missing(`The source ${source} does not exist.`);
    const { saltenv } = context;
    const keywords = dict({
      src: source,
      dst: name,
      ...options,
      additional_opts: [...additional_opts, ITEMISED],
      saltenv,
    });
    const isLocal = name.startsWith("/");
    const lacksDestination = isLocal && !entryBehind(name);
    const rehearse = () => callFunction(context, "rsync.rsync", [], new Map([...keywords, ["dryrun", true]]));
    return {
      keywords,
      lacksDestination,
      missingFolders: lacksDestination && prepare ? missingParents(join(name, "_")) : [],
      pending: lacksDestination ? dict({ copied: "./", deleted: "N/A" }) : changesIn(rehearse()),
    };
  },
  plan({ name, source, prepare, force, dryrun }, { keywords, lacksDestination, missingFolders, pending }) {
    if (lacksDestination && !prepare && !force) return blocked(`${name} does not exist. Set prepare: True.`);
    if (pending.size === 0) return unchanged(`${name} is in step with ${source}`);
    const predicted: Outcome = { result: null, comment: `${name} is set to be synchronized`, changes: pending };
    if (dryrun) return { kind: "change", steps: [], predicted, applied: () => ({ ...predicted, changes: dict() }) };
    const steps: Step[] = [...mkdirSteps(missingFolders, {}, undefined), { op: "call", name: "rsync.rsync", keywords }];
    const applied = (results: readonly StepResult[]) => {
      const changes = changesIn(results.at(-1)?.returned);
      return { result: true, comment: `Synchronized ${name} with ${source}`, changes };
    };
    return { kind: "change", steps, predicted, applied };
  },
});
