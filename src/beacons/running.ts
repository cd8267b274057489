// One beacon at work: its readings or its watch, its rate limit and its complaints.
import { limits } from "../config/limits.ts";
import type { MinionConfig } from "../config/minion.ts";
import type { Clock, Timer } from "../host/clock.ts";
import { withTimeLimit } from "../host/time-limit.ts";
import { runsInProgress } from "../state/lock.ts";
import { encode } from "../value/codec.ts";
import { explain } from "../value/failure.ts";
import type { Value } from "../value/value.ts";
import type { Beacon } from "./definition.ts";
import { Drops } from "./drops.ts";
import type { BeaconEvent, Probe } from "./kind.ts";
import { BEACON_EVENT_KEY, type Report } from "./messages.ts";

const REST_FACTOR = 10;
const COMPLAINTS_KEPT = 100;

export interface BeaconHost {
  readonly config: MinionConfig;
  readonly clock: Clock;
  call(fun: string, args: Value[]): Value;
  report(message: Report, body?: Uint8Array): void;
}

export class RunningBeacon {
  private timer: Timer | undefined;
  private watch: Disposable | undefined;
  private allowance = limits.beaconBurstMax;
  private allowedAt = 0;
  private readonly drops: Drops;
  private readonly oversized: Drops;
  /** A fault that lasts is logged once, not at each reading. */
  private readonly complaints = new Set<string>();

  constructor(
    private readonly beacon: Beacon,
    private readonly host: BeaconHost,
  ) {
    const cause = `the beacon passed its rate of ${limits.beaconEventsPerSecond} a second`;
    this.drops = new Drops(host.clock, cause, (text) => this.warn(text));
    this.oversized = new Drops(host.clock, `each took more than ${limits.chunkBytes} bytes`, (text) => this.warn(text));
    const { source, interval, disable_during_state_run } = beacon;
    if ("poll" in source) {
      this.timer = host.clock.after(0, () => this.poll(source.poll));
      return;
    }
    this.during(() => {
      this.watch = source.watch({
        intervalMs: interval * 1000,
        stateRunsIn: disable_during_state_run ? host.config.data_dir : undefined,
        send: (events) => this.send(events),
        warn: (text) => this.complain(text),
        during: (work) => this.during(work),
      });
    });
  }

  stop(): void {
    this.timer?.cancel();
    this.watch?.[Symbol.dispose]();
    this.watch = undefined;
    this.drops.flush();
    this.oversized.flush();
  }

  private poll(poll: (probe: Probe) => BeaconEvent[]): void {
    const { clock, config, call } = this.host;
    const startedAt = clock.steadyMs();
    const isHeld = () => this.beacon.disable_during_state_run && runsInProgress(config.data_dir).length > 0;
    let hasFailed = false;
    const read = <T>(reading: () => T, subject = "A reading"): T | undefined => {
      try {
        const found = this.during(() => withTimeLimit("It", limits.beaconReadingMsMax, reading));
        return isHeld() ? undefined : found;
      } catch (error) {
        hasFailed = true;
        this.complain(`${subject} failed. ${explain(error)}`);
        return undefined;
      }
    };
    const probe: Probe = {
      read,
      call: (fun, ...args) => read(() => call(fun, args), [fun, ...args].join(" ")),
      nowMs: () => clock.steadyMs(),
    };
    const events = isHeld() ? undefined : poll(probe);
    if (events && !hasFailed) this.complaints.clear();
    const tookMs = clock.steadyMs() - startedAt;
    const restMs = tookMs > limits.beaconSlowMs ? REST_FACTOR * tookMs : 0;
    const intervalMs = (this.beacon.interval || config.loop_interval) * 1000;
    this.timer = clock.after(Math.max(restMs, intervalMs - tookMs), () => this.poll(poll));
    if (events) this.send(events);
  }

  private send(events: readonly BeaconEvent[]): void {
    const { clock, config, report } = this.host;
    const { name, run_once } = this.beacon;
    const earned = ((clock.steadyMs() - this.allowedAt) / 1000) * limits.beaconEventsPerSecond;
    this.allowedAt = clock.steadyMs();
    this.allowance = Math.min(limits.beaconBurstMax, this.allowance + earned);
    const allowed = events.slice(0, Math.floor(this.allowance));
    this.allowance -= allowed.length;
    this.drops.add(events.length - allowed.length);
    for (const { tag = "", data } of allowed) {
      const body = encode(new Map(data).set(BEACON_EVENT_KEY, crypto.randomUUID()));
      // A file's name may hold characters that a tag may not.
      const whole = `salt/beacon/${config.id}/${name}/${tag.replace(/\p{C}/gu, "?")}`;
      if (body.length <= limits.chunkBytes) report({ type: "event", tag: whole }, body);
      else this.oversized.add(1);
    }
    if (!run_once) return;
    this.stop();
    report({ type: "spent", beacon: name });
  }

  private during<T>(work: () => T): T {
    this.host.report({ type: "alive", beacon: this.beacon.name });
    try {
      return work();
    } finally {
      this.host.report({ type: "alive" });
    }
  }

  private complain(text: string): void {
    if (this.complaints.has(text) || this.complaints.size >= COMPLAINTS_KEPT) return;
    this.complaints.add(text);
    this.warn(text);
  }

  private warn(text: string): void {
    this.host.report({ type: "log", level: "warning", beacon: this.beacon.name, text });
  }
}
