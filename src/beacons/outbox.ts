// Beacon events on their way to the master: in order, one at a time, and held while it is away.
import { limits } from "../config/limits.ts";
import type { Clock, Timer } from "../host/clock.ts";
import type { Logger } from "../host/log.ts";
import { messageOf } from "../value/failure.ts";
import { Unavailable } from "../wire/local.ts";
import { Drops } from "./drops.ts";

export interface Outgoing {
  readonly tag: string;
  /** An encoded mapping. */
  readonly data: Uint8Array;
}

export class Outbox {
  private readonly waiting: Outgoing[] = [];
  private bytes = 0;
  private isSending = false;
  private retry: Timer | undefined;
  private readonly overflow: Drops;
  private readonly refusals: Drops;

  constructor(
    private readonly fire: (event: Outgoing) => Promise<unknown>,
    private readonly clock: Clock,
    private readonly log: Logger,
  ) {
    const warn = (message: string) => log.warning(message);
    this.overflow = new Drops(clock, "too many were waiting for the master", warn);
    this.refusals = new Drops(clock, "the master refused them, as the debug log shows", warn);
  }

  add(event: Outgoing): void {
    this.waiting.push(event);
    this.bytes += event.data.length;
    while (this.waiting.length > limits.beaconQueueMax || this.bytes > limits.beaconQueueBytesMax) {
      this.shift();
      this.overflow.add(1);
    }
    if (!this.retry) void this.send();
  }

  async send(): Promise<void> {
    if (this.isSending) return;
    this.retry?.cancel();
    this.retry = undefined;
    this.isSending = true;
    for (let event = this.waiting[0]; event && (await this.isDoneWith(event)); event = this.waiting[0]) {
      if (this.waiting[0] === event) this.shift();
    }
    this.isSending = false;
    if (this.waiting.length > 0) this.retry = this.clock.after(limits.beaconRetryMs, () => void this.send());
  }

  close(): void {
    this.retry?.cancel();
    this.overflow.flush();
    this.refusals.flush();
    const { length } = this.waiting.splice(0);
    if (length > 0) this.log.warning(`Dropped ${length} beacon event(s): the minion is stopping.`);
  }

  /** An event whose answer was lost is sent again. The reactor starts no job twice for it. */
  private async isDoneWith(event: Outgoing): Promise<boolean> {
    try {
      await this.fire(event);
    } catch (error) {
      if (error instanceof Unavailable) return false;
      this.log.debug(messageOf(error), { tag: event.tag });
      this.refusals.add(1);
    }
    return true;
  }

  private shift(): void {
    this.bytes -= this.waiting.shift()?.data.length ?? 0;
  }
}
