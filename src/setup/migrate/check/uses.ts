// Schedules, beacons, mine functions and returners, which settings and pillar can both hold.
import { readDefinition } from "../../../beacons/definition.ts";
import { active } from "../../../beacons/table.ts";
import { isReturnerName, returnerNamesIn } from "../../../config/returners.ts";
import type { Registry } from "../../../declare/context.ts";
import { noSuchReturner } from "../../../returners/names.ts";
import { checkDefinition, isJobName } from "../../../schedule/definition.ts";
import { refusalOf } from "../../../value/failure.ts";
import { str } from "../../../value/repr.ts";
import { asDict, type Dict, isDict, itemsOf, type Value } from "../../../value/value.ts";
import { type Finding, lack } from "./findings.ts";

/** What saltbox has, with the tree's TypeScript extensions. */
export interface Abilities {
  readonly registry: Registry;
  hasRunner(name: string): boolean;
}

export const returnerLacks = (names: readonly string[], place: string): Finding[] =>
  names.filter((name) => !isReturnerName(name)).map((name) => lack("returner", name, noSuchReturner(name), place));

export interface Holder {
  readonly values: Dict;
  readonly role: "master" | "minion";
  /** Names for times. */
  readonly whens: Dict;
  placeOf(key: string): string;
}

export function usesIn(holder: Holder, abilities: Abilities): Finding[] {
  const { values, role, placeOf } = holder;
  const returners = ["return", "schedule_returner"].flatMap((key) =>
    returnerLacks(returnerNamesIn(values.get(key) ?? []) ?? [], placeOf(key)),
  );
  const onMinion = role === "minion" ? [...beaconLacks(holder, abilities), ...mineLacks(holder, abilities)] : [];
  return [...returners, ...scheduleLacks(holder, abilities), ...onMinion];
}

function scheduleLacks({ values, role, whens, placeOf }: Holder, { registry, hasRunner }: Abilities): Finding[] {
  const place = placeOf("schedule");
  return [...asDict(values.get("schedule"))].flatMap(([key, given]) => {
    const name = str(key);
    if (!isJobName(name)) return [];
    const lacks: Finding[] = [];
    const refusal = refusalOf(() => {
      const { options } = checkDefinition(name, given, { defaults: new Map(), whens, returners: [] });
      const [fun, kind] = [options.function, role === "master" ? "runner" : "function"] as const;
      if (!(role === "master" ? hasRunner(fun) : registry.findFunction(fun)))
        lacks.push(lack(kind, fun, `There is no ${kind} '${fun}', which the scheduled job '${name}' calls.`, place));
      lacks.push(...returnerLacks(options.returner, place));
    });
    return refusal ? lack("schedule", name, `The scheduled job '${name}' is refused. ${refusal}`, place) : lacks;
  });
}

function beaconLacks({ values, placeOf }: Holder, { registry }: Abilities): Finding[] {
  return [...active({ own: asDict(values.get("beacons")), pillar: new Map() })].flatMap(([key, definition]) => {
    const name = str(key);
    const refusal = refusalOf(() => readDefinition(name, definition, (fun) => !!registry.findFunction(fun)));
    return refusal ? lack("beacon", name, `The beacon '${name}' is refused. ${refusal}`, placeOf("beacons")) : [];
  });
}

function mineLacks({ values, placeOf }: Holder, { registry }: Abilities): Finding[] {
  const calledBy = (name: Value, settings: Value) =>
    (itemsOf(settings) ?? [settings])
      .filter(isDict)
      .find((item) => item.has("mine_function"))
      ?.get("mine_function") ?? name;
  return Array.from(asDict(values.get("mine_functions")), ([name, settings]) => str(calledBy(name, settings)))
    .filter((fun) => !registry.findFunction(fun))
    .map((fun) =>
      lack("function", fun, `There is no function '${fun}', which the mine calls.`, placeOf("mine_functions")),
    );
}
