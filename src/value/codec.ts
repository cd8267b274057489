// Values as msgpack. Unlike a general library, it keeps key order and types, 1.0, large ints, bytes and tuples.
import { Failure } from "./failure.ts";
import { type Dict, Float, int, isDict, Opaque, Tuple, type Value } from "./value.ts";

/** Far above real data, and far below what the stack allows. */
export const DEPTH_MAX = 200;

/** Extension types. A tuple is a list whose first item is the empty tuple mark, so it nests like any list. */
export const EXT_TUPLE_MARK = 1;
export const EXT_DECIMAL_INT = 2;
/** Salt's own. They are read, as text, and never written. */
const EXT_SALT_TIME = 78;
const EXT_SALT_CONSTANT = 79;
const KNOWN_EXT_BYTES_MAX = 100_000;

/** Bytes that already hold one encoded value. They are spliced in as they are. */
export class Encoded extends Opaque {
  readonly typeName = "encoded";
  constructor(readonly bytes: Uint8Array) {
    super();
  }
  repr(): string {
    return `<${this.bytes.length} encoded bytes>`;
  }
  override toData(): Value {
    return decode(this.bytes);
  }
}

export function encode(value: Value): Uint8Array {
  const writer = new Writer();
  writer.value(value, 0);
  return writer.buffer.subarray(0, writer.end);
}

/** Byte strings in the result are views of `bytes`. */
export function decode(bytes: Uint8Array): Value {
  const reader = new Reader(Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length));
  const value = reader.value(0);
  if (reader.offset !== bytes.length) throw malformed("bytes follow the value");
  return value;
}

export function decodeDict(bytes: Uint8Array): Dict {
  const value = decode(bytes);
  if (!isDict(value)) throw malformed("it is not a mapping");
  return value;
}

const malformed = (why: string) => new Failure(`Malformed data: ${why}.`);
const tooDeep = () => new Failure(`The data nests deeper than ${DEPTH_MAX} levels, or contains itself.`);

class Writer {
  buffer = Buffer.allocUnsafe(256);
  end = 0;

  value(value: Value, depth: number): void {
    if (typeof value === "string") this.text(value);
    else if (value === null) this.byte(0xc0);
    else if (typeof value === "boolean") this.byte(value ? 0xc3 : 0xc2);
    else if (typeof value === "number") Number.isSafeInteger(value) ? this.int(value) : this.float(value);
    else if (typeof value === "bigint") this.bigInt(value);
    else if (value instanceof Float) this.float(value.value);
    else if (value instanceof Uint8Array) this.bytes(value);
    else if (value instanceof Encoded) this.raw(value.bytes);
    else if (value instanceof Opaque) this.value(value.toData(), depth);
    else this.container(value, depth + 1);
  }

  private container(value: Value[] | Tuple | Dict, depth: number): void {
    if (depth > DEPTH_MAX) throw tooDeep();
    if (isDict(value)) {
      this.count(value.size, 0x80, 0xde);
      for (const [key, item] of value) {
        this.value(key, depth);
        this.value(item, depth);
      }
      return;
    }
    const items = value instanceof Tuple ? value.items : value;
    this.count(items.length + (value instanceof Tuple ? 1 : 0), 0x90, 0xdc);
    if (value instanceof Tuple) this.extension(EXT_TUPLE_MARK, new Uint8Array());
    for (const item of items) this.value(item, depth);
  }

  private count(count: number, fixedTag: number, tag16: number): void {
    if (count < 16) this.byte(fixedTag | count);
    else if (count < 0x10000) this.tagged(tag16, count, 2);
    else this.tagged(tag16 + 1, count, 4);
  }

  /** The 8, 16 and 32-bit forms of a type have consecutive tags. */
  private sized(tag8: number, size: number): void {
    if (size < 0x100) this.tagged(tag8, size, 1);
    else if (size < 0x10000) this.tagged(tag8 + 1, size, 2);
    else this.tagged(tag8 + 2, size, 4);
  }

  private text(text: string): void {
    const size = Buffer.byteLength(text);
    if (size < 32) this.byte(0xa0 | size);
    else this.sized(0xd9, size);
    this.reserve(size);
    if (size === text.length && size < 32) for (let i = 0; i < size; i++) this.buffer[this.end++] = text.charCodeAt(i);
    else this.end += this.buffer.write(text, this.end);
  }

  private bytes(bytes: Uint8Array): void {
    this.sized(0xc4, bytes.length);
    this.raw(bytes);
  }

  private int(value: number): void {
    if (value >= -32 && value < 128) this.byte(value & 0xff);
    else if (value > 0 && value < 2 ** 32) this.sized(0xcc, value);
    else if (value < 0 && value >= -(2 ** 31)) this.tagged(0xd2, value >>> 0, 4);
    else this.bigInt(BigInt(value));
  }

  private bigInt(value: bigint): void {
    const unsigned = BigInt.asUintN(64, value);
    if (unsigned !== value && BigInt.asIntN(64, value) !== value) {
      this.extension(EXT_DECIMAL_INT, Buffer.from(value.toString()));
      return;
    }
    this.byte(value < 0n ? 0xd3 : 0xcf);
    this.reserve(8);
    this.end = this.buffer.writeBigUInt64BE(unsigned, this.end);
  }

  private float(value: number): void {
    this.byte(0xcb);
    this.reserve(8);
    this.end = this.buffer.writeDoubleBE(value, this.end);
  }

