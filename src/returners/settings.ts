// Finds a returner's settings, in the order of Salt's `get_returner_options`.
import type { Context } from "../declare/context.ts";
import { callFunction } from "../declare/function.ts";
import type { Logger } from "../host/log.ts";
import type { ArgTable, ArgValues } from "../value/arg.ts";
import { Failure } from "../value/failure.ts";
import { asDict, type Dict, type Value } from "../value/value.ts";

export interface Overrides {
  /** The job's `ret_config`: a prefix whose keys beat the plain ones. */
  readonly alternative: string;
  /** The job's `ret_kwargs`, which beat both. */
  readonly kwargs: Dict;
}

/** Salt also takes False for "not set", so that a switch which is on by default cannot be turned off. */
const isSet = (value: Value | undefined): boolean => value !== undefined && value !== null && value !== "";

export function readSettings<Table extends ArgTable>(
  name: string,
  table: Table,
  { alternative, kwargs }: Overrides,
  context: Context,
): ArgValues<Table> {
  const option = (key: string) => callFunction(context, "config.option", [key]);
  const under = (prefix: string, key: string) => [asDict(option(prefix)).get(key), option(`${prefix}.${key}`)];
  const prefixes = alternative ? [`${alternative}.${name}`, name] : [name];
  const entries = Object.entries(table).map(([key, field]) => {
    const given = [kwargs.get(key), ...prefixes.flatMap((prefix) => under(prefix, key))].find(isSet);
    return [key, field.read(`${name}.${key}`, given)];
  });
  return Object.fromEntries(entries) as ArgValues<Table>;
}

/** A returner must work while the master is away. The cause is left out, since a pillar's errors may quote it. */
export function pillarOrNone(pillar: () => Dict, log: Logger): Dict {
  try {
    return pillar();
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    log.warning("The pillar is not to be had, so returners use only the settings in the configuration and grains.");
    return new Map();
  }
}
