// Reads any file on the host, within a limit.
import { readSync } from "node:fs";
import { limits } from "../../config/limits.ts";
import { entryBehind, reading } from "../../host/entry.ts";
import { Failure } from "../../value/failure.ts";

/** It reads to the end instead of trusting the size, which is 0 in /proc and for a device that never ends. */
export function readBytes(path: string): Buffer {
  if (entryBehind(path)?.kind === "directory") throw new Failure(`${path} is a directory, not a file.`);
  return reading(path, (fd) => {
    const pieces: Buffer[] = [];
    const piece = Buffer.allocUnsafe(limits.chunkBytes);
    for (let total = 0; total <= limits.fileReadBytesMax; ) {
      const count = readSync(fd, piece);
      if (count === 0) return Buffer.concat(pieces);
      pieces.push(Buffer.from(piece.subarray(0, count)));
      total += count;
    }
    throw new Failure(
      `${path} has more than ${limits.fileReadBytesMax} bytes, which is too much to hold. Try file.grep.`,
    );
  });
}

/** As Python reads a text file, every kind of line end becomes LF. */
export const textOf = (bytes: Buffer): string => bytes.toString().replace(/\r\n?/g, "\n");

/** Each line keeps its end. */
export const splitLines = (text: string): string[] => text.match(/[^\n]*\n|[^\n]+/g) ?? [];

export const linesIn = (path: string): string[] => splitLines(textOf(readBytes(path)));
