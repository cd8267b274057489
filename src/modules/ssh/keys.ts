// Public keys, and the files that list them.

import { isAbsolute, join } from "node:path";
import type { Step } from "../../declare/steps.ts";
import { hexDigest } from "../../formats/digest.ts";
import { bareLines, joinLines } from "../../formats/lines.ts";
import { entryBehind } from "../../host/entry.ts";
import { type Newcomers, readUserFile } from "../../host/user-file.ts";
import { arg } from "../../value/arg.ts";
import { Failure, Missing } from "../../value/failure.ts";
import type { User } from "../user/describe.ts";

export const KEY_TYPE = String.raw`(?:sk-)?(?:ssh|ecdsa|rsa-sha2)-[\w@.-]+`;

const SHORT_TYPES: readonly (readonly [RegExp, string])[] = [
  [/^(r|rsa)$/, "ssh-rsa"],
  [/^(d|dsa|dss)$/, "ssh-dss"],
  [/^(e|ecdsa)$/, "ecdsa-sha2-nistp256"],
  [/^ed25519$/, "ssh-ed25519"],
];

export const keyType = arg.custom("The key's type.", "a key type such as ssh-ed25519, ssh-rsa or ecdsa", (value) => {
  if (typeof value !== "string") return undefined;
  return new RegExp(`^${KEY_TYPE}$`).test(value) ? value : SHORT_TYPES.find(([short]) => short.test(value))?.[1];
});

export const fingerprint_hash_type = arg.string("The hash that fingerprints are made with.").default("sha256");

export const hasKeyAlphabet = (text: string): boolean => /^[A-Za-z\d+/]+={0,2}$/.test(text);

export const isKey = (text: string): boolean => text.length % 4 === 0 && hasKeyAlphabet(text);

export function checkedKey(text: string): string {
  if (!isKey(text)) throw new Failure("The public key is not valid base64. It may be cut short, or hold a space.");
  return text;
}

/** Pairs of hex digits with colons between. */
export const fingerprintOf = (key: string, hash: string): string =>
  hexDigest(Buffer.from(key, "base64"), hash.toLowerCase()).replace(/..(?!$)/g, "$&:");

export interface KeyFile {
  readonly path: string;
  readonly lines: readonly string[];
  readonly newcomers: Newcomers;
  /** The home folder that the file belongs in, if that is not there. */
  readonly missingHome: string | undefined;
}

/** A relative `config` is in the user's home. With no user, the file is the host's, and everyone may read it. */
export function readKeyFile(config: string, user: User | undefined): KeyFile {
  if (!user && !isAbsolute(config)) throw new Failure("With no 'user', 'config' must be an absolute path.");
  const path = user && !isAbsolute(config) ? join(user.home, config) : config;
  const owner = { uid: user?.uid, gid: user?.gid };
  return {
    path,
    lines: bareLines(readUserFile(path) ?? ""),
    newcomers: { file: { ...owner, mode: user ? 0o600 : 0o644 }, folder: { ...owner, mode: user ? 0o700 : 0o755 } },
    missingHome: user && path.startsWith(`${user.home}/`) && !entryBehind(user.home) ? user.home : undefined,
  };
}

export function saveStep({ path, newcomers, missingHome }: KeyFile, lines: readonly string[]): Step {
  if (missingHome) throw new Missing(`The home folder ${missingHome} does not exist.`);
  return { op: "write-for-user", path, content: joinLines(lines), newcomers };
}
