// Salt's sealed boxes: AES-192-CBC, then HMAC-SHA256 over that.
import { createCipheriv, createDecipheriv, createHmac, randomBytes, timingSafeEqual } from "node:crypto";

const AES_KEY_BYTES = 24;
const MAC_BYTES = 32;
const IV_BYTES = 16;
/** Nothing is pickled: msgpack follows. */
const MARK = Buffer.from("pickle::");
/** A large box is opened in pieces of this size, with a turn of the event loop between them. */
const PIECE_BYTES = 1024 * 1024;

async function inPieces(bytes: Uint8Array, take: (piece: Uint8Array) => void): Promise<void> {
  for (let at = 0; at < bytes.length; at += PIECE_BYTES) {
    if (at > 0) await new Promise(setImmediate);
    take(bytes.subarray(at, at + PIECE_BYTES));
  }
}

export class BoxKey {
  private readonly aes: Buffer;
  private readonly mac: Buffer;

  /** `text` is the form in which a key travels. */
  constructor(readonly text = randomBytes(AES_KEY_BYTES + MAC_BYTES).toString("base64")) {
    const bytes = Buffer.from(text, "base64");
    this.aes = bytes.subarray(0, AES_KEY_BYTES);
    this.mac = bytes.subarray(AES_KEY_BYTES);
  }

  seal(packed: Uint8Array, nonce = ""): Uint8Array {
    const iv = randomBytes(IV_BYTES);
    const cipher = createCipheriv("aes-192-cbc", this.aes, iv);
    const parts = [iv, ...[MARK, Buffer.from(nonce), packed].map((part) => cipher.update(part)), cipher.final()];
    const mac = createHmac("sha256", this.mac);
    for (const part of parts) mac.update(part);
    return Buffer.concat([...parts, mac.digest()]);
  }

  /** Undefined unless it was sealed with this key. The content takes the place of the box, in the same memory. */
  async open(box: Uint8Array): Promise<Uint8Array | undefined> {
    if (box.length < 2 * IV_BYTES + MAC_BYTES) return undefined;
    const sealed = box.subarray(0, -MAC_BYTES);
    const mac = createHmac("sha256", this.mac);
    await inPieces(sealed, (piece) => mac.update(piece));
    if (!timingSafeEqual(mac.digest(), box.subarray(-MAC_BYTES))) return undefined;
    const decipher = createDecipheriv("aes-192-cbc", this.aes, sealed.subarray(0, IV_BYTES));
    let end = 0;
    const put = (piece: Buffer) => (end += piece.copy(box, end));
    await inPieces(sealed.subarray(IV_BYTES), (piece) => put(decipher.update(piece)));
    try {
      put(decipher.final());
    } catch {
      return undefined;
    }
    return MARK.equals(box.subarray(0, MARK.length)) ? box.subarray(MARK.length, end) : undefined;
  }
}
