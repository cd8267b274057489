// The `schedule.*` functions that change a schedule. A minion's functions and the master's runners are both these.
import { limits } from "../config/limits.ts";
import { type Description, defineFunction } from "../declare/function.ts";
import { type ArgTable, type ArgValues, arg } from "../value/arg.ts";
import { Failure } from "../value/failure.ts";
import { asDict, type Dict, dict, equals, itemsOf, type Value } from "../value/value.ts";
import { explicitInstant } from "./definition.ts";
import { Desk, type Pen, type Side } from "./desk.ts";
import { checkItem, editArgs, givenOptions, hasTrigger, isEnabled, itemArgs, itemOf, shown } from "./items.ts";
import { explicitOptions } from "./options.ts";
import type { Entry, Schedule } from "./sources.ts";

export const name = arg.string("The job's name.");
const test = arg.boolean("Only say what would change.").default(false);
const commonArgs = { ...editArgs, test };

interface Report {
  readonly comment: Value;
  readonly changes?: Dict;
}

export const noSuchJob = (name: string): string => `The job ${name} does not exist in the schedule.`;

function entryOf(schedule: Schedule, name: string): Entry {
  const entry = schedule.jobs.get(name);
  if (entry) return entry;
  throw new Failure(noSuchJob(name));
}

/** As in Salt, a refusal is a result of False with a comment, and not an error. */
function defineEdit<const Table extends ArgTable>(
  declaration: Description<Table> & { edit(args: ArgValues<Table>, pen: Pen, side: Side): Report },
) {
  return defineFunction<Table & typeof commonArgs, Side>({
    ...declaration,
    args: { ...declaration.args, ...commonArgs },
    run(args, side) {
      const common = args as ArgValues<typeof commonArgs>;
      try {
        const desk = new Desk(side, common.offline);
        const report = desk.edit(common, (pen) => declaration.edit(args as ArgValues<Table>, pen, side));
        const { comment, changes = new Map() } = report;
        if (!common.test) return dict({ result: true, comment, changes });
        const foretold = (text: Value) => String(text).replace(/^\w+ed /, (verb) => `Would have ${verb.toLowerCase()}`);
        // Salt's dry runs have no changes, but for the old and new definitions of `modify`.
        const told = new Map([...changes].filter(([, change]) => typeof change !== "string"));
        const comments = Array.isArray(comment) ? comment.map(foretold) : foretold(comment);
        return dict({ result: true, comment: comments, changes: told });
      } catch (error) {
        if (!(error instanceof Failure)) throw error;
        return dict({ result: false, comment: error.message, changes: new Map() });
      }
    },
  });
}

/** Throws a Failure that names the job and the reason. */
export function checkNew(name: string, item: Dict, schedule: Schedule, side: Side): void {
  try {
    if (!schedule.jobs.has(name) && schedule.jobs.size >= limits.schedulesMax)
      throw new Failure(`There are ${limits.schedulesMax} jobs already.`);
    checkItem(name, item, schedule, side);
  } catch (error) {
    throw error instanceof Failure ? new Failure(`The job ${name} is refused. ${error.message}`) : error;
  }
}

const changeOf = (name: string, change: Value): Dict => new Map([[name, change]]);

const add = defineEdit({
  doc: "Add a job to the schedule. No daemon need be running.",
  example: "nightly function=state.apply cron='30 2 * * *' splay=600",
  args: { name, ...itemArgs },
  edit(args, { schedule, write }, side) {
    const { name } = args;
    if (schedule.jobs.has(name)) throw new Failure(`The job ${name} already exists. Change it with schedule.modify.`);
    const item = itemOf(name, givenOptions(args));
    checkNew(name, item, schedule, side);
    write(name, item);
    return { comment: `Added the job ${name} to the schedule.`, changes: changeOf(name, "added") };
  },
});

const modify = defineEdit({
  doc: "Change a job. With a trigger, the options replace all but its function; without, the others stay.",
  example: "nightly cron='0 4 * * *'",
  args: {
    name,
    ...itemArgs,
    replace: arg.boolean("Replace the options even without a trigger.").default(false),
    ...editArgs,
    args: arg.value("`job_args`, under the name that `schedule.list` shows.").optional(),
    kwargs: arg.value("`job_kwargs`, likewise.").optional(),
  },
  edit(args, { schedule, write }, side) {
    const { name } = args;
    const { given, source } = entryOf(schedule, name);
    const old = shown(name, given);
    const { job_args = args.args, job_kwargs = args.kwargs } = args;
    const options = givenOptions({ ...args, job_args, job_kwargs });
    const kept = args.replace || hasTrigger(options) ? dict({ function: old.get("function") }) : old;
    const item = itemOf(name, new Map([...kept, ...options]));
    checkNew(name, item, schedule, side);
    const isKept = !args.persist || source !== "passing";
    if (isKept && equals(item, itemOf(name, old))) return { comment: `The job ${name} is already so.` };
    write(name, item);
    return { comment: `Modified the job ${name}.`, changes: changeOf(name, dict({ old, new: item })) };
  },
});

const deleted = (name: string) => `Deleted the job ${name} from the schedule.`;

