// As much of tar as a backup needs: regular files with short names, streamed. Bun.Archive holds them all in memory,
// and a minimal host has no tar.
import { readSync, writeFileSync } from "node:fs";
import { limits } from "../../config/limits.ts";
import { readRange } from "../../files/hash.ts";
import { Failure } from "../../value/failure.ts";

const BLOCK = 512;
const END = Buffer.alloc(2 * BLOCK);
const AT = { name: 0, mode: 100, uid: 108, gid: 116, size: 124, time: 136, sum: 148, type: 156, magic: 257 };
/** From 8 GiB a size does not fit its octal field, and is written in binary after this byte. */
const BINARY_SIZE = 0x80;
const OCTAL_SIZE_MAX = 8 ** 11 - 1;

const CUT_SHORT = "It is cut short.";

export interface Member {
  readonly name: string;
  readonly size: number;
  readonly pieces: Iterable<Uint8Array>;
}

const octal = (value: number, digits: number) => value.toString(8).padStart(digits, "0");
const paddingFor = (size: number) => (BLOCK - (size % BLOCK)) % BLOCK;

/** The sum's own field counts as spaces. */
const sumOf = (header: Uint8Array) =>
  header.reduce((sum, byte, index) => sum + (index >= AT.sum && index < AT.type ? 0x20 : byte), 0);

export function headerOf(name: string, size: number): Buffer {
  const header = Buffer.alloc(BLOCK);
  header.write(name, AT.name);
  header.write(octal(0o600, 7), AT.mode);
  for (const at of [AT.uid, AT.gid]) header.write(octal(0, 7), at);
  if (size <= OCTAL_SIZE_MAX) header.write(octal(size, 11), AT.size);
  else header.fill(BINARY_SIZE, AT.size, AT.size + 1).writeBigUInt64BE(BigInt(size), AT.size + 4);
  header.write(octal(Math.floor(Date.now() / 1000), 11), AT.time);
  header.write("0", AT.type);
  header.write("ustar\x0000", AT.magic);
  header.write(`${octal(sumOf(header), 6)}\0 `, AT.sum);
  return header;
}

/** Undefined unless it is the sound header of a regular file. */
export function parseHeader(bytes: Uint8Array): Omit<Member, "pieces"> | undefined {
  const header = Buffer.from(bytes);
  const field = (start: number, end: number) => header.toString("latin1", start, end).replace(/\0.*/s, "");
  if (header.length < BLOCK || field(AT.type, AT.type + 1) !== "0") return undefined;
  if (Number.parseInt(field(AT.sum, AT.type), 8) !== sumOf(header)) return undefined;
  const isBinary = header[AT.size] === BINARY_SIZE;
  const size = isBinary ? Number(header.readBigUInt64BE(AT.size + 4)) : Number.parseInt(field(AT.size, AT.time), 8);
  return Number.isSafeInteger(size) && size >= 0 ? { name: field(AT.name, AT.mode), size } : undefined;
}

export const firstName = (fd: number): string | undefined => parseHeader(readRange(fd, 0, BLOCK))?.name;

export function writeTar(fd: number, members: Iterable<Member>): void {
  for (const { name, size, pieces } of members) {
    writeFileSync(fd, headerOf(name, size));
    for (const piece of pieces) writeFileSync(fd, piece);
    writeFileSync(fd, END.subarray(0, paddingFor(size)));
  }
  writeFileSync(fd, END);
}

export function* readTar(fd: number): Generator<Member> {
  for (let offset = 0; ; ) {
    const blocks = readRange(fd, offset, END.length);
    if (blocks.length < END.length) throw new Failure(CUT_SHORT);
    if (END.equals(blocks)) return;
    const header = parseHeader(blocks.subarray(0, BLOCK));
    if (!header) throw new Failure(`It is damaged at byte ${offset}.`);
    yield { ...header, pieces: piecesOf(fd, offset + BLOCK, header.size) };
    offset += BLOCK + header.size + paddingFor(header.size);
  }
}

/** Each piece is overwritten by the next. */
export function* piecesOf(fd: number, start: number, size: number): Generator<Uint8Array> {
  const buffer = Buffer.allocUnsafe(Math.min(size, limits.fileBatchBytes));
  for (let done = 0; done < size; ) {
    const count = readSync(fd, buffer, 0, Math.min(buffer.length, size - done), start + done);
    if (count === 0) throw new Failure(CUT_SHORT);
    yield buffer.subarray(0, count);
    done += count;
  }
}

/** For a few small files. */
export const tarOf = (files: readonly (readonly [name: string, content: Uint8Array])[]): Buffer =>
  Buffer.concat([
    ...files.flatMap(([name, content]) => [
      headerOf(name, content.length),
      content,
      END.subarray(0, paddingFor(content.length)),
    ]),
    END,
  ]);
