// Hashes of files, and the ways in which `source_hash` states one.
import { fstatSync } from "node:fs";
import { basename } from "node:path";
import { hashDescriptor } from "../../files/hash.ts";
import { reading } from "../../host/entry.ts";
import { Failure } from "../../value/failure.ts";

const DIGITS = { md5: 32, sha1: 40, sha224: 56, sha256: 64, sha384: 96, sha512: 128 } as const;

export type Algorithm = keyof typeof DIGITS;
export const ALGORITHMS = Object.keys(DIGITS) as Algorithm[];

export interface Digest {
  readonly algorithm: Algorithm;
  /** In lower case. */
  readonly hex: string;
}

export const hashFile = (path: string, algorithm: Algorithm): string =>
  reading(path, (fd) => {
    // A device may never end.
    if (!fstatSync(fd).isFile()) throw new Failure(`${path} is not a regular file, so it has no hash.`);
    return hashDescriptor(fd, algorithm);
  });

export const hasDigest = (path: string, { algorithm, hex }: Digest): boolean => hashFile(path, algorithm) === hex;

/** `label` is what the message calls the file. */
export function verifyDigest(path: string, label: string, { algorithm, hex }: Digest): void {
  const actual = hashFile(path, algorithm);
  if (actual !== hex)
    throw new Failure(`The ${algorithm} hash of ${label} is ${actual}, but source_hash asks for ${hex}.`);
}

/** The length tells the algorithm. */
function digestOf(hex: string): Digest | undefined {
  const algorithm = ALGORITHMS.find((name) => DIGITS[name] === hex.length);
  return algorithm && /^[\da-f]+$/i.test(hex) ? { algorithm, hex: hex.toLowerCase() } : undefined;
}

/** Reads `HEX` or `ALGORITHM=HEX`. */
export function parseDigest(text: string): Digest {
  const [, named, hex = ""] = /^\s*(?:(\w+)\s*[=:]\s*)?(\w+)\s*$/.exec(text) ?? [];
  const digest = digestOf(hex);
  if (digest && (named === undefined || named.toLowerCase() === digest.algorithm)) return digest;
  const lengths = ALGORITHMS.map((name) => `${name} has ${DIGITS[name]}`).join(", ");
  throw new Failure(`'${text}' is not a hash. Write ALGORITHM=HEX or just HEX, with all its digits: ${lengths}.`);
}

/**
 * Picks from a checksum file, in the GNU or BSD layout, the line for the first of `names` that has one.
 * A file with a single hash need not name anything.
 */
export function digestInListing(listing: string, names: readonly string[]): Digest | undefined {
  const lines = listing.split("\n").flatMap((line) => {
    const words = line.split(/[\s()*=]+/);
    const digest = words.map(digestOf).find(Boolean);
    return digest ? [{ digest, words }] : [];
  });
  for (const name of names) {
    const line =
      lines.find(({ words }) => words.includes(name)) ??
      lines.find(({ words }) => words.some((word) => basename(word) === name));
    if (line) return line.digest;
  }
  return lines.length === 1 ? lines[0]?.digest : undefined;
}
