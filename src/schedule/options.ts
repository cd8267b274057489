// The options of a scheduled job, as configuration and pillar spell them.
import { type ArgValues, arg } from "../value/arg.ts";
import { type Dict, isDict, itemsOf, type Value } from "../value/value.ts";

/** About a century, which keeps every sum a valid date. */
export const SECONDS_MAX = 36_500 * 86_400;

function toSplay(value: Value): readonly [number, number] | undefined {
  const given = isDict(value) ? [value.get("start"), value.get("end")] : [0, value];
  const [start, end] = given.map((each) => arg.number("").parts.convert(each ?? null));
  return start !== undefined && end !== undefined && start <= end && end <= SECONDS_MAX ? [start, end] : undefined;
}

/** YAML reads a bare 17:00 as the number 1020, so a number is never taken for a time. */
const toTime = (value: Value) => (typeof value === "string" ? value : undefined);
const TIME = "a time in quotes, such as '17:00'";
const time = (doc: string) => arg.custom(doc, TIME, toTime);

function toTimes(value: Value): readonly string[] | undefined {
  const items = itemsOf(value) ?? [value];
  return items.length > 0 && items.every((item) => typeof item === "string") ? items : undefined;
}

/** Salt's manual also writes these as a list, like a state's arguments. */
function toMapping(value: Value): Dict | undefined {
  const parts = itemsOf(value) ?? [value];
  return parts.every(isDict) ? new Map(parts.flatMap((part) => [...part])) : undefined;
}

const span = (doc: string) => arg.custom(doc, "a mapping", toMapping).optional();

export const spanOptions = { start: time("When it begins."), end: time("When it ends.") };
export const rangeOptions = { ...spanOptions, invert: arg.boolean("Run only outside it.").default(false) };

export const TIME_FORMAT = "%Y-%m-%dT%H:%M:%S";
export const explicitOptions = {
  time: arg.string("The time."),
  time_fmt: arg.string("Its format.").default(TIME_FORMAT),
};

function toMappings(value: Value): readonly Dict[] | undefined {
  const items = itemsOf(value);
  return items?.every(isDict) ? items : undefined;
}

const explicit = (doc: string) => arg.custom(doc, "a list of mappings with time and time_fmt", toMappings).default([]);

export const INTERVAL_OPTIONS = ["seconds", "minutes", "hours", "days"] as const;
export const TRIGGER_OPTIONS = [...INTERVAL_OPTIONS, "cron", "when", "once"] as const;

export const jobOptions = {
  function: arg.string("What to run."),
  seconds: arg.number("Seconds between runs. The four units add up.").optional(),
  minutes: arg.number("Minutes between runs.").optional(),
  hours: arg.number("Hours between runs.").optional(),
  days: arg.number("Days between runs.").optional(),
  cron: arg.string("A cron expression. A sixth field is for seconds.").optional(),
  when: arg
    .custom("A time such as `Monday 5:00pm`, a name from `whens`, or a list.", `${TIME}, or a list of them`, toTimes)
    .optional(),
  once: arg.string("The date and time of a single run.").optional(),
  once_fmt: arg.string("The `strptime` format of `once`.").optional(),
  timezone: arg.string("The zone of the job's times, such as `Europe/Berlin`; by default, the host's.").optional(),
  splay: arg
    .custom(
      "Delay each run at random, by up to this many seconds, or by between `start` and `end` seconds.",
      "a number of seconds, or a mapping with a start and an end that is no smaller",
      toSplay,
    )
    .optional(),
  range: span("Run only between `start` and `end`, or with `invert`, only outside them."),
  skip_during_range: span("Do not run between `start` and `end`."),
  run_after_skip_range: arg.boolean("If a run was skipped in that range, run when it ends.").default(false),
  after: time("Do not run before this time.").optional(),
  until: time("Do not run after this time.").optional(),
  run_on_start: arg.boolean("Also run when the daemon starts, or first sees the job.").default(false),
  maxrunning: arg.integer("Skip a run while this many are unfinished.", 1).default(1),
  dry_run: arg.boolean("Record each run as skipped, and start none.").default(false),
  skip_explicit: explicit("Single runs to leave out, by their times on the host's clock."),
  run_explicit: explicit("Further runs, by their times on the host's clock."),
  jid_include: arg.boolean("With False, `maxrunning` does not apply.").default(true),
  enabled: arg.boolean("With False, the job stays in the schedule and does not run.").default(true),
  return_job: arg
    .custom("With False, a minion does not report the runs to its master.", "True or False", (value) =>
      value === "nocache" ? true : arg.boolean("").parts.convert(value),
    )
    .default(true),
  returner: arg.strings("Returners that get each return.").default([]),
  return_config: arg.string("The name of other settings for those returners.").optional(),
  return_kwargs: arg.dict("Single settings for those returners.").optional(),
  metadata: arg.dict("Data of your own to attach to each run.").optional(),
  args: arg.custom("The function's positional arguments.", "a list", (value) => itemsOf(value)).optional(),
  kwargs: arg.dict("The function's keyword arguments.").optional(),
};

export type JobOptions = ArgValues<typeof jobOptions>;
