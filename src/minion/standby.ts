// A host that was moved from Salt has the same schedules and beacons twice. salt-minion runs them while it is up.
import { limits } from "../config/limits.ts";
import { type Clock, every, type Timer } from "../host/clock.ts";
import type { Logger } from "../host/log.ts";
import { saltPid } from "../host/salt-minion.ts";

export class Standby {
  isOn = false;
  private readonly listeners: (() => void)[] = [];
  private readonly timer: Timer | undefined;

  constructor(pidFile: string | undefined, clock: Clock, log: Logger) {
    if (!pidFile) return;
    const look = () => {
      if (this.isOn === (saltPid(pidFile) !== undefined)) return;
      this.isOn = !this.isOn;
      if (this.isOn) log.warning("salt-minion is running, so schedules and beacons are left to it.");
      else log.info("salt-minion has stopped, so schedules and beacons run here.");
      for (const listener of this.listeners) listener();
    };
    look();
    this.timer = every(clock, limits.standbyPollMs, look);
  }

  onChange(listener: () => void): void {
    this.listeners.push(listener);
  }

  close(): void {
    this.timer?.cancel();
  }
}
