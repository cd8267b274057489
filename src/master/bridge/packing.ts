// Walking msgpack that has been checked, without building its values.
import { EXT_DECIMAL_INT, EXT_TUPLE_MARK, encode } from "../../value/codec.ts";

interface Token {
  readonly kind: "list" | "map" | "extension" | "other";
  /** The values that follow as its contents: for a mapping, its keys as well. */
  readonly items: number;
  readonly end: number;
}

function tokenAt(bytes: Uint8Array, at: number): Token {
  const tag = bytes[at] ?? 0;
  if (tag < 0x80 || tag >= 0xe0 || (tag >= 0xc0 && tag <= 0xc3)) return { kind: "other", items: 0, end: at + 1 };
  if (tag < 0x90) return { kind: "map", items: 2 * (tag & 0x0f), end: at + 1 };
  if (tag < 0xa0) return { kind: "list", items: tag & 0x0f, end: at + 1 };
  if (tag < 0xc0) return { kind: "other", items: 0, end: at + 1 + (tag & 0x1f) };
  if (tag >= 0xca && tag <= 0xd8) {
    const size = tag <= 0xcb ? 4 << (tag - 0xca) : tag <= 0xd3 ? 1 << (tag & 3) : 1 + (1 << (tag - 0xd4));
    return { kind: "other", items: 0, end: at + 1 + size };
  }
  const width = tag >= 0xdc ? 2 << (tag & 1) : 1 << (tag - (tag >= 0xd9 ? 0xd9 : tag >= 0xc7 ? 0xc7 : 0xc4));
  const end = at + 1 + width;
  let size = 0;
  for (let index = at + 1; index < end; index++) size = size * 256 + (bytes[index] ?? 0);
  if (tag >= 0xdc) return tag >= 0xde ? { kind: "map", items: 2 * size, end } : { kind: "list", items: size, end };
  const isExtension = tag >= 0xc7 && tag <= 0xc9;
  return { kind: isExtension ? "extension" : "other", items: 0, end: end + size + Number(isExtension) };
}

function* partsOf(bytes: Uint8Array, kind: Token["kind"]): Generator<Uint8Array> {
  const head = tokenAt(bytes, 0);
  for (let left = head.kind === kind ? head.items : 0, end = head.end; left > 0; left--) {
    const start = end;
    for (let awaited = 1; awaited > 0; awaited--) {
      const token = tokenAt(bytes, end);
      awaited += token.items;
      end = token.end;
    }
    yield bytes.subarray(start, end);
  }
}

/** None, unless it is a list. */
export const encodedItems = (bytes: Uint8Array) => partsOf(bytes, "list");

/** None, unless it is a mapping. */
export function* encodedEntries(bytes: Uint8Array): Generator<[key: Uint8Array, value: Uint8Array]> {
  const parts = partsOf(bytes, "map");
  for (const key of parts) yield [key, parts.next().value];
}

/** Salt would read our extension types as bytes. It gets a tuple as a list and a huge integer as text, as it sends them. */
export function forSalt(bytes: Uint8Array): Uint8Array {
  const pieces: Uint8Array[] = [];
  let copied = 0;
  function replace(start: number, end: number, piece: Uint8Array): number {
    pieces.push(bytes.subarray(copied, start), piece);
    copied = end;
    return end;
  }
  for (let at = 0; at < bytes.length; ) {
    const { kind, items, end } = tokenAt(bytes, at);
    const typeAt = at + 1 + (1 << ((bytes[at] ?? 0) - 0xc7));
    if (kind === "list" && items > 0 && bytes[end] === 0xc7 && !bytes[end + 1] && bytes[end + 2] === EXT_TUPLE_MARK) {
      const head = Buffer.alloc(5, 0xdd);
      head.writeUInt32BE(items - 1, 1);
      at = replace(at, end + 3, head);
    } else if (kind === "extension" && bytes[typeAt] === EXT_DECIMAL_INT) {
      at = replace(at, end, encode(Buffer.from(bytes.subarray(typeAt + 1, end)).toString()));
    } else at = end;
  }
  return pieces.length === 0 ? bytes : Buffer.concat([...pieces, bytes.subarray(copied)]);
}
