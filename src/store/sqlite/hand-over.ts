// Passes large returns between the master's thread and the store's. A message would copy each twice, into new buffers.
import { limits } from "../../config/limits.ts";
import type { Change } from "../store.ts";

export type Group = readonly (readonly Change[])[];

/** Two groups are with the thread while a third gathers. */
export const HAND_OVER_BYTES = Math.floor(limits.storingBytesMax / 3);

/** Returns that are to be written go through shared memory, since the master still needs its own copy. */
export class HandOver {
  private shared: Uint8Array | undefined;

  /** What it gave before must have been committed, since the same memory is used again. */
  stage(group: Group): Group {
    let used = 0;
    const staged = (change: Change): Change => {
      if (change.op !== "updateHost" || !change.body) return change;
      const { length } = change.body;
      if (length <= limits.inlineBodyBytesMax || used + length > HAND_OVER_BYTES) return change;
      this.shared ??= new Uint8Array(new SharedArrayBuffer(HAND_OVER_BYTES));
      const body = this.shared.subarray(used, used + length);
      body.set(change.body);
      used += length;
      return { ...change, body };
    };
    return group.map((changes) => changes.map(staged));
  }
}

export const isHandedOver = (change: Change): boolean =>
  change.op === "updateHost" && change.body?.buffer instanceof SharedArrayBuffer;

/** The returns in the answer to a read. They are moved to the other thread, not copied. */
export const returnsIn = (answer: unknown): Uint8Array[] =>
  (answer instanceof Map ? [...answer.values()] : [answer]).filter((value) => value instanceof Uint8Array);
