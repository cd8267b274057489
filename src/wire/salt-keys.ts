// Salt's RSA keys: the master's file, and minions' public keys in the one form that the store keeps.
import { createPrivateKey, createPublicKey, generateKeyPairSync, type KeyObject } from "node:crypto";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { createPrivateFile } from "../host/private-files.ts";
import { readText } from "../host/text-file.ts";
import { errorCode, Failure } from "../value/failure.ts";

const BITS = { least: 1024, usual: 2048, most: 8192 };
const EXPONENT_MAX = 2n ** 32n;

export const saltKeyPath = (pkiDir: string): string => join(pkiDir, "master.pem");

/** Undefined if the text is no RSA public key of a size in use. */
export function canonicalSaltKey(pem: string): string | undefined {
  try {
    const key = /^\s*-----BEGIN (?:RSA )?PUBLIC KEY-----/.test(pem) ? createPublicKey(pem) : undefined;
    const { modulusLength = 0, publicExponent = 0n } = key?.asymmetricKeyDetails ?? {};
    const isSound = modulusLength >= BITS.least && modulusLength <= BITS.most && publicExponent < EXPONENT_MAX;
    return isSound && key?.asymmetricKeyType === "rsa"
      ? String(key.export({ type: "spki", format: "pem" }))
      : undefined;
  } catch {
    return undefined;
  }
}

/** `advice` says what to do with a copy that has no passphrase. */
export function readSaltMasterKey(path: string, advice = "Then put it in its place."): KeyObject {
  let pem: string;
  try {
    pem = readText(path);
  } catch (error) {
    if (error instanceof Failure) throw error;
    throw new Failure(`Cannot read the master's key ${path} (${errorCode(error)}).`);
  }
  if (pem.includes("ENCRYPTED"))
    throw new Failure(
      `${path} has a passphrase. Write a copy without one: openssl rsa -in ${path} -out FILE\n${advice}`,
    );
  try {
    const key = createPrivateKey(pem);
    if (key.asymmetricKeyType === "rsa") return key;
  } catch {}
  throw new Failure(`${path} is not an RSA private key in PEM form.`);
}

export const publicKeyOf = (key: KeyObject): string =>
  String(createPublicKey(key).export({ type: "spki", format: "pem" }));

export function ensureSaltMasterKey(pkiDir: string): KeyObject {
  const path = saltKeyPath(pkiDir);
  if (!existsSync(path)) {
    const { privateKey } = generateKeyPairSync("rsa", { modulusLength: BITS.usual });
    createPrivateFile(path, String(privateKey.export({ type: "pkcs1", format: "pem" })));
  }
  return readSaltMasterKey(path);
}
