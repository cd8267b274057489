// The parts of the pillar that the minion itself acts on. They are kept on disk, so they hold while the master is away.
import { join } from "node:path";
import type { MinionConfig } from "../config/minion.ts";
import type { Logger } from "../host/log.ts";
import { readValues, writeValues } from "../host/stored-values.ts";
import { messageOf } from "../value/failure.ts";
import { type Dict, equals, type Value } from "../value/value.ts";

const PILLAR_SETTINGS = [
  "schedule",
  "whens",
  "beacons",
  "mine_functions",
  "mine_interval",
  "minion_blackout",
  "minion_blackout_whitelist",
] as const;
export type PillarSetting = (typeof PILLAR_SETTINGS)[number];

export const settingsIn = (field: (name: string) => Value | undefined): Dict =>
  new Map(
    PILLAR_SETTINGS.map((name): [Value, Value] => [name, field(name) ?? null]).filter(([, value]) => value !== null),
  );

export class PillarSettings {
  private values: Dict = new Map();
  private readonly path: string;
  private readonly listeners: [PillarSetting, () => void][] = [];

  constructor(
    config: MinionConfig,
    private readonly log: Logger,
  ) {
    this.path = join(config.data_dir, "pillar-settings");
    try {
      this.values = readValues(this.path);
    } catch (error) {
      log.error(`Cannot read ${this.path}. The next pillar replaces it. ${messageOf(error)}`);
    }
  }

  get(name: PillarSetting): Value {
    return this.values.get(name) ?? null;
  }

  onChange(name: PillarSetting, listener: () => void): void {
    this.listeners.push([name, listener]);
  }

  update(values: Dict): void {
    const before = this.values;
    if (equals(before, values)) return;
    this.values = values;
    try {
      writeValues(this.path, values);
    } catch (error) {
      this.log.error(`Cannot keep the pillar's schedules and beacons for a restart. ${messageOf(error)}`);
    }
    for (const [name, listener] of this.listeners) if (!equals(before.get(name) ?? null, this.get(name))) listener();
  }
}
