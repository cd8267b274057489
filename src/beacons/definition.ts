// Checks a beacon's definition, and reads the options that all kinds share.
import { declares } from "../declare/bind.ts";
import { arg } from "../value/arg.ts";
import { Failure } from "../value/failure.ts";
import { suggestion } from "../value/suggest.ts";
import { isDict, itemsOf, type Value } from "../value/value.ts";
import { inotify } from "./inotify/index.ts";
import { type Kind, readOptions } from "./kind.ts";
import { diskusage, load, memusage } from "./levels.ts";
import { ps, service } from "./processes.ts";
import { status } from "./status.ts";
import { ENABLED, optionsOf } from "./table.ts";

export const KINDS: ReadonlyMap<string, Kind> = new Map(
  Object.entries({ diskusage, inotify, load, memusage, ps, service, status }),
);

const SHARED = {
  beacon_module: arg.string("The kind of beacon, if that is not its name.").optional(),
  interval: arg.number("Seconds between readings.").default(0),
  enabled: arg.custom("Whether it runs.", "True or False", toSwitch).default(true),
  disable_during_state_run: arg.boolean("Report nothing that happens during a state run.").default(false),
  run_once: arg.boolean("Stop after the first reading.").default(false),
};

/** The daemon goes by plain truth, so text such as "no" must not pass for False here. */
function toSwitch(value: Value): boolean | undefined {
  return typeof value === "string" ? undefined : arg.boolean("").parts.convert(value);
}

export type Beacon = ReturnType<typeof readDefinition>;

/** Throws a Failure that gives the reason. */
export function readDefinition(name: string, definition: Value, hasFunction: (name: string) => boolean) {
  if (name === ENABLED) throw new Failure(`The name '${ENABLED}' is taken by the switch for all beacons.`);
  if (!/^\P{C}{1,255}$/u.test(name)) throw new Failure("A name must be 1 to 255 printable characters.");
  if (!itemsOf(definition)?.every(isDict)) {
    throw new Failure("A definition must be a list of mappings: start each option with '- '.");
  }
  const options = [...optionsOf(definition)];
  const shared = readOptions(SHARED, new Map(options.filter(([key]) => declares(SHARED, key))));
  const kindName = shared.beacon_module ?? name;
  const kind = KINDS.get(kindName);
  if (!kind) {
    const advice =
      suggestion(kindName, KINDS.keys()) || ` Set beacon_module to one of ${[...KINDS.keys()].join(", ")}.`;
    throw new Failure(`There is no kind of beacon '${kindName}'.${advice}`);
  }
  return { name, ...shared, source: kind(new Map(options.filter(([key]) => !declares(SHARED, key))), hasFunction) };
}
