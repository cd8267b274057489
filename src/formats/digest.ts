// Hashes, signatures and base64, for the filters and functions that offer them.
import { isUtf8 } from "node:buffer";
import { Failure } from "../value/failure.ts";

export type Data = string | Uint8Array;

const ALGORITHMS = new Map<string, Bun.SupportedCryptoAlgorithms>([
  ...(["md5", "sha1", "sha224", "sha256", "sha384", "sha512"] as const).map((name) => [name, name] as const),
  ["sha3_224", "sha3-224"],
  ["sha3_256", "sha3-256"],
  ["sha3_384", "sha3-384"],
  ["sha3_512", "sha3-512"],
  ["blake2b", "blake2b512"],
  ["blake2s", "blake2s256"],
]);

/** From Python's name for it. */
export function algorithmNamed(name: string): Bun.SupportedCryptoAlgorithms {
  const algorithm = ALGORITHMS.get(name);
  if (!algorithm) throw new Failure(`There is no hash '${name}'. Use one of ${[...ALGORITHMS.keys()].join(", ")}.`);
  return algorithm;
}

export const hexDigest = (data: Data, algorithm: string): string =>
  Bun.CryptoHasher.hash(algorithmNamed(algorithm), data, "hex");

export const hmac = (data: Data, key: Data, encoding: "hex" | "base64", algorithm = "sha256"): string =>
  new Bun.CryptoHasher(algorithmNamed(algorithm), key).update(data).digest(encoding);

/** Takes the same time wherever the two differ. */
export function isSameSignature(expected: Data, given: Data): boolean {
  const [a, b] = [Buffer.from(expected), Buffer.from(given)];
  return a.length === b.length && crypto.timingSafeEqual(a, b);
}

export const encodeBase64 = (data: Data): string => Buffer.from(data).toString("base64");

/** As in Python, characters outside the alphabet are skipped, but missing padding is an error. */
export function decodeBase64(data: Data): Uint8Array {
  const symbols = Buffer.from(data)
    .toString("latin1")
    .replace(/[^A-Za-z\d+/=]/g, "");
  const [, digits = "", padding = ""] = /^=*([^=]*)(=*)/.exec(symbols) ?? [];
  const missing = -digits.length & 3;
  if (missing === 3 || padding.length < missing) throw new Failure("The text is not valid base64: it is cut short.");
  return Buffer.from(digits, "base64");
}

/** Text if the bytes are UTF-8. */
export const textIfValid = (bytes: Uint8Array): Data => (isUtf8(bytes) ? Buffer.from(bytes).toString() : bytes);
