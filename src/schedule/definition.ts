// Checks a scheduled job's definition, and turns it into what the scheduler acts on.
import { limits } from "../config/limits.ts";
import { bind } from "../declare/bind.ts";
import { dropStrays } from "../declare/strays.ts";
import { toArgList } from "../formats/call.ts";
import { encode } from "../value/codec.ts";
import { Failure, messageOf } from "../value/failure.ts";
import { str } from "../value/repr.ts";
import { type Dict, dict, isDict, typeName, type Value } from "../value/value.ts";
import { parseCron } from "./cron.ts";
import { isDated, type Moment, nextInstant, parseFormatted, parseMoment, type Span } from "./moment.ts";
import {
  explicitOptions,
  INTERVAL_OPTIONS,
  type JobOptions,
  jobOptions,
  rangeOptions,
  SECONDS_MAX,
  spanOptions,
} from "./options.ts";

/** `key` is the same for two triggers that give the same times. */
export type Trigger = { readonly key: string } & (
  | { readonly kind: "interval"; readonly everyMs: number }
  /** `next` gives the first time after an instant, or infinity. */
  | { readonly kind: "calendar" | "once"; readonly next: (afterMs: number) => number }
);

export interface Definition {
  readonly options: JobOptions;
  readonly trigger: Trigger;
  readonly range: (Span & { readonly invert: boolean }) | undefined;
  readonly skipRange: Span | undefined;
  readonly after: Moment | undefined;
  readonly until: Moment | undefined;
  /** The instants of `skip_explicit` and `run_explicit`. */
  readonly skipsAt: readonly number[];
  readonly extrasAt: readonly number[];
  /** As a job's record has it. */
  readonly call: Dict;
  readonly warnings: readonly string[];
}

/** What a definition is read against. */
export interface Surroundings {
  /** Options for the jobs that do not set them. */
  readonly defaults: Dict;
  /** Names for times. */
  readonly whens: Dict;
  readonly returners: readonly string[];
}

/** These keys of a schedule are settings for all its jobs. */
export const SHARED_OPTIONS = ["splay", "skip_during_range"];
const SETTINGS = ["enabled", ...SHARED_OPTIONS];

/** Salt keeps its own housekeeping under names with two underscores, and writes them to its schedule file. */
export const isJobName = (name: string): boolean => !SETTINGS.includes(name) && !name.startsWith("__");

const USUAL_NAMES = dict({ fun: "function", func: "function", job_args: "args", job_kwargs: "kwargs" });

export const renamed = (options: Iterable<[Value, Value]>): Dict =>
  new Map(Array.from(options, ([key, value]) => [USUAL_NAMES.get(key) ?? key, value]));

/** A definition without what Salt notes in it while it runs, and with one name for each option. */
export function tidied(given: Dict): Dict {
  return renamed([...given].filter(([key, value]) => value !== null && !/^(_.*|run|saved|persist)$/.test(str(key))));
}

function zoneOf({ timezone }: JobOptions): string {
  if (timezone === undefined) return Temporal.Now.timeZoneId();
  try {
    const { timeZoneId } = new Temporal.ZonedDateTime(0n, timezone);
    if (/^[A-Z]/.test(timeZoneId)) return timeZoneId;
  } catch {}
  throw new Failure(`'timezone' cannot be '${timezone}'. Name a zone such as Europe/Berlin or UTC.`);
}

function onceOf(once: string, format: string | undefined, zone: string): Moment {
  const moment = format === undefined ? parseMoment("once", once, zone) : parseFormatted("once", once, format, zone);
  if (isDated(moment)) return moment;
  throw new Failure(`'once' needs a whole date, such as 2030-01-31T17:00:00, not '${once}'.`);
}

function triggerOf(options: JobOptions, whens: Dict, zone: () => string): Trigger {
  const { seconds = 0, minutes = 0, hours = 0, days = 0, cron, when, once, once_fmt } = options;
  const unit = INTERVAL_OPTIONS.find((name) => options[name] !== undefined);
  const given = [unit, ...(["cron", "when", "once"] as const).filter((name) => options[name] !== undefined)];
  const [first, second] = given.filter((name) => name !== undefined);
  if (second) throw new Failure(`'${first}' and '${second}' cannot be used together.`);
  if (unit) {
    const total = seconds + 60 * (minutes + 60 * (hours + 24 * days));
    if (total < 1 || total > SECONDS_MAX)
      throw new Failure(`The interval must be from a second to a century, not ${total} seconds.`);
    return { kind: "interval", key: `${total} s`, everyMs: Math.round(total * 1000) };
  }
  if (cron !== undefined) return { kind: "calendar", key: `${cron} ${zone()}`, next: parseCron(cron, zone()) };
  const moments =
    once === undefined
      ? (when ?? []).map((text) => parseMoment("when", str(whens.get(text) ?? text), zone()))
      : [onceOf(once, once_fmt, zone())];
  return {
    kind: once === undefined ? "calendar" : "once",
    key: JSON.stringify(moments),
    next: (afterMs) => Math.min(...moments.map((moment) => nextInstant(moment, afterMs))),
  };
}

