// What a host would lose by moving, in either direction. Only names are given, since values may be secrets.
import { readDefinition } from "../../beacons/definition.ts";
import { active } from "../../beacons/table.ts";
import { checkOption } from "../../config/load.ts";
import { type MinionConfig, minionKeys } from "../../config/minion.ts";
import { systemFolder } from "../../host/system-file.ts";
import { registry } from "../../modules/registry.ts";
import { checkDefinition } from "../../schedule/definition.ts";
import { noEdits, readEdits } from "../../schedule/edits.ts";
import { assemble } from "../../schedule/sources.ts";
import { Failure, refusalOf } from "../../value/failure.ts";
import { str } from "../../value/repr.ts";
import { asDict, type Dict, equals, type Value } from "../../value/value.ts";
import { staticGrains } from "./settings.ts";

const listed = (heading: string, names: readonly Value[]): string[] =>
  names.length > 0 ? [`${heading}: ${names.map((name) => str(name)).join(", ")}`] : [];

const hasFunction = (name: string): boolean => registry.findFunction(name) !== undefined;

/** A job that would be lost stops the move. One whose function is missing would at least fail where it shows. */
function scheduleNotes({ schedule: config, schedule_returner: returners }: MinionConfig): string[] {
  const schedule = assemble({ config, returners, pillar: new Map(), whens: new Map(), runId: undefined }, noEdits());
  const unknown: string[] = [];
  for (const [name, { given }] of schedule.jobs) {
    // A time may be a name from the pillar's `whens`, which is not here yet.
    if (asDict(given).has("when")) continue;
    const fault = refusalOf(() => checkDefinition(name, given, schedule));
    if (fault) throw new Failure(`saltbox cannot run one of its scheduled jobs. Change or delete that first. ${fault}`);
  }
  for (const [name, { given }] of schedule.jobs) {
    const fun = str(asDict(given).get("function") ?? null);
    if (!hasFunction(fun)) unknown.push(`${name} (${fun})`);
  }
  return listed("Scheduled jobs whose function saltbox lacks", unknown);
}

export function notesOnMove(options: Dict, config: MinionConfig, extensionsDir: string): string[] {
  const unknown = [...options]
    .filter(([key, value]) => checkOption(minionKeys, str(key), value, ""))
    .map(([key]) => key);
  const beacons = [...active({ own: asDict(config.beacons), pillar: new Map() })]
    .filter(([name, definition]) => refusalOf(() => readDefinition(str(name), definition, hasFunction)))
    .map(([name]) => name);
  const extensions = systemFolder(extensionsDir)
    .flatMap((kind) => systemFolder(`${extensionsDir}/${kind}`).map((name) => `${kind}/${name}`))
    .filter((path) => path.endsWith(".py"))
    .sort();
  return [
    ...listed("Settings that saltbox does not act on, though templates can read them", unknown),
    ...scheduleNotes(config),
    ...listed("Beacons that saltbox cannot run", beacons),
    ...listed("Python extensions, which saltbox does not load", extensions),
  ];
}

export function notesOnReturn({ config_dir, data_dir }: MinionConfig, saltDir: string): string[] {
  const [ours, theirs] = [staticGrains(config_dir), staticGrains(saltDir)];
  const names = [...new Set([...ours.keys(), ...theirs.keys()])];
  const grains = names.filter((name) => !equals(ours.get(name) ?? null, theirs.get(name) ?? null));
  return [
    ...listed("Grains that Salt has as they were before the move", grains),
    ...listed("Scheduled jobs that Salt has as they were before the move", [...readEdits(data_dir).saved.keys()]),
  ];
}
