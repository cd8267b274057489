// Reads zip archives. It is built in because few servers have unzip, which also takes its password as an argument.
import { constants, fstatSync } from "node:fs";
import { crc32, inflateRawSync } from "node:zlib";
import { limits } from "../../config/limits.ts";
import { readRange } from "../../files/hash.ts";
import { reading } from "../../host/entry.ts";
import { errorCode, Failure } from "../../value/failure.ts";
import type { Member } from "./members.ts";
import { CIPHER_HEADER_BYTES, decipher } from "./zip-cipher.ts";

export interface ZipMember extends Member {
  /** Zero if the archive was not made on Unix. */
  readonly mode: number;
  readonly isEncrypted: boolean;
  /** The last byte of an encrypted member's header, by which a wrong password shows. */
  readonly checkByte: number;
  readonly method: number;
  readonly crc: number;
  readonly size: number;
  readonly storedSize: number;
  readonly offset: number;
}

const END = { signature: "PK\x05\x06", bytes: 22, commentBytesMax: 0xffff };
const LOCATOR_64 = { signature: "PK\x06\x07", bytes: 20 };
const END_64_BYTES = 56;
const CENTRAL = { signature: "PK\x01\x02", bytes: 46 };
const LOCAL_BYTES = 30;
const [STORED, DEFLATED] = [0, 8];
const [FLAG_ENCRYPTED, FLAG_DESCRIPTOR] = [0x1, 0x8];
/** A field with this value is in the extra field of Zip64. */
const OVERFLOWED = 0xffffffff;
const EXTRA_64 = 1;

const damaged = () => new Failure("The archive is not a zip file, or is damaged.");

function bytesAt(fd: number, offset: number, length: number): Buffer {
  if (offset < 0 || offset + length > fstatSync(fd).size) throw damaged();
  const { buffer, byteOffset, byteLength } = readRange(fd, offset, length);
  return Buffer.from(buffer, byteOffset, byteLength);
}

const startsWith = (bytes: Buffer, at: number, signature: string) => bytes.toString("latin1", at, at + 4) === signature;

/** `shift` is the length of whatever comes before the archive, as in a self-extracting one. */
function centralDirectory(fd: number): { records: Buffer; shift: number } {
  const tailStart = Math.max(0, fstatSync(fd).size - END.bytes - END.commentBytesMax - LOCATOR_64.bytes);
  const tail = bytesAt(fd, tailStart, fstatSync(fd).size - tailStart);
  const at = tail.lastIndexOf(END.signature);
  if (at < 0) throw damaged();
  let [end, size, offset] = [tailStart + at, tail.readUInt32LE(at + 12), tail.readUInt32LE(at + 16)];
  if (at >= LOCATOR_64.bytes && startsWith(tail, at - LOCATOR_64.bytes, LOCATOR_64.signature)) {
    end -= LOCATOR_64.bytes + END_64_BYTES;
    const record = bytesAt(fd, end, END_64_BYTES);
    [size, offset] = [Number(record.readBigUInt64LE(40)), Number(record.readBigUInt64LE(48))];
  }
  if (size > limits.fileReadBytesMax) throw new Failure("The zip file has too many members.");
  return { records: bytesAt(fd, end - size, size), shift: end - size - offset };
}

/** Reads, in their fixed order, the fields that may have overflowed. */
function widened(extra: Buffer, fields: readonly number[]): number[] {
  let at = 0;
  while (at + 4 <= extra.length && extra.readUInt16LE(at) !== EXTRA_64) at += 4 + extra.readUInt16LE(at + 2);
  let next = 0;
  return fields.map((field) => (field === OVERFLOWED ? Number(extra.readBigUInt64LE(at + 4 + 8 * next++)) : field));
}

function membersIn(records: Buffer, shift: number): ZipMember[] {
  const members: ZipMember[] = [];
  for (let start = 0; start < records.length; ) {
    if (!startsWith(records, start, CENTRAL.signature)) throw damaged();
    const short = (at: number) => records.readUInt16LE(start + at);
    const long = (at: number) => records.readUInt32LE(start + at);
    const nameEnd = start + CENTRAL.bytes + short(28);
    const extraEnd = nameEnd + short(30);
    const name = records.toString("utf8", start + CENTRAL.bytes, nameEnd);
    const [flags, crc, mode] = [short(8), long(16), short(40)];
    const [size = 0, storedSize = 0, offset = 0] = widened(records.subarray(nameEnd, extraEnd), [24, 20, 42].map(long));
    members.push({
      name: name.replace(/(?<=.)\/+$/, ""),
      kind: name.endsWith("/") ? "directory" : (mode & constants.S_IFMT) === constants.S_IFLNK ? "link" : "file",
      mode,
      isEncrypted: (flags & FLAG_ENCRYPTED) !== 0,
      checkByte: flags & FLAG_DESCRIPTOR ? short(12) >>> 8 : crc >>> 24,
      method: short(10),
      crc,
      size,
      storedSize,
      offset: offset + shift,
    });
    start = extraEnd + short(32);
  }
  return members;
}

export function zipMembers(path: string): ZipMember[] {
  try {
    const { records, shift } = reading(path, centralDirectory);
    return membersIn(records, shift);
  } catch (error) {
    throw error instanceof RangeError ? damaged() : error;
  }
}

/** The first `length` bytes as they are stored, deciphered if need be. */
function storedBytes(path: string, member: ZipMember, password: string | undefined, length: number): Buffer {
  const bytes = reading(path, (fd) => {
    const header = bytesAt(fd, member.offset, LOCAL_BYTES);
    return bytesAt(fd, member.offset + LOCAL_BYTES + header.readUInt16LE(26) + header.readUInt16LE(28), length);
  });
  if (!member.isEncrypted) return bytes;
  if (!password) throw new Failure("The archive is encrypted. Give its password.");
  decipher(bytes, password);
  if (bytes[CIPHER_HEADER_BYTES - 1] !== member.checkByte) throw new Failure("The archive's password is wrong.");
  return bytes.subarray(CIPHER_HEADER_BYTES);
}

/** Throws if it shows already that a member cannot be read. */
export function checkReadable(path: string, member: ZipMember, password: string | undefined): void {
  const remedy = "Set use_cmd_unzip: True, or call archive.cmd_unzip.";
  if (member.method !== STORED && member.method !== DEFLATED) {
    throw new Failure(`The member ${member.name} is packed by method ${member.method}, not deflate. ${remedy}`);
  }
  if (Math.max(member.size, member.storedSize) > limits.zipMemberBytesMax) {
    throw new Failure(`The member ${member.name} has more than ${limits.zipMemberBytesMax} bytes. ${remedy}`);
  }
  if (member.isEncrypted) storedBytes(path, member, password, CIPHER_HEADER_BYTES);
}

export function zipContent(path: string, member: ZipMember, password: string | undefined): Buffer {
  checkReadable(path, member, password);
  const stored = storedBytes(path, member, password, member.storedSize);
  try {
    const content = member.method === STORED ? stored : inflateRawSync(stored, { maxOutputLength: member.size + 1 });
    if (crc32(content) === member.crc) return content;
  } catch (error) {
    if (errorCode(error) === undefined) throw error;
  }
  throw new Failure(`The member ${member.name} is damaged${member.isEncrypted ? ", or the password is wrong" : ""}.`);
}
