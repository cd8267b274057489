// The minion's side of the beacons' process: there is one while there are beacons, whatever becomes of it.
import { limits } from "../config/limits.ts";
import { spawnConnected } from "../host/child.ts";
import type { Clock, Timer } from "../host/clock.ts";
import type { Logger } from "../host/log.ts";
import type { FramedConnection } from "../host/native/addon.d.ts";
import { addon } from "../host/native/load.ts";
import { childExit, exitText, signalSession } from "../host/processes.ts";
import { encode } from "../value/codec.ts";
import { messageOf } from "../value/failure.ts";
import { str } from "../value/repr.ts";
import { type Dict, dict, equals, type Value } from "../value/value.ts";
import { type Frame, pack, unpack } from "../wire/frame.ts";
import { LOCAL_LIMITS } from "../wire/local-server.ts";
import type { Report } from "./messages.ts";
import type { Outgoing } from "./outbox.ts";

const FIRST_RESTART_MS = 100;

interface SupervisorParts {
  /** The minion's configuration. */
  readonly options: Dict;
  readonly clock: Clock;
  readonly log: Logger;
  onEvent(event: Outgoing): void;
  onSpent(beacon: string): void;
}

interface Child {
  readonly pid: number;
  readonly connection: FramedConnection;
  readonly startedAt: number;
  /** One for each message that it has not acted on yet. */
  readonly unanswered: (() => void)[];
  busyWith?: string | undefined;
  hasExited?: boolean;
}

export class Supervisor {
  /** Resolves once the latest beacons are in place, or their process has ended. */
  settled: Promise<void> = Promise.resolve();
  private beacons: Dict = new Map();
  private readonly paused = new Map<string, { readonly definition: Value; readonly timer: Timer }>();
  private child: Child | undefined;
  /** For the child's silence, or while there is none for the next start. */
  private timer: Timer | undefined;
  private restartMs = FIRST_RESTART_MS;

  constructor(private readonly parts: SupervisorParts) {}

  run(beacons: Dict): Promise<void> {
    this.beacons = new Map(Array.from(beacons, ([name, definition]) => [str(name), definition]));
    for (const [name, { definition, timer }] of this.paused) {
      if (this.beacons.has(name) && equals(definition, this.beacons.get(name) ?? null)) continue;
      timer.cancel();
      this.paused.delete(name);
    }
    this.settled = this.apply();
    return this.settled;
  }

  private async apply(): Promise<void> {
    const beacons = new Map([...this.beacons].filter(([name]) => !this.paused.has(str(name))));
    if (beacons.size === 0) return this.stop();
    try {
      const { connection, unanswered } = this.child ?? this.start();
      connection.write(pack({}, encode(dict({ options: this.parts.options, beacons }))));
      await new Promise<void>((resolve) => unanswered.push(resolve));
    } catch (error) {
      this.replace(`could not be started (${messageOf(error)})`);
    }
  }

  private start(): Child {
    const { pid, fd } = spawnConnected(["beacons"]);
    const lose = (why: string) => this.child === child && this.replace(why);
    const connection = addon().openFramed(fd, LOCAL_LIMITS, {
      onFrame: (bytes) => this.child === child && this.take(child, unpack(bytes) as Frame<Report>),
      onDrain() {},
      // One that closes its socket is exiting, and its status will say why.
      onClose: (reason) => reason !== "peer-closed" && lose(`lost its socket (${reason})`),
    });
    const child: Child = { pid, connection, startedAt: this.parts.clock.steadyMs(), unanswered: [] };
    void childExit(pid).then((status) => {
      child.hasExited = true;
      lose(exitText(status));
    });
    this.child = child;
    this.expectLife();
    this.parts.log.debug("Started the beacons' process.", { pid });
    return child;
  }

  private take(child: Child, { message, body }: Frame<Report>): void {
    this.expectLife();
    if (message.type === "event") this.parts.onEvent({ tag: message.tag, data: body });
    else if (message.type === "log") this.parts.log.log(message.level, message.text, { beacon: message.beacon });
    else if (message.type === "alive") child.busyWith = message.beacon;
    else if (message.type === "ready") child.unanswered.shift()?.();
    else this.parts.onSpent(message.beacon);
  }

  private expectLife(): void {
    const waitMs = limits.beaconSilenceMsMax;
    this.timer?.cancel();
    this.timer = this.parts.clock.after(waitMs, () => {
      const suspect = this.child?.busyWith;
      this.replace(`was silent for ${waitMs / 1000} s`);
      if (suspect !== undefined && this.beacons.has(suspect)) this.pause(suspect);
    });
  }

  private replace(why: string): void {
    const { clock, log } = this.parts;
    const startedAt = this.child?.startedAt ?? clock.steadyMs();
    this.stop();
    log.error(`The beacons' process ${why}. Changes to files go unseen until the next has started.`);
    if (clock.steadyMs() - startedAt > limits.beaconRestartMsMax) this.restartMs = FIRST_RESTART_MS;
    this.timer = clock.after(this.restartMs, () => void this.apply());
    this.restartMs = Math.min(2 * this.restartMs, limits.beaconRestartMsMax);
  }

  private pause(beacon: string): void {
    const { clock, log } = this.parts;
    log.error(`The beacon that was at work then is paused for ${limits.beaconPauseMs / 1000} s.`, { beacon });
    const timer = clock.after(limits.beaconPauseMs, () => {
      this.paused.delete(beacon);
      void this.apply();
    });
    this.paused.set(beacon, { definition: this.beacons.get(beacon) ?? null, timer });
  }

  private stop(): void {
    const { child } = this;
    this.child = undefined;
    this.timer?.cancel();
    if (!child) return;
    child.connection.close();
    if (!child.hasExited) signalSession(child.pid, "SIGKILL");
    for (const resolve of child.unanswered) resolve();
  }
}
