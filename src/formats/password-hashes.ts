// The password hashes that Apache's htpasswd writes. Some are slow on purpose, so a daemon checks them in a child.
import { dlopen } from "bun:ffi";
import { Failure } from "../value/failure.ts";
import { hexDigest, isSameSignature } from "./digest.ts";
import { cryptSymbols, shaCrypt } from "./sha-crypt.ts";

const MD5_ROUNDS = 1000;

/** Hashes both first, so that the time does not tell the length either. */
export const isSameSecret = (expected: string, given: string): boolean =>
  isSameSignature(hexDigest(expected, "sha256"), hexDigest(given, "sha256"));

/** Text that is no hash fits no password: taking it for a plain one would let `!` or a mistyped hash log in. */
export async function fitsHash({ password, hash }: { password: string; hash: string }): Promise<boolean> {
  return isSameSecret(hash, hashLike(hash, password) ?? "");
}

export const isKnownHash = (hash: string): boolean =>
  /^(?:\$(?:2[aby]|apr1|1|5|6|y)\$.+|\{SHA\}.+|[./\dA-Za-z]{13})$/.test(hash);

function hashLike(hash: string, password: string): string | undefined {
  if (!isKnownHash(hash)) return undefined;
  if (hash.startsWith("{SHA}")) return `{SHA}${Bun.CryptoHasher.hash("sha1", password, "base64")}`;
  const [, kind, setting = ""] = /^\$(\w+)\$(.*)/.exec(hash) ?? [];
  if (kind === "apr1" || kind === "1") return md5Crypt(password, `$${kind}$`, setting);
  if (kind === "5" || kind === "6") return shaCrypt(password, setting, kind === "5" ? "sha256" : "sha512");
  return systemCrypt(password, hash);
}

/** Poul-Henning Kamp's scheme. Apache's variant, its default, differs only in `magic`, and no system library has it. */
function md5Crypt(password: string, magic: string, setting: string): string {
  const key = Buffer.from(password);
  const salt = Buffer.from(setting.split("$")[0] ?? "").subarray(0, 8);
  const hash = (parts: Uint8Array[]) => Bun.CryptoHasher.hash("md5", Buffer.concat(parts));
  const parts: Uint8Array[] = [key, Buffer.from(magic), salt, Buffer.alloc(key.length, hash([key, salt, key]))];
  for (let bits = key.length; bits > 0; bits >>= 1) parts.push(bits & 1 ? Buffer.alloc(1) : key.subarray(0, 1));
  let digest = hash(parts);
  for (let round = 0; round < MD5_ROUNDS; round++) {
    const middle = [...(round % 3 ? [salt] : []), ...(round % 7 ? [key] : [])];
    digest = hash(round % 2 ? [key, ...middle, digest] : [digest, ...middle, key]);
  }
  const byte = (at: number) => digest.readUInt8(at);
  const groups = [12, 13, 14, 15, 5].map((last, at) =>
    cryptSymbols((byte(at) << 16) | (byte(at + 6) << 8) | byte(last), 4),
  );
  return `${magic}${salt}$${groups.join("")}${cryptSymbols(byte(11), 2)}`;
}

/** For bcrypt, yescrypt and DES. The library's name differs between distributions. */
function systemCrypt(password: string, hash: string): string {
  for (const library of ["libcrypt.so.2", "libcrypt.so.1"]) {
    try {
      const { crypt } = dlopen(library, { crypt: { args: ["ptr", "ptr"], returns: "cstring" } }).symbols;
      const made = String(crypt(Buffer.from(`${password}\0`), Buffer.from(`${hash}\0`)));
      if (made.startsWith(hash.slice(0, 2))) return made;
    } catch {}
  }
  throw new Failure("A hash is malformed, or this host's libcrypt lacks its kind. bcrypt and yescrypt need libxcrypt.");
}
