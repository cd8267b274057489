// What had arrived of bodies whose link was cut, so that the next link carries only the rest.
import { limits } from "../config/limits.ts";
import type { Clock, Timer } from "../host/clock.ts";
import type { Body } from "./channel.ts";

/** Only our peers learn it, so no minion can name another's body to the master. */
const OWN_PREFIX = crypto.randomUUID();

const names = new WeakMap<Body, string>();

/** The same for a body that is offered again, and for a reply that is made again with the same bytes. */
export const nameOf = (body: Body): string =>
  names.getOrInsertComputed(body, () =>
    body instanceof Uint8Array ? `${OWN_PREFIX}/${Bun.hash.xxHash3(body).toString(36)}` : crypto.randomUUID(),
  );

/** The start of a body, in whole chunks. It never has the last one, so the sender always has something to send. */
export class Remnant {
  private readonly room: Uint8Array;
  private length = 0;
  private timer: Timer | undefined;

  constructor(
    roomBytes: number,
    private readonly clock: Clock,
    private readonly onEnd: (remnant: Remnant) => void,
  ) {
    this.room = Buffer.allocUnsafeSlow(roomBytes);
  }

  get roomBytes(): number {
    return this.room.length;
  }

  get bytes(): Uint8Array {
    return this.room.subarray(0, this.length);
  }

  /** Two links may bring the same body at once, so only what continues it counts. */
  add(offset: number, chunks: Uint8Array): void {
    if (offset !== this.length) return;
    const fitting = chunks.subarray(0, this.room.length - offset);
    this.room.set(fitting, offset);
    this.length += fitting.length;
    this.timer?.cancel();
    this.timer = this.clock.after(limits.remnantMsMax, () => this.end());
  }

  end(): void {
    this.timer?.cancel();
    this.onEnd(this);
  }
}

/** Each has its room from the start. Were it shared as they grow, all could stop short of their ends. */
export class Remnants {
  private readonly byName = new Map<string, Remnant>();

  constructor(private freeBytes = limits.remnantBytesMax) {}

  find(name: string, bodyBytes: number): Remnant | undefined {
    return this.byName.get(`${bodyBytes}/${name}`);
  }

  /** Without room, the body starts from nothing on the next link, and may get room when that is cut. */
  keep(name: string, bodyBytes: number, start: Uint8Array, clock: Clock): void {
    const key = `${bodyBytes}/${name}`;
    const allButLastChunk = (Math.ceil(bodyBytes / limits.chunkBytes) - 1) * limits.chunkBytes;
    const roomBytes = Math.min(allButLastChunk, limits.remnantBytesMax);
    if (roomBytes <= 0 || roomBytes > this.freeBytes || this.byName.has(key)) return;
    const remnant = new Remnant(roomBytes, clock, (ended) => {
      if (this.byName.get(key) !== ended) return;
      this.byName.delete(key);
      this.freeBytes += ended.roomBytes;
    });
    this.freeBytes -= roomBytes;
    this.byName.set(key, remnant);
    remnant.add(0, start);
  }
}

/** They outlive the links, so the process has one set. */
export const remnants = new Remnants();
