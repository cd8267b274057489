// Text files as people save them.
import { closeSync, constants, fstatSync, openSync, readFileSync } from "node:fs";
import { limits } from "../config/limits.ts";
import { Failure } from "../value/failure.ts";

/** Reads a regular file of bounded size. `name` is what messages call it. */
export function readText(path: string, name = path): string {
  // Opening a FIFO would otherwise wait for a writer.
  const fd = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
  try {
    const stat = fstatSync(fd);
    if (!stat.isFile()) throw new Failure(`${name} is not a regular file.`);
    if (stat.size > limits.sourceBytesMax) {
      throw new Failure(`${name} has ${stat.size} bytes; the limit is ${limits.sourceBytesMax}.`);
    }
    return decodeText(readFileSync(fd), name);
  } finally {
    closeSync(fd);
  }
}

const utf8 = new TextDecoder("utf-8", { fatal: true });

/** UTF-8, less any byte order mark. Line ends are left as they are. */
export function decodeText(bytes: Uint8Array, name: string): string {
  const hasWideMark = (bytes[0] === 0xff && bytes[1] === 0xfe) || (bytes[0] === 0xfe && bytes[1] === 0xff);
  if (hasWideMark || bytes.subarray(0, 4).includes(0)) {
    throw new Failure(`${name} is saved as UTF-16 or UTF-32, or is not text. Save it as UTF-8.`);
  }
  try {
    return utf8.decode(bytes);
  } catch {
    const lossy = Buffer.from(bytes).toString();
    const line = lossy.slice(0, lossy.indexOf("\ufffd")).split("\n").length;
    throw new Failure(
      `${name}:${line}: the file's encoding is not UTF-8 (Latin-1 or Windows-1252?). Save it as UTF-8.`,
    );
  }
}
