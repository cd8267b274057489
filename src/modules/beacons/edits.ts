// What the `beacons` functions and the `beacon` states both decide.
import { readDefinition } from "../../beacons/definition.ts";
import { DELETED, ENABLED, merged, type Tables } from "../../beacons/table.ts";
import { limits } from "../../config/limits.ts";
import type { Context } from "../../declare/context.ts";
import { dumpYaml } from "../../formats/yaml/dump.ts";
import { refusalOf } from "../../value/failure.ts";
import type { Value } from "../../value/value.ts";
import { describeDifference } from "../file/diff.ts";

export const definitionOf = (name: string, tables: Tables): Value | undefined =>
  name === ENABLED ? undefined : merged(tables).get(name);

/** Why the definition cannot be taken, if it cannot. */
export function faultIn(name: string, definition: Value, tables: Tables, { registry }: Context): string | undefined {
  const others = [...merged(tables).keys()].filter((other) => other !== name && other !== ENABLED);
  if (others.length >= limits.beaconsMax) return `A minion takes at most ${limits.beaconsMax} beacons.`;
  const fault = refusalOf(() => readDefinition(name, definition, (fun) => registry.findFunction(fun) !== undefined));
  return fault && `Beacon ${name} is not valid. ${fault}`;
}

/** Why the beacon cannot be edited, if it cannot. */
export const pillarFault = (name: string, { own, pillar }: Tables): string | undefined =>
  pillar.has(name) && (own.get(name) ?? DELETED) === DELETED
    ? `Beacon ${name} comes from the pillar. Change it there.`
    : undefined;

export const difference = (before: Value, after: Value): string =>
  describeDifference(dumpYaml(before, { flowStyle: false }), dumpYaml(after, { flowStyle: false }));
