// Tells from its ELF headers why a file cannot be a program for this host.
import { fstatSync, openSync } from "node:fs";
import { readRange } from "../files/hash.ts";
import { withDescriptor } from "./atomic-file.ts";

const MACHINES = new Map([
  [3, "x86"],
  [40, "32-bit ARM"],
  [62, "x64"],
  [183, "arm64"],
  [243, "RISC-V"],
]);
const HEADER_BYTES = 64;
const SEGMENT_BYTES = 56;

/** The words follow the file's name in a message. Undefined if nothing is wrong. */
export const executableFault = (path: string, arch: string = process.arch): string | undefined =>
  withDescriptor(openSync(path, "r"), (fd) => {
    const { size } = fstatSync(fd);
    const cutShort = `is cut short: it has ${size} bytes`;
    const header = Buffer.from(readRange(fd, 0, HEADER_BYTES));
    if (header.toString("latin1", 0, 4) !== "\x7fELF") return size === 0 ? "is empty" : "is not a Linux executable";
    if (size < HEADER_BYTES) return cutShort;
    const machine = MACHINES.get(header.readUInt16LE(18)) ?? "another processor";
    if (machine !== arch) return `is built for ${machine}, and this host is ${arch}`;

    const offset = (bytes: Buffer, at: number) => Number(bytes.readBigUInt64LE(at));
    const [tableAt, tableBytes] = [offset(header, 32), header.readUInt16LE(56) * SEGMENT_BYTES];
    const ends = [tableAt + tableBytes, offset(header, 40) + header.readUInt16LE(58) * header.readUInt16LE(60)];
    const table = Buffer.from(tableAt + tableBytes <= size ? readRange(fd, tableAt, tableBytes) : []);
    for (let at = 0; at + SEGMENT_BYTES <= table.length; at += SEGMENT_BYTES)
      ends.push(offset(table, at + 8) + offset(table, at + 32));
    const needed = ends.reduce((a, b) => Math.max(a, b));
    return needed > size ? `${cutShort} of ${needed}` : undefined;
  });
