// Enough of OpenPGP (RFC 9580) to tell public keys apart and move them between keyrings, so that gpg is not needed.
import { createHash } from "node:crypto";
import { Failure } from "../../value/failure.ts";

export interface PublicKey {
  /** In upper-case hexadecimal: the key's own first, then those of its subkeys. */
  readonly fingerprints: readonly string[];
  readonly bytes: Buffer;
}

const PUBLIC_KEY = 6;
const PUBLIC_SUBKEY = 14;
const ARMOUR = /-----BEGIN PGP PUBLIC KEY BLOCK-----(.*?)-----END PGP PUBLIC KEY BLOCK-----/gs;

function withoutArmour(content: Buffer): Buffer {
  if ((content[0] ?? 0) & 0x80 && content[0] !== 0xef) return content;
  // Headers have a colon, and the checksum starts with an equals sign.
  const blocks = Array.from(content.toString("latin1").matchAll(ARMOUR), ([, block = ""]) =>
    Buffer.from(block.replace(/^.*:.*$|^\s*=.{4}\s*$/gm, "").replace(/\s/g, ""), "base64"),
  );
  return Buffer.concat(blocks);
}

/** Undefined where the bytes are not a whole packet of a fixed length. */
function packetAt(bytes: Buffer, start: number): { tag: number; body: Buffer; end: number } | undefined {
  const [first = 0, second = 0] = bytes.subarray(start, start + 2);
  const isModern = (first & 0x40) !== 0;
  const isOpenEnded = isModern ? second >= 224 && second < 255 : (first & 3) === 3;
  const lengthSize = isModern ? (second < 192 ? 1 : second < 224 ? 2 : 5) : 1 << (first & 3);
  const bodyStart = start + 1 + lengthSize;
  if (!(first & 0x80) || isOpenEnded || bodyStart > bytes.length) return undefined;
  const counted = Math.min(lengthSize, 4);
  const written = bytes.readUIntBE(bodyStart - counted, counted);
  const end = bodyStart + (isModern && lengthSize === 2 ? written - (192 << 8) + 192 : written);
  if (end > bytes.length) return undefined;
  return { tag: isModern ? first & 0x3f : (first >> 2) & 0x0f, body: bytes.subarray(bodyStart, end), end };
}

function fingerprintOf(body: Buffer): string {
  const version = body[0] ?? 0;
  const length = Buffer.alloc(4);
  length.writeUInt32BE(body.length);
  const hash =
    version <= 4
      ? createHash("sha1").update(Buffer.of(0x99)).update(length.subarray(2))
      : createHash("sha256")
          .update(Buffer.of(0x95 + version))
          .update(length);
  return hash.update(body).digest("hex").toUpperCase();
}

/** The keys in a keyring, binary or in ASCII armour. `name` is what a message calls it. */
export function parseKeys(content: Buffer, name: string): PublicKey[] {
  const bytes = withoutArmour(content);
  const keys: { fingerprints: string[]; start: number }[] = [];
  for (let start = 0; start < bytes.length; ) {
    const packet = packetAt(bytes, start);
    if (packet?.tag === PUBLIC_KEY) keys.push({ fingerprints: [], start });
    const key = keys.at(-1);
    if (!packet || !key) throw new Failure(`${name} is damaged, or is not an OpenPGP public key.`);
    if (packet.tag === PUBLIC_KEY || packet.tag === PUBLIC_SUBKEY) key.fingerprints.push(fingerprintOf(packet.body));
    start = packet.end;
  }
  if (keys.length === 0 && content.length > 0) throw new Failure(`${name} holds no OpenPGP public key.`);
  return keys.map(({ fingerprints, start }, index) => ({
    fingerprints,
    bytes: bytes.subarray(start, keys[index + 1]?.start),
  }));
}

/** apt goes by the file's name: only an `.asc` is in ASCII armour. */
export function formatKeyring(keys: readonly PublicKey[], path: string): Uint8Array | string {
  const bytes = Buffer.concat(keys.map((key) => key.bytes));
  if (!path.endsWith(".asc")) return bytes;
  const lines = bytes.toString("base64").replace(/.{1,64}/g, "$&\n");
  return `-----BEGIN PGP PUBLIC KEY BLOCK-----\n\n${lines}=${checksum(bytes)}\n-----END PGP PUBLIC KEY BLOCK-----\n`;
}

/** CRC-24. It is optional in the standard, but gpg misreads some armour without it. */
function checksum(bytes: Buffer): string {
  let sum = 0xb704ce;
  for (const byte of bytes) {
    sum ^= byte << 16;
    for (let bit = 0; bit < 8; bit++) sum = (sum << 1) ^ (sum & 0x800000 ? 0x1864cfb : 0);
  }
  return Buffer.of(sum >> 16, (sum >> 8) & 0xff, sum & 0xff).toString("base64");
}
