// Work on a long list, a slice at a time, so that the event loop has its turns.
import { setImmediate as nextTurn } from "node:timers/promises";

const SLICE_ITEMS = 500;

export async function* slicesOf<Item>(items: readonly Item[]): AsyncGenerator<Item[]> {
  for (let at = 0; at < items.length; at += SLICE_ITEMS) {
    if (at > 0) await nextTurn();
    yield items.slice(at, at + SLICE_ITEMS);
  }
}

/** One JSON list of all that the slices give. */
export async function jsonOfSlices<Item>(
  items: readonly Item[],
  describe: (slice: Item[]) => object[] | Promise<object[]>,
): Promise<Uint8Array> {
  const pieces: Uint8Array[] = [];
  for await (const slice of slicesOf(items)) {
    const inner = JSON.stringify(await describe(slice)).slice(1, -1);
    if (inner !== "") pieces.push(Buffer.from(pieces.length > 0 ? `,${inner}` : inner));
  }
  return Buffer.concat([Buffer.from("["), ...pieces, Buffer.from("]")]);
}