  private extension(type: number, data: Uint8Array): void {
    this.sized(0xc7, data.length);
    this.byte(type);
    this.raw(data);
  }

  private tagged(tag: number, value: number, width: number): void {
    this.byte(tag);
    for (let shift = (width - 1) * 8; shift >= 0; shift -= 8) this.byte((value >>> shift) & 0xff);
  }

  private byte(byte: number): void {
    this.reserve(1);
    this.buffer[this.end++] = byte;
  }

  private raw(bytes: Uint8Array): void {
    this.reserve(bytes.length);
    this.buffer.set(bytes, this.end);
    this.end += bytes.length;
  }

  private reserve(size: number): void {
    if (this.end + size <= this.buffer.length) return;
    const larger = Buffer.allocUnsafe(Math.max(this.buffer.length * 2, this.end + size + 1024));
    this.buffer.copy(larger, 0, 0, this.end);
    this.buffer = larger;
  }
}

class Reader {
  offset = 0;
  constructor(private readonly buffer: Buffer) {}

  value(depth: number): Value {
    const tag = this.unsigned(1);
    if (tag < 0x80) return tag;
    if (tag < 0x90) return this.dict(tag & 0x0f, depth + 1);
    if (tag < 0xa0) return this.list(tag & 0x0f, depth + 1);
    if (tag < 0xc0) return this.text(tag & 0x1f);
    if (tag >= 0xe0) return tag - 0x100;
    if (tag === 0xc0) return null;
    if (tag === 0xc1) throw malformed("it holds the unused tag c1");
    if (tag <= 0xc3) return tag === 0xc3;
    if (tag <= 0xc6) return this.slice(this.unsigned(1 << (tag - 0xc4)));
    if (tag <= 0xc9) return this.extension(this.unsigned(1 << (tag - 0xc7)));
    if (tag === 0xca) return new Float(this.buffer.readFloatBE(this.take(4)));
    if (tag === 0xcb) return new Float(this.buffer.readDoubleBE(this.take(8)));
    if (tag <= 0xce) return this.unsigned(1 << (tag - 0xcc));
    if (tag === 0xcf) return int(this.buffer.readBigUInt64BE(this.take(8)));
    if (tag <= 0xd2) return this.buffer.readIntBE(this.take(1 << (tag - 0xd0)), 1 << (tag - 0xd0));
    if (tag === 0xd3) return int(this.buffer.readBigInt64BE(this.take(8)));
    if (tag <= 0xd8) return this.extension(1 << (tag - 0xd4));
    if (tag <= 0xdb) return this.text(this.unsigned(1 << (tag - 0xd9)));
    if (tag <= 0xdd) return this.list(this.unsigned(2 << (tag - 0xdc)), depth + 1);
    return this.dict(this.unsigned(2 << (tag - 0xde)), depth + 1);
  }

  private list(count: number, depth: number): Value {
    if (depth > DEPTH_MAX) throw tooDeep();
    const { buffer, offset } = this;
    const isTuple =
      count > 0 && buffer[offset] === 0xc7 && buffer[offset + 1] === 0 && buffer[offset + 2] === EXT_TUPLE_MARK;
    if (isTuple) this.take(3);
    const items: Value[] = [];
    for (let index = isTuple ? 1 : 0; index < count; index++) items.push(this.value(depth));
    return isTuple ? new Tuple(items) : items;
  }

  private dict(count: number, depth: number): Dict {
    if (depth > DEPTH_MAX) throw tooDeep();
    const result: Dict = new Map();
    for (let index = 0; index < count; index++) result.set(this.value(depth), this.value(depth));
    return result;
  }

  /** An extension of another program reads as its bytes, so all valid msgpack decodes. */
  private extension(size: number): Value {
    const type = this.unsigned(1);
    const data = this.slice(size);
    const text = size <= KNOWN_EXT_BYTES_MAX ? Buffer.from(data).toString("latin1") : "";
    if (type === EXT_DECIMAL_INT && /^-?\d+$/.test(text)) return int(BigInt(text));
    if (type === EXT_SALT_TIME && /^\d{5,8}T[\d:.]+$/.test(text)) return text.replace(/(\d\d)(\d\d)T/, "-$1-$2T");
    // A list of its name and value.
    const name = type === EXT_SALT_CONSTANT && text[0] === "\x92" ? text.slice(2, 2 + text.charCodeAt(1) - 0xa0) : "";
    return /^\w{1,31}$/.test(name) ? `<Constant.${name}>` : data;
  }

  /** Salt packs bytes as text too, so what is not UTF-8 reads as bytes. */
  private text(size: number): Value {
    const start = this.take(size);
    const text = this.buffer.toString("utf8", start, start + size);
    if (!text.includes("\ufffd")) return text;
    const bytes = new Uint8Array(this.buffer.buffer, this.buffer.byteOffset + start, size);
    return Buffer.from(text).equals(bytes) ? text : bytes;
  }

  private slice(size: number): Uint8Array {
    return new Uint8Array(this.buffer.buffer, this.buffer.byteOffset + this.take(size), size);
  }

  private unsigned(width: number): number {
    let value = 0;
    for (let at = this.take(width); at < this.offset; at++) value = value * 256 + (this.buffer[at] ?? 0);
    return value;
  }

  private take(size: number): number {
    const start = this.offset;
    if (size > this.buffer.length - start) throw malformed("it ends in the middle of a value");
    this.offset += size;
    return start;
  }
}
