// A job in the form that `schedule.add` stores and `schedule.list` shows, which is Salt's.
import { type Arg, type ArgValues, arg } from "../value/arg.ts";
import { Failure } from "../value/failure.ts";
import { asDict, type Dict, dict, isDict, type Value } from "../value/value.ts";
import { checkDefinition, renamed, tidied } from "./definition.ts";
import type { Side } from "./desk.ts";
import { jobOptions, TRIGGER_OPTIONS } from "./options.ts";
import type { Schedule } from "./sources.ts";

const { args, kwargs, ...sameNamed } = jobOptions;
const spelled = { ...sameNamed, job_args: args, job_kwargs: kwargs };

/** They take any value, which is stored as it was given. `checkItem` judges the whole. */
export const itemArgs = Object.fromEntries(
  Object.entries(spelled).map(([name, { parts }]) => [name, arg.value(parts.doc).optional()]),
) as Record<keyof typeof spelled, Arg<Value | undefined>>;

export type ItemArgs = ArgValues<typeof itemArgs>;

export const editArgs = {
  persist: arg.boolean("With False, the change lasts until the daemon stops.").default(true),
  offline: arg.boolean("Do not ask the daemon anything. One that runs still follows the change.").default(false),
};

/** The options that were given, under the names that they are stored by. */
export function givenOptions(given: ItemArgs): Dict {
  const names = Object.keys(itemArgs) as (keyof ItemArgs)[];
  return renamed(dict(Object.fromEntries(names.map((name) => [name, given[name]]))));
}

export const hasTrigger = (options: Dict): boolean =>
  TRIGGER_OPTIONS.some((name) => (options.get(name) ?? null) !== null);

export const itemOf = (name: string, options: Dict): Dict =>
  new Map([...dict({ name, enabled: true, jid_include: true, maxrunning: 1 }), ...tidied(options)]);

/** As a job is listed. */
export function shown(name: string, given: Value): Dict {
  return isDict(given) ? new Map([...dict({ name, enabled: true }), ...tidied(given)]) : dict({ name });
}

/** Throws a Failure that gives the reason. */
export function checkItem(name: string, item: Dict, schedule: Schedule, side: Side): void {
  spelled.job_args.read("job_args", item.get("args"));
  spelled.job_kwargs.read("job_kwargs", item.get("kwargs"));
  const { options } = checkDefinition(name, item, schedule);
  if (!hasTrigger(item) && !options.run_on_start)
    throw new Failure(`It would never run. Give one of ${TRIGGER_OPTIONS.join(", ")} or run_on_start.`);
  side.checkFunction(options.function);
}

export const isEnabled = (given: Value): boolean =>
  jobOptions.enabled.parts.convert(asDict(given).get("enabled") ?? true) !== false;