const remove = defineEdit({
  doc: "Delete a job. One from the configuration or the pillar stays deleted until its definition there changes.",
  example: "nightly",
  args: { name },
  edit({ name }, { schedule, write }) {
    entryOf(schedule, name);
    write(name, null);
    return { comment: deleted(name), changes: changeOf(name, "removed") };
  },
});

const purge = defineEdit({
  doc: "Delete every job.",
  args: {},
  edit(_, { schedule, write }) {
    const names = [...schedule.jobs.keys()];
    for (const name of names) write(name, null);
    return { comment: names.map(deleted), changes: new Map(names.map((name) => [name, "removed"])) };
  },
});

const jobSwitch = (verb: "Enable" | "Disable") =>
  defineEdit({
    doc: `${verb} one job.`,
    example: "nightly",
    args: { name },
    edit({ name }, { schedule, setEnabled }) {
      entryOf(schedule, name);
      setEnabled(name, verb === "Enable");
      return { comment: `${verb}d the job ${name}.`, changes: changeOf(name, `${verb.toLowerCase()}d`) };
    },
  });

const mainSwitch = (verb: "Enable" | "Disable") =>
  defineEdit({
    doc: `${verb} the whole schedule. Each job keeps its own \`enabled\`.`,
    args: {},
    edit(_, { setEnabled }) {
      setEnabled("enabled", verb === "Enable");
      return { comment: `${verb}d the schedule.`, changes: changeOf("schedule", `${verb.toLowerCase()}d`) };
    },
  });

const save = defineFunction({
  doc: "Make the changes that were made with `persist=False` last.",
  args: { test },
  run({ test }, side: Side) {
    new Desk(side).edit({ persist: true, test }, (pen) => pen.saveAll());
    return dict({ result: true, comment: test ? "The schedule would be saved." : "Saved the schedule." });
  },
});

const reload = defineFunction({
  doc: "Have the daemon read `schedule` from its configuration files again, and on a minion from the pillar.",
  args: {},
  run(_, side: Side) {
    const desk = new Desk(side);
    if (desk.hasDaemon) desk.ask({ action: "reload", config: side.reread() });
    const comment = desk.hasDaemon ? "Reloaded the schedule." : `The ${side.role} reads the schedule when it starts.`;
    return dict({ result: true, comment: [comment] });
  },
});

const run_job = defineFunction({
  doc: "Have the daemon start a job now, whatever its times and ranges. `maxrunning` holds.",
  example: "nightly",
  args: { name, force: arg.boolean("Run it even if it is disabled.").default(false) },
  run({ name, force }, side: Side) {
    try {
      const desk = new Desk(side);
      if (!isEnabled(entryOf(desk.read(), name).given) && !force)
        return dict({ result: true, comment: `The job ${name} is disabled. Give force=True to run it.` });
      const cause = desk.ask({ action: "run", name });
      if (cause === null) return dict({ result: true, comment: `Started the job ${name}.` });
      throw new Failure(`The job ${name} did not start. ${cause}`);
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
      return dict({ result: false, comment: error.message });
    }
  },
});

const timeArgs = {
  name,
  current_time: arg.string("When the run is due, as `schedule.show_next_fire_time` gives it."),
};
const { time_fmt } = explicitOptions;

/** Adds a time to the job's `skip_explicit` or `run_explicit`, and drops those that are over. */
function addTimes(name: string, times: Record<string, string>, format: string, pen: Pen, side: Side): void {
  const item = shown(name, entryOf(pen.schedule, name).given);
  const isAhead = (option: string, given: Value) => explicitInstant(option, asDict(given)) + 1000 > Date.now();
  for (const [option, time] of Object.entries(times)) {
    const added = dict({ time, time_fmt: format });
    if (!isAhead(option, added)) throw new Failure(`The time ${time} has passed.`);
    const others = itemsOf(item.get(option))?.filter((given) => isAhead(option, given) && !equals(given, added));
    item.set(option, [...(others ?? []), added]);
  }
  checkNew(name, item, pen.schedule, side);
  pen.write(name, item);
}

const skip_job = defineEdit({
  doc: "Leave out one run of a job.",
  example: "nightly 2030-01-31T02:30:00",
  args: { ...timeArgs, time_fmt },
  edit({ name, current_time, time_fmt }, pen, side) {
    addTimes(name, { skip_explicit: current_time }, time_fmt, pen, side);
    return { comment: `Skipped the run of ${name} at ${current_time}.` };
  },
});

const postpone_job = defineEdit({
  doc: "Move one run of a job to another time.",
  example: "nightly 2030-01-31T02:30:00 2030-01-31T05:00:00",
  args: { ...timeArgs, new_time: arg.string("When it is to run instead."), time_fmt },
  edit({ name, current_time, new_time, time_fmt }, pen, side) {
    addTimes(name, { skip_explicit: current_time, run_explicit: new_time }, time_fmt, pen, side);
    return { comment: `Postponed the run of ${name} at ${current_time} to ${new_time}.` };
  },
});

export const changing = {
  skip_job,
  postpone_job,
  add,
  modify,
  delete: remove,
  purge,
  enable_job: jobSwitch("Enable"),
  disable_job: jobSwitch("Disable"),
  enable: mainSwitch("Enable"),
  disable: mainSwitch("Disable"),
  save,
  reload,
  run_job,
};
