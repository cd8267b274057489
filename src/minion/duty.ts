// What the minion does with nobody asking: schedules, beacons, the mine and start-up states.

import type { MinionConfig } from "../config/minion.ts";
import type { Reloads } from "../config/reloads.ts";
import type { Clock } from "../host/clock.ts";
import type { Logger } from "../host/log.ts";
import type { Dict, Value } from "../value/value.ts";
import type { OwnJobs } from "./own-jobs.ts";
import type { PillarSettings } from "./pillar-settings.ts";
import type { Standby } from "./standby.ts";

export interface DutyParts {
  readonly config: MinionConfig;
  readonly reloads: Reloads<MinionConfig>;
  readonly clock: Clock;
  readonly log: Logger;
  readonly jobs: OwnJobs;
  readonly pillar: PillarSettings;
  readonly standby: Standby;
  grains(): Dict;
  isLinked(): boolean;
  /** One request to the master. It rejects with `Unavailable` while there is no link. */
  request(operation: string, argument: Dict): Promise<Uint8Array>;
}

export interface Duty {
  /** What jobs and `saltbox call` may ask of it. Each name is asked for with `minion.` before it. */
  readonly operations?: Readonly<Record<string, (request: Dict) => Value | Promise<Value>>>;
  /** A link has come up. For the first, the pillar has been asked for, whatever came of that. */
  onLink?(isFirst: boolean): void;
  close(): void;
}