function spanOf(option: "range" | "skip_during_range", given: Dict, zone: string) {
  try {
    const texts = { invert: false, ...bind(option === "range" ? rangeOptions : spanOptions, [], given) };
    const [start, end] = [parseMoment("start", texts.start, zone), parseMoment("end", texts.end, zone)];
    if (isDated(start) !== isDated(end)) throw new Failure("Give both 'start' and 'end' a whole date, or neither.");
    const [startsAt, endsAt] = [nextInstant(start, 0), nextInstant(end, 0)];
    if (isDated(start) ? startsAt >= endsAt : startsAt === endsAt) throw new Failure("'end' must be after 'start'.");
    return { start, end, invert: texts.invert };
  } catch (error) {
    throw new Failure(`In '${option}': ${messageOf(error)}`);
  }
}

/** In the host's zone whatever the job's, since that is how `schedule.show_next_fire_time` gives a time. */
export function explicitInstant(option: string, given: Dict): number {
  const { time, time_fmt } = bind(explicitOptions, [], given);
  return nextInstant(parseFormatted(option, time, time_fmt, Temporal.Now.timeZoneId()), 0);
}

const instantsOf = (option: "skip_explicit" | "run_explicit", options: JobOptions): number[] =>
  options[option].map((given) => explicitInstant(option, given));

function callOf(name: string, options: JobOptions, returners: readonly string[]): Dict {
  const { args = [], kwargs = new Map(), metadata, returner, return_config, return_kwargs } = options;
  const call = dict({
    arg: toArgList({ positional: [...args], keywords: kwargs }),
    schedule: name,
    metadata,
    ret: [...new Set([...returner, ...returners])].join(",") || undefined,
    ret_config: return_config,
    ret_kwargs: return_kwargs,
  });
  const { length } = encode(call);
  if (length <= limits.ownCallBytesMax) return call;
  throw new Failure(`Its arguments and metadata take ${length} bytes; the limit is ${limits.ownCallBytesMax}.`);
}

/** Throws a Failure that gives the reason. */
export function checkDefinition(name: string, given: Value, { defaults, whens, returners }: Surroundings): Definition {
  if (name === "" || name.length > limits.scheduleNameLengthMax || /\p{Cc}/u.test(name))
    throw new Failure(`A name must be one line of 1 to ${limits.scheduleNameLengthMax} characters.`);
  if (!isJobName(name)) throw new Failure(`Names that start with __ are reserved, as are ${SETTINGS.join(", ")}.`);
  if (name === "skip_function") throw new Failure("'skip_function' is not supported.");
  if (!isDict(given)) throw new Failure(`A job must be a mapping of options, not a ${typeName(given)}.`);
  const own = new Map([...defaults, ...tidied(given)]);
  own.delete("name");
  const warnings = dropStrays(jobOptions, own);
  const options = bind(jobOptions, [], own);
  if (!/^\w+(\.\w+){1,2}$/.test(options.function) || options.function.length > limits.scheduleNameLengthMax)
    throw new Failure(`'function' must be a name such as test.ping, not '${options.function}'.`);
  // The zone tables take memory that a job with only an interval has no need of.
  const zone = () => zoneOf(options);
  if (options.timezone !== undefined) zone();
  const { range, skip_during_range, after, until } = options;
  return {
    options,
    trigger: triggerOf(options, whens, zone),
    range: range && spanOf("range", range, zone()),
    skipRange: skip_during_range?.size ? spanOf("skip_during_range", skip_during_range, zone()) : undefined,
    after: after === undefined ? undefined : parseMoment("after", after, zone()),
    until: until === undefined ? undefined : parseMoment("until", until, zone()),
    skipsAt: instantsOf("skip_explicit", options),
    extrasAt: instantsOf("run_explicit", options),
    call: callOf(name, options, returners),
    warnings,
  };
}
