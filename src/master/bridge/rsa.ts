// The RSA of Salt's protocol. Whatever a peer can ask for again and again runs on the thread pool.
import { constants, createPublicKey, type KeyObject, privateEncrypt, publicDecrypt, sign } from "node:crypto";
import { promisify } from "node:util";
import { publicKeyOf } from "../../wire/salt-keys.ts";

export const ENCRYPTIONS = { "OAEP-SHA1": "SHA-1", "OAEP-SHA224": "SHA-224" } as const;
export const SIGNATURES = { "PKCS1v15-SHA1": "sha1", "PKCS1v15-SHA224": "sha224" } as const;
export type Encryption = keyof typeof ENCRYPTIONS;
export type Signature = keyof typeof SIGNATURES;

const signAside = promisify(sign);
const OAEP = "RSA-OAEP";

const toNumber = (bytes: Uint8Array): bigint => BigInt(`0x${Buffer.from(bytes).toString("hex")}`);
const toBytes = (number: bigint, length: number): Buffer =>
  Buffer.from(number.toString(16).padStart(2 * length, "0"), "hex");
const modulusOf = (key: KeyObject): Buffer => Buffer.from(key.export({ format: "jwk" }).n ?? "", "base64url");

/** X9.31's block for a short message. Bun refuses that padding, so the raw operation is given it. */
function padded(message: Uint8Array, length: number): Buffer {
  const block = Buffer.alloc(length, 0xbb).fill(0x6b, 0, 1);
  block.set([0xba, ...message, 0xcc], length - message.length - 2);
  return block;
}

export class MasterRsa {
  /** Minions compare it as text, and have it with no final newline. */
  readonly publicText: string;
  private readonly decrypters = new Map<Encryption, Promise<CryptoKey>>();

  constructor(private readonly key: KeyObject) {
    this.publicText = publicKeyOf(key).trimEnd();
  }

  sign(data: Uint8Array, signature: Signature): Promise<Uint8Array> {
    return signAside(SIGNATURES[signature], data, this.key);
  }

  async decrypt(data: Uint8Array, encryption: Encryption): Promise<Uint8Array> {
    const decrypter = this.decrypters.getOrInsertComputed(encryption, () => {
      const der = new Uint8Array(this.key.export({ type: "pkcs8", format: "der" }));
      return crypto.subtle.importKey("pkcs8", der, { name: OAEP, hash: ENCRYPTIONS[encryption] }, false, ["decrypt"]);
    });
    return new Uint8Array(await crypto.subtle.decrypt(OAEP, await decrypter, new Uint8Array(data)));
  }

  /** X9.31. It is needed once for each shared key. */
  signShort(message: Uint8Array): Uint8Array {
    const modulus = modulusOf(this.key);
    const block = padded(message, modulus.length);
    const signed = toNumber(privateEncrypt({ key: this.key, padding: constants.RSA_NO_PADDING }, block));
    return toBytes(2n * signed < toNumber(modulus) ? signed : toNumber(modulus) - signed, modulus.length);
  }
}

export async function encryptTo(pem: string, data: Uint8Array, encryption: Encryption): Promise<Uint8Array> {
  const der = Buffer.from(pem.replace(/-----.*-----/g, ""), "base64");
  const key = await crypto.subtle.importKey("spki", der, { name: OAEP, hash: ENCRYPTIONS[encryption] }, false, [
    "encrypt",
  ]);
  return new Uint8Array(await crypto.subtle.encrypt(OAEP, key, new Uint8Array(data)));
}

/** Whether `token` is this key's X9.31 signature of the word that Salt uses. It takes some microseconds. */
export function isTokenOf(pem: string, token: Uint8Array): boolean {
  const key = createPublicKey(pem);
  const modulus = modulusOf(key);
  if (token.length !== modulus.length || toNumber(token) >= toNumber(modulus)) return false;
  const found = toNumber(publicDecrypt({ key, padding: constants.RSA_NO_PADDING }, token));
  const expected = toNumber(padded(Buffer.from("salt"), modulus.length));
  return found === expected || toNumber(modulus) - found === expected;
}
