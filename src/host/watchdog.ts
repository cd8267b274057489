// Watches the event loop from a native thread: it logs a stall, and ends a daemon that stays stuck.
import type { Logger } from "./log.ts";
import { addon } from "./native/load.ts";
import { tally } from "./tally.ts";

const PROBE_MS = 1000;
const STALL_PROBES = 2;
const DELAYS_KEPT = 60;
/** `EX_SOFTWARE`: any supervisor restarts on it. */
const STATUS_STUCK = 70;

export class Watchdog {
  private readonly activity = new Int32Array(new SharedArrayBuffer(4));
  private readonly indexes: ReadonlyMap<string, number>;
  private readonly delaysMs: number[] = [];

  /** `activities` are all that `during` will be told, since the thread cannot ask JavaScript for a name. */
  constructor(activities: readonly string[], timeoutMs: number, format: "text" | "json", log: Logger) {
    const activityNames = ["timers and completions", ...activities];
    this.indexes = new Map(activityNames.map((name, index) => [name, index]));
    const line = (level: string, message: string) =>
      `${format === "json" ? JSON.stringify({ time: "%t", level, message }) : `%t ${level.toUpperCase()} ${message}`}\n`;
    addon().startWatchdog({
      probeMs: PROBE_MS,
      stallProbes: STALL_PROBES,
      fatalProbes: Math.max(STALL_PROBES + 1, Math.ceil(timeoutMs / PROBE_MS)),
      exitCode: STATUS_STUCK,
      stallLine: line("error", "The event loop has been stuck for %s s in: %a."),
      fatalLine: line("critical", "Ending, to be restarted: the event loop has been stuck for %s s in: %a."),
      activity: this.activity,
      activityNames,
      onProbe: (delayMs) => {
        if (this.delaysMs.push(delayMs) > DELAYS_KEPT) this.delaysMs.shift();
        if (delayMs < STALL_PROBES * PROBE_MS) return;
        tally("event_loop_stalls");
        // The thread's own line reaches only stderr. This one also reaches the log file and `saltbox status`.
        log.warning(`The event loop runs again, after a stall of ${Math.round(delayMs / 1000)} s.`);
      },
    });
  }

  /** Of the last probe, and the worst of the last minute's. */
  get loopDelayMs(): { last: number; worst: number } {
    return { last: this.delaysMs.at(-1) ?? 0, worst: Math.max(0, ...this.delaysMs) };
  }

  during<T>(activity: string, work: () => T): T {
    const outer = this.activity[0] ?? 0;
    this.activity[0] = this.indexes.get(activity) ?? outer;
    try {
      return work();
    } finally {
      this.activity[0] = outer;
    }
  }
}
