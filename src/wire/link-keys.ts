// CURVE keys: their files and their fingerprints. Keys are kept as 64 hex digits.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { createPrivateFile } from "../host/private-files.ts";
import { isSaltKey } from "../store/records.ts";
import { errorCode, Failure } from "../value/failure.ts";

export const KEY_PATTERN = /^[0-9a-f]{64}$/;
const KEY_FORMAT = 1;

export interface KeyPair {
  readonly publicKey: string;
  readonly secretKey: string;
}

export const keyBytes = (key: string): Uint8Array => Buffer.from(key, "hex");

/** SHA-256 in colon-separated pairs, as Salt shows its fingerprints. A Salt key has the one that Salt gives it. */
export const fingerprint = (key: string): string =>
  new Bun.CryptoHasher("sha256")
    .update(isSaltKey(key) ? key.replace(/-----.*-----\n/g, "") : keyBytes(key))
    .digest("hex")
    .replace(/..(?!$)/g, "$&:");

// The names differ from Salt's, so that both programs can share a pki_dir.
export const keyPairPath = (pkiDir: string): string => join(pkiDir, "link.key");
export const pinnedKeyPath = (pkiDir: string): string => join(pkiDir, "link-master.pub");

export function readKeyPair(pkiDir: string): KeyPair | undefined {
  return readKeyFile(keyPairPath(pkiDir), ["publicKey", "secretKey"]);
}

/** If two processes race to make the first pair, both end up with the one that was written. */
export function ensureKeyPair(pkiDir: string, generate: () => KeyPair): KeyPair {
  const present = readKeyPair(pkiDir);
  if (present) return present;
  writeKeyFile(keyPairPath(pkiDir), generate());
  return ensureKeyPair(pkiDir, generate);
}

export const readPinnedKey = (pkiDir: string): string | undefined =>
  readKeyFile(pinnedKeyPath(pkiDir), ["publicKey"])?.publicKey;

export const pinKey = (pkiDir: string, publicKey: string): void => writeKeyFile(pinnedKeyPath(pkiDir), { publicKey });

export const keyFileText = (keys: object): string => `${JSON.stringify({ format: KEY_FORMAT, ...keys })}\n`;

function writeKeyFile(path: string, keys: object): void {
  createPrivateFile(path, keyFileText(keys));
}

function readKeyFile<Name extends string>(path: string, names: readonly Name[]): Record<Name, string> | undefined {
  let content: Record<string, unknown>;
  try {
    content = Object(JSON.parse(readFileSync(path, "utf8")));
  } catch (error) {
    if (errorCode(error) === "ENOENT") return undefined;
    if (errorCode(error)) throw new Failure(`Cannot read ${path} (${errorCode(error)}). Run as the user who owns it.`);
    content = {};
  }
  if (typeof content.format === "number" && content.format > KEY_FORMAT) {
    throw new Failure(`${path} has format ${content.format}, from a newer saltbox; this one reads ${KEY_FORMAT}.`);
  }
  if ("restoring" in content) throw new Failure("A restore was interrupted. Run 'saltbox restore' again.");
  if (!names.every((name) => KEY_PATTERN.test(String(content[name])))) {
    throw new Failure(`${path} is not a saltbox key file. Restore it from a backup, or remove it and enrol again.`);
  }
  return Object.fromEntries(names.map((name) => [name, content[name]])) as Record<Name, string>;
}

const Z85 = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-:+=^!/*?&<>()[]{}@%$#";

/** libzmq hands out new keys in its Z85 text form. */
export function fromZ85({ publicKey, secretKey }: KeyPair): KeyPair {
  const toHex = (text: string) =>
    text.replace(/.{5}/g, (group) =>
      [...group]
        .reduce((sum, digit) => sum * 85 + Z85.indexOf(digit), 0)
        .toString(16)
        .padStart(8, "0"),
    );
  return { publicKey: toHex(publicKey), secretKey: toHex(secretKey) };
}
