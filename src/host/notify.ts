// Tells a service manager how the daemon is, by the protocol of sd_notify(3).
import { errorCode, messageOf } from "../value/failure.ts";
import { every, systemClock, type Timer } from "./clock.ts";
import { setOwnVariable } from "./environment.ts";
import type { Logger } from "./log.ts";
import { addon } from "./native/load.ts";

const VARIABLES = ["NOTIFY_SOCKET", "WATCHDOG_USEC", "WATCHDOG_PID"] as const;
const STATUS_MS = 1000;
const STATUS_CHARACTERS_MAX = 500;
const RETRY_MS = 100;

const clock = systemClock(() => performance.now());

export class Notifier {
  private readonly given = Object.fromEntries(VARIABLES.map((name) => [name, process.env[name]]));
  /** What found the manager's queue full. Each message replaces the one before, so this is all that can wait. */
  private unsent: string | undefined;
  private retry: Timer | undefined;
  private following: Timer | undefined;
  private state = "";
  private status = "";
  private hasWarned = false;

  /** Takes the variables out of the environment, so that no job or command speaks for the daemon. */
  constructor(private readonly log: Logger) {
    for (const name of VARIABLES) setOwnVariable(name, undefined);
    if (!this.given.NOTIFY_SOCKET) return;
    this.announce("", "Starting.");
    const { WATCHDOG_USEC, WATCHDOG_PID } = this.given;
    const halfMs = Number(WATCHDOG_USEC) / 2000;
    if (halfMs > 0 && (WATCHDOG_PID === undefined || Number(WATCHDOG_PID) === process.pid)) {
      this.send("WATCHDOG=1");
      every(clock, halfMs, () => this.send("WATCHDOG=1"));
    }
  }

  /** `summary` is the status line from now on. */
  ready(summary: () => string): void {
    if (!this.given.NOTIFY_SOCKET) return;
    this.announce("READY=1\n", summary());
    this.following = every(clock, STATUS_MS, () => {
      const status = summary();
      if (status !== this.status) this.announce(this.unsent ? this.state : "", status);
    });
  }

  reloading(): void {
    this.following?.cancel();
    const microseconds = Math.floor(addon().monotonicClockMs() * 1000);
    this.announce(`RELOADING=1\nMONOTONIC_USEC=${microseconds}\n`, "Reloading the configuration.");
  }

  stopping(): void {
    this.following?.cancel();
    this.announce("STOPPING=1\n", "Stopping.");
  }

  /** For the program that this process is about to become, which has a whole period before its first ping is due. */
  passOn(): void {
    if (this.given.WATCHDOG_USEC) this.send("WATCHDOG=1");
    for (const name of VARIABLES) setOwnVariable(name, this.given[name]);
  }

  private announce(state: string, status: string): void {
    this.state = state;
    this.status = status;
    // A status may quote a peer, and a new line would begin another assignment.
    this.unsent = `${state}STATUS=${status.replace(/\p{Cc}/gu, " ").slice(0, STATUS_CHARACTERS_MAX)}`;
    this.sendUnsent();
  }

  private sendUnsent(): void {
    this.retry?.cancel();
    if (this.unsent === undefined || this.send(this.unsent)) this.unsent = undefined;
    else this.retry = clock.after(RETRY_MS, () => this.sendUnsent());
  }

  /** False if it is worth another try. */
  private send(message: string): boolean {
    const address = this.given.NOTIFY_SOCKET;
    try {
      if (address) addon().sendDatagram(address, message);
    } catch (error) {
      if (errorCode(error) === "EAGAIN") return false;
      if (!this.hasWarned) this.log.warning(`Cannot tell the service manager (NOTIFY_SOCKET): ${messageOf(error)}`);
      this.hasWarned = true;
    }
    return true;
  }
}
