// What had arrived of bodies whose link was cut, so that the next link carries only the rest.
import { limits } from "../config/limits.ts";
import type { Clock, Timer } from "../host/clock.ts";
import type { Body } from "./channel.ts";
import { NO_BODY } from "./frame.ts";

/** So that no other process's body has the same name. */
const OWN_PREFIX = crypto.randomUUID();

const names = new WeakMap<Body, string>();

/** The same for a body that is offered again, and for a reply that is made again with the same bytes. */
export const nameOf = (body: Body): string =>
  names.getOrInsertComputed(body, () =>
    body instanceof Uint8Array ? `${OWN_PREFIX}/${Bun.hash.xxHash3(body).toString(36)}` : crypto.randomUUID(),
  );

/** A peer chooses the name, so it counts only among that peer's bodies. */
export interface BodyName {
  readonly peer: string;
  readonly name: string;
  readonly bytes: number;
}

/** The start of a body, in whole chunks. It never has the last one, so the sender always has something to send. */
export class Remnant {
  private room: Uint8Array;
  private length = 0;
  private timer: Timer | undefined;

  constructor(
    roomBytes: number,
    private readonly clock: Clock,
    private readonly onEnd: () => void,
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
    if (offset !== this.length || this.room === NO_BODY) return;
    const fitting = chunks.subarray(0, this.room.length - offset);
    this.room.set(fitting, offset);
    this.length += fitting.length;
    this.timer?.cancel();
    this.timer = this.clock.after(limits.remnantMsMax, () => this.end());
  }

  /** A transfer that still refers to it gets the rest from the link, and keeps no memory alive. */
  end(): void {
    if (this.room === NO_BODY) return;
    this.room = NO_BODY;
    this.timer?.cancel();
    this.onEnd();
  }
}

/** Each has its room from the start. Were it shared as they grow, all could stop short of their ends. */
export class Remnants {
  private readonly byPeer = new Map<string, Map<string, Remnant>>();

  constructor(private freeBytes = limits.remnantBytesMax) {}

  find({ peer, name, bytes }: BodyName): Remnant | undefined {
    return this.byPeer.get(peer)?.get(`${bytes}/${name}`);
  }

  /** Without room, the body starts from nothing on the next link, and may get room when that is cut. */
  keep(body: BodyName, start: Uint8Array, clock: Clock): void {
    const { peer, name, bytes } = body;
    const allButLastChunk = (Math.ceil(bytes / limits.chunkBytes) - 1) * limits.chunkBytes;
    const roomBytes = Math.min(allButLastChunk, limits.remnantBytesMax);
    if (roomBytes <= 0 || this.find(body) || !this.makeRoom(peer, roomBytes)) return;
    const key = `${bytes}/${name}`;
    const own = this.byPeer.getOrInsertComputed(peer, () => new Map());
    const remnant = new Remnant(roomBytes, clock, () => {
      own.delete(key);
      if (own.size === 0) this.byPeer.delete(peer);
      this.freeBytes += roomBytes;
    });
    this.freeBytes -= roomBytes;
    own.set(key, remnant);
    remnant.add(0, start);
  }

  /** Room is taken only from a peer that holds more than this one would, so no two displace each other by turns. */
  private makeRoom(peer: string, roomBytes: number): boolean {
    while (roomBytes > this.freeBytes) {
      let [richest, most] = [peer, this.heldBy(peer) + roomBytes];
      for (const other of this.byPeer.keys()) {
        const held = this.heldBy(other);
        if (held > most) [richest, most] = [other, held];
      }
      if (richest === peer) return false;
      this.byPeer.get(richest)?.values().next().value?.end();
    }
    return true;
  }

  private heldBy(peer: string): number {
    const own = this.byPeer.get(peer);
    return own?.values().reduce((sum, { roomBytes }) => sum + roomBytes, 0) ?? 0;
  }
}

/** They outlive the links, so the process has one set. */
export const remnants = new Remnants();
