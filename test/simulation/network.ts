// One simulated connection, with what the real channel gives: small messages in order, and large ones behind them.
import { limits } from "../../src/config/limits.ts";
import { NO_BODY } from "../../src/wire/frame.ts";
import type { World } from "./world.ts";

export const HEARTBEAT_MS = 5000;

export class End {
  isOpen = true;
  /** What this end sends is lost. */
  isMute = false;
  onMessage: (message, body: Uint8Array) => void;
  onClose: () => void;
  peer: End;
  private lastArrivalAt = 0;

  constructor(
    private readonly world: World,
    private readonly latencyMsMax: number,
  ) {}

  /** Resolves to whether it left, which for a large body takes a while. */
  send(message, body: Uint8Array = NO_BODY): Promise<boolean> {
    if (body.length <= limits.inlineBodyBytesMax) return Promise.resolve(this.transmit(message, body));
    return new Promise((resolve) =>
      this.world.after(this.world.delay(3000), () => resolve(this.transmit(message, body))),
    );
  }

  /** The other end hears of it after all that was sent before, or else by its heartbeats. */
  close(): void {
    if (!this.isOpen) return;
    this.isOpen = false;
    this.inOrder(() => this.peer.close());
    this.onClose();
  }

  /** Holds up all that this end sends. */
  stall(durationMs: number): void {
    this.lastArrivalAt = Math.max(this.lastArrivalAt, this.world.now + durationMs);
  }

  mute(): void {
    this.isMute = true;
    this.world.after(this.world.delay(3 * HEARTBEAT_MS), () => this.peer.close());
  }

  private transmit(message, body: Uint8Array): boolean {
    if (this.isOpen) this.inOrder(() => this.peer.isOpen && this.peer.onMessage(message, body));
    return this.isOpen;
  }

  private inOrder(arrive: () => void): void {
    const { world } = this;
    if (this.isMute) return;
    this.lastArrivalAt = Math.max(this.lastArrivalAt, world.now + world.delay(this.latencyMsMax));
    world.after(this.lastArrivalAt - world.now, arrive);
  }
}

export function connection(world: World): [End, End] {
  const latencyMsMax = world.random.pick([3, 50, 800]);
  const [first, second] = [new End(world, latencyMsMax), new End(world, latencyMsMax)];
  first.peer = second;
  second.peer = first;
  return [first, second];
}
