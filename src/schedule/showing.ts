// The `schedule.*` functions that only read.
import { defineFunction } from "../declare/function.ts";
import { strftime } from "../formats/strftime.ts";
import { dumpYaml } from "../formats/yaml/dump.ts";
import { arg } from "../value/arg.ts";
import { Failure } from "../value/failure.ts";
import { type Dict, dict } from "../value/value.ts";
import { name, noSuchJob } from "./changing.ts";
import { checkDefinition, type Definition } from "./definition.ts";
import { Desk, type Side } from "./desk.ts";
import { editArgs, isEnabled, shown } from "./items.ts";
import { nextRunAt, resume } from "./job.ts";
import { TIME_FORMAT } from "./options.ts";
import type { Entry, Schedule } from "./sources.ts";
import { Timeline } from "./timeline.ts";

/** The definition, or what is wrong with it. */
function judged(name: string, { given }: Entry, schedule: Schedule): Definition | string {
  try {
    return checkDefinition(name, given, schedule);
  } catch (error) {
    if (error instanceof Failure) return error.message;
    throw error;
  }
}

function listed(name: string, entry: Entry, schedule: Schedule): Dict {
  const [item, definition] = [shown(name, entry.given), judged(name, entry, schedule)];
  return typeof definition === "string" ? item.set("error", definition) : item;
}

const list = defineFunction({
  doc: "List the scheduled jobs. One that cannot run has an `error`.",
  example: "return_yaml=False",
  args: {
    show_all: arg.boolean("Salt hides its own jobs without this. saltbox has none.").default(false),
    show_disabled: arg.boolean("Include disabled jobs.").default(true),
    where: arg.oneOf("Only the pillar's jobs, or only the others.", ["pillar", "opts"]).optional(),
    return_yaml: arg.boolean("Return YAML text, in which `saved` marks the schedule file's jobs.").default(true),
    offline: editArgs.offline,
  },
  run({ show_disabled, where, return_yaml, offline }, side: Side) {
    const schedule = new Desk(side, offline).read();
    const all = dict({ enabled: where === "pillar" ? undefined : schedule.enabled });
    for (const [name, entry] of schedule.jobs) {
      if (where !== undefined && (where === "pillar") !== (entry.source === "pillar")) continue;
      if (!show_disabled && !isEnabled(entry.given)) continue;
      const item = listed(name, entry, schedule);
      all.set(name, return_yaml ? item.set("saved", entry.source === "saved") : item);
    }
    return return_yaml ? dumpYaml(dict({ schedule: all }), { flowStyle: false }) : all;
  },
});

const is_enabled = defineFunction({
  doc: "Whether the schedule is enabled. With a name, as in Salt, that job's options, or none if it does not exist.",
  example: "nightly",
  args: { name: name.optional() },
  run({ name }, side: Side) {
    const schedule = new Desk(side).read();
    if (!name) return schedule.enabled ?? true;
    const entry = schedule.jobs.get(name);
    return entry ? listed(name, entry, schedule) : new Map();
  },
});

/** With no daemon, the next run is the one that a daemon would make if it started now. */
function statusOf(name: string, side: Side) {
  const desk = new Desk(side);
  const schedule = desk.read();
  const entry = schedule.jobs.get(name);
  if (!entry) return undefined;
  const definition = judged(name, entry, schedule);
  const item = shown(name, entry.given);
  if (typeof definition === "string") return { item, error: definition };
  const { options, trigger } = definition;
  const [now, random] = [Date.now(), Math.random];
  const isOn = options.enabled && schedule.enabled !== false;
  const progress = resume(definition, isOn, desk.progress(name), { since: now, now, random });
  const timeline = new Timeline(definition, progress.position, random);
  if (!desk.hasDaemon && trigger.kind !== "interval") timeline.takeDue(now);
  const nextAt = Math.max(now, nextRunAt(definition, progress, timeline));
  return { item, definition, progress, nextAt: Number.isFinite(nextAt) ? nextAt : undefined };
}

const timeText = (format: string, ms: number | undefined) =>
  ms === undefined ? undefined : strftime(format, ms / 1000);

const show_next_fire_time = defineFunction({
  doc: "When a job is next due, in the host's time, or None. A job with a `timezone` also has the time in UTC.",
  example: "nightly",
  args: { name },
  run({ name }, side: Side) {
    const status = statusOf(name, side);
    if (!status?.definition)
      return dict({ result: false, next_fire_time: null, comment: status?.error ?? noSuchJob(name) });
    const { nextAt, definition } = status;
    const hasUtc = nextAt !== undefined && definition.options.timezone !== undefined;
    return dict({
      result: true,
      next_fire_time: timeText(TIME_FORMAT, nextAt) ?? null,
      next_fire_time_utc: hasUtc ? `${new Date(nextAt).toISOString().slice(0, 19)}Z` : undefined,
    });
  },
});

const job_status = defineFunction({
  doc: "A job's options, with its last run, its next, and why it was last skipped.",
  example: "nightly",
  args: { name, time_fmt: arg.string("A strftime format for the times, which are the host's.").default(TIME_FORMAT) },
  run({ name, time_fmt }, side: Side) {
    const status = statusOf(name, side);
    if (!status?.definition) return status ? status.item.set("_error", status.error) : new Map();
    const { item, definition, progress, nextAt } = status;
    const { skipped, lastRunAt, isEnabled } = progress;
    const notes = dict({
      _next_fire_time: timeText(time_fmt, nextAt) ?? null,
      _last_run: timeText(time_fmt, lastRunAt),
      _seconds: definition.trigger.kind === "interval" ? definition.trigger.everyMs / 1000 : undefined,
      _skipped: skipped || !isEnabled ? true : undefined,
      _skip_reason: isEnabled ? skipped?.reason : "disabled",
      _skip_cause: skipped?.cause,
      _skipped_time: timeText(time_fmt, skipped?.at),
    });
    return new Map([...item, ...notes]);
  },
});

export const showing = { list, is_enabled, show_next_fire_time, job_status };
