// The states of a minion's schedule.
import { defineState, type Plan, type StateContext, unchanged } from "../../declare/state.ts";
import { checkNew, name, noSuchJob } from "../../schedule/changing.ts";
import { Desk } from "../../schedule/desk.ts";
import { editArgs, givenOptions, isEnabled, itemArgs, itemOf, shown } from "../../schedule/items.ts";
import { type ArgValues, arg } from "../../value/arg.ts";
import { asDict, type Dict, dict, equals, type Value } from "../../value/value.ts";
import { minionSide } from "./side.ts";

const jobArgs = { name, ...editArgs };
type JobArgs = ArgValues<typeof jobArgs>;

/** An edit that changes nothing shows whether one could be made. */
function scheduleFor({ persist, offline }: JobArgs, context: StateContext) {
  return new Desk(minionSide(context), offline).edit({ persist, test: true }, (pen) => pen.schedule);
}

const entryFor = (args: JobArgs, context: StateContext) => scheduleFor(args, context).jobs.get(args.name);

/** The function decides again under the lock, so its refusal is the state's. */
function edit(fun: string, args: JobArgs & Record<string, Value | undefined>, what: Value, verb: string): Plan {
  const changes: Dict = new Map([[args.name, what]]);
  const pending = `The job ${args.name} would be ${verb}.`;
  return {
    kind: "change",
    steps: [{ op: "call", name: `schedule.${fun}`, keywords: dict(args) }],
    predicted: { result: null, comment: pending, changes },
    applied([step]) {
      const answer = asDict(step?.returned);
      const comment = String(answer.get("comment"));
      return { result: answer.get("result") === true, comment, changes: asDict(answer.get("changes")) };
    },
  };
}

export const present = defineState({
  doc: "Keep a job in the minion's schedule, with exactly these options. No minion need be running.",
  args: { ...jobArgs, ...itemArgs },
  refusesStrays: true,
  observe(args, context) {
    const schedule = scheduleFor(args, context);
    const entry = schedule.jobs.get(args.name);
    // The next state run must not undo an operator's `skip_job` or `postpone_job`.
    const had = asDict(entry?.given);
    const { skip_explicit = had.get("skip_explicit"), run_explicit = had.get("run_explicit") } = args;
    const wanted = { ...args, skip_explicit, run_explicit };
    const item = itemOf(args.name, givenOptions(wanted));
    checkNew(args.name, item, schedule, minionSide(context));
    return { item, entry, wanted };
  },
  plan(args, { item, entry, wanted }) {
    if (!entry) return edit("add", args, "added", "added");
    const old = shown(args.name, entry.given);
    const isKept = !args.persist || entry.source !== "passing";
    if (isKept && equals(item, itemOf(args.name, old))) return unchanged(`The job ${args.name} is as it should be.`);
    return edit("modify", { ...wanted, replace: true }, dict({ old, new: item }), "modified");
  },
});

export const absent = defineState({
  doc: "Keep a job out of the minion's schedule.",
  // States that switch between present and absent on a pillar value often keep the job's options for both.
  args: { ...jobArgs, options: arg.extra("The options of `schedule.present`, which do not matter here.") },
  expectsExtra: (key) => Object.hasOwn(itemArgs, key),
  observe: (args, context) => entryFor(args, context),
  plan: ({ options: _, ...args }, entry) =>
    entry ? edit("delete", args, "removed", "deleted") : unchanged(noSuchJob(args.name)),
});

const switched = (verb: "enable" | "disable") =>
  defineState({
    doc: `Keep a scheduled job ${verb}d, if it exists.`,
    args: jobArgs,
    observe: entryFor,
    plan(args, entry) {
      if (!entry) return unchanged(noSuchJob(args.name));
      if (isEnabled(entry.given) === (verb === "enable")) return unchanged(`The job ${args.name} is ${verb}d.`);
      return edit(`${verb}_job`, args, `${verb}d`, `${verb}d`);
    },
  });

export const enabled = switched("enable");
export const disabled = switched("disable");
