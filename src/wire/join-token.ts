// A join token, and the proofs by which each side shows the other that it holds the token's secret.
import { Failure } from "../value/failure.ts";
import type { JoinOffer } from "./join.ts";
import { fingerprint, type KeyPair, keyBytes } from "./link-keys.ts";

export interface JoinToken {
  /** Public: it is sent, logged and listed. */
  readonly id: string;
  readonly secret: string;
  /** The fingerprint of the master's key, without its colons. */
  readonly master: string;
}

const PREFIX = "sbj1";
const TOKEN = /^sbj1\.([0-9a-f]{16})\.([0-9a-f]{32})\.([0-9a-f]{64})$/;

export const newTokenId = (): string => Buffer.from(crypto.getRandomValues(new Uint8Array(8))).toString("hex");

export const tokenText = ({ id, secret, master }: JoinToken): string => [PREFIX, id, secret, master].join(".");

/** The message never quotes the text, which may be most of a secret. */
export function readToken(text: string): JoinToken {
  const [, id, secret, master] = TOKEN.exec(text.trim()) ?? [];
  if (id && secret && master) return { id, secret, master };
  if (/^sbj(?!1\.)\d+\./.test(text.trim())) throw new Failure("The join token is from a newer saltbox than this one.");
  throw new Failure(
    `The join token is malformed: a whole one starts with '${PREFIX}.' and has 119 characters, and this has ` +
      `${text.trim().length}. Copy it again from 'saltbox token create'.`,
  );
}

const mac = (key: string, ...parts: string[]): string =>
  new Bun.CryptoHasher("sha256", keyBytes(key)).update(JSON.stringify(parts)).digest("hex");

export const masterMark = (masterKey: string): string => fingerprint(masterKey).replaceAll(":", "");

/** The secret is derived from the master's own key, so the store holds none. */
export const tokenOf = ({ publicKey, secretKey }: KeyPair, id: string): JoinToken => ({
  id,
  secret: mac(secretKey, "saltbox join token", id).slice(0, 32),
  master: masterMark(publicKey),
});

/** It holds for one id and key at one master, so whoever captures it can admit nobody else. */
export const proofOf = (step: "offer" | "admission", token: JoinToken, { id, publicKey }: JoinOffer): string =>
  mac(token.secret, `saltbox join ${step}`, token.id, token.master, id, publicKey);

/** Both are 64 hex digits. */
export const isSameProof = (given: string, expected: string): boolean =>
  crypto.timingSafeEqual(keyBytes(given), keyBytes(expected));
