// Password hashes for /etc/shadow, by Ulrich Drepper's specification "Unix crypt using SHA-256 and SHA-512".
import { Failure } from "../value/failure.ts";

const CRYPT_ALPHABET = "./0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
const SALT_LENGTH_MAX = 16;

const ROUNDS = { usual: 5000, min: 1000, max: 5_000_000 };
/** The work grows with the square of the length. libxcrypt has the same limit. */
const PASSWORD_BYTES_MAX = 512;

export const randomSalt = (): string =>
  Array.from(crypto.getRandomValues(new Uint8Array(SALT_LENGTH_MAX)), (byte) =>
    CRYPT_ALPHABET.charAt(byte % CRYPT_ALPHABET.length),
  ).join("");

/** `setting` is the salt, after an optional `rounds=N$`. */
export function shaCrypt(password: string, setting: string, algorithm: "sha256" | "sha512"): string {
  const [, roundsField = "", count, saltText = ""] = /^(rounds=(\d+)\$)?([^$]*)/.exec(setting) ?? [];
  const rounds = Number(count ?? ROUNDS.usual);
  const key = Buffer.from(password);
  const salt = Buffer.from(saltText).subarray(0, SALT_LENGTH_MAX);
  if (rounds < ROUNDS.min || rounds > ROUNDS.max) throw new Failure(`Rounds go from ${ROUNDS.min} to ${ROUNDS.max}.`);
  if (key.length > PASSWORD_BYTES_MAX) throw new Failure(`A password has at most ${PASSWORD_BYTES_MAX} bytes.`);
  if (/[^!-~]|:/.test(saltText)) throw new Failure("A salt is printable ASCII, with no space or colon.");

  const hash = (parts: Uint8Array[]) => Bun.CryptoHasher.hash(algorithm, Buffer.concat(parts));
  const alternate = hash([key, salt, key]);
  const byLengthBits: Uint8Array[] = [];
  for (let bits = key.length; bits > 0; bits >>= 1) byLengthBits.push(bits & 1 ? alternate : key);
  let digest = hash([key, salt, Buffer.alloc(key.length, alternate), ...byLengthBits]);

  const keyRun = Buffer.alloc(key.length, hash(Array(key.length).fill(key)));
  const saltRun = Buffer.alloc(salt.length, hash(Array(16 + digest.readUInt8(0)).fill(salt)));
  for (let round = 0; round < rounds; round++) {
    const middle = [...(round % 3 ? [saltRun] : []), ...(round % 7 ? [keyRun] : [])];
    digest = hash(round % 2 ? [keyRun, ...middle, digest] : [digest, ...middle, keyRun]);
  }
  return `$${algorithm === "sha256" ? 5 : 6}$${roundsField}${salt}$${encode(digest)}`;
}

/** `bits` as `count` characters, the lowest bits first. */
export const cryptSymbols = (bits: number, count: number): string =>
  Array.from({ length: count }, (_, index) => CRYPT_ALPHABET.charAt((bits >> (6 * index)) & 63)).join("");

/** Each group takes one byte from each third of the digest, in an order that rotates from group to group. */
function encode(digest: Buffer): string {
  const third = Math.floor(digest.length / 3);
  const rotation = digest.length === 64 ? 1 : 2;
  let text = "";
  for (let group = 0; group < third; group++) {
    const byte = (position: number) => digest.readUInt8(group + third * ((position + group * rotation) % 3));
    text += cryptSymbols((byte(0) << 16) | (byte(1) << 8) | byte(2), 4);
  }
  const left = digest.length - 3 * third;
  return text + cryptSymbols(digest.readUIntLE(3 * third, left), left + 1);
}
