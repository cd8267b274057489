// Keys and certificates in PEM form, given as text or as the path of a file.
import { createPrivateKey, createPublicKey, generateKeyPairSync, type KeyObject, X509Certificate } from "node:crypto";
import { existsSync } from "node:fs";
import { readText } from "../../host/text-file.ts";
import { Failure, Missing } from "../../value/failure.ts";

const BLOCK = /-----BEGIN ([A-Z\d ]+)-----([\s\S]*?)-----END \1-----/g;

/** Every block, with its lines folded again, since YAML and pillar often flatten them. */
export function pemBlocks(given: string): string[] {
  if (!given.includes("-----BEGIN") && !given.startsWith("/"))
    throw new Failure("Expected PEM text or an absolute path.");
  if (given.startsWith("/") && !existsSync(given)) throw new Missing(`${given} does not exist.`);
  const text = given.startsWith("/") ? readText(given) : given.replaceAll("\\n", "\n");
  return Array.from(text.matchAll(BLOCK), ([whole, label, body = ""]) => {
    // An encrypted key in the old format has header lines, which must stay as they are.
    if (body.includes(":")) return `${whole}\n`;
    return `-----BEGIN ${label}-----\n${body.replace(/\s/g, "").replace(/.{1,64}/g, "$&\n")}-----END ${label}-----\n`;
  });
}

/** Undefined where `read` cannot make sense of its input. */
export function readable<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (error instanceof Failure) throw error;
    return undefined;
  }
}

/** Names the argument, never its text, which may be a key. */
function parsed<T>(what: string, read: () => T): T {
  const value = readable(read);
  if (value === undefined)
    throw new Failure(`'${what}' cannot be read: it is of another kind, is damaged, or needs another passphrase.`);
  return value;
}

export const toPrivateKey = (given: string, passphrase: string | undefined): KeyObject =>
  createPrivateKey({ key: pemBlocks(given).join(""), passphrase: passphrase ?? "" });

export const privateKey = (what: string, given: string, passphrase: string | undefined): KeyObject =>
  parsed(what, () => toPrivateKey(given, passphrase));

/** From a public key, a certificate or a private key. */
export const publicKey = (what: string, given: string, passphrase: string | undefined): KeyObject =>
  parsed(what, () =>
    createPublicKey(
      given.includes("PRIVATE KEY") || passphrase ? toPrivateKey(given, passphrase) : pemBlocks(given).join(""),
    ),
  );

export const certificate = (what: string, given: string): X509Certificate =>
  parsed(what, () => new X509Certificate(pemBlocks(given).join("")));

export const ALGORITHMS = ["rsa", "ec", "ed25519"] as const;
export type Algorithm = (typeof ALGORITHMS)[number];

const CURVES = new Map([
  [256, "prime256v1"],
  [384, "secp384r1"],
  [521, "secp521r1"],
]);

export const defaultSize = (algorithm: Algorithm): number => (algorithm === "rsa" ? 2048 : 256);

export function fitsKey(
  { asymmetricKeyType, asymmetricKeyDetails }: KeyObject,
  algorithm: Algorithm,
  size: number,
): boolean {
  if (asymmetricKeyType !== algorithm) return false;
  if (algorithm === "ec") return asymmetricKeyDetails?.namedCurve === CURVES.get(size);
  return algorithm !== "rsa" || asymmetricKeyDetails?.modulusLength === size;
}

export function generateKey(algorithm: Algorithm, size: number): KeyObject {
  if (algorithm === "ed25519") return generateKeyPairSync("ed25519").privateKey;
  if (algorithm === "rsa") return generateKeyPairSync("rsa", { modulusLength: size }).privateKey;
  const namedCurve = CURVES.get(size);
  if (!namedCurve) throw new Failure(`An ec key has 256, 384 or 521 bits, not ${size}.`);
  return generateKeyPairSync("ec", { namedCurve }).privateKey;
}

export const privatePem = (key: KeyObject, passphrase?: string): string =>
  String(key.export({ type: "pkcs8", format: "pem", ...(passphrase ? { cipher: "aes-256-cbc", passphrase } : {}) }));

export const publicPem = (key: KeyObject): string => String(key.export({ type: "spki", format: "pem" }));
