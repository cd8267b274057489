// One message on any socket: a msgpack pair of envelope and body. The body is bytes that only its consumer decodes.
import { Decoder, Encoder } from "@msgpack/msgpack";

export interface Frame<Message = unknown> {
  readonly message: Message;
  /** A view of the received bytes, not a copy. */
  readonly body: Uint8Array;
}

export const NO_BODY: Uint8Array = new Uint8Array();

const encoder = new Encoder({ ignoreUndefined: true });
const sharedDecoder = new Decoder();
/** A decoder keeps its last frame alive. */
const SHARED_DECODER_BYTES_MAX = 64 * 1024;

/** The frame's parts, for a gather write: the body is not copied. */
export function pack(message: object, body = NO_BODY): Uint8Array[] {
  const envelope = encoder.encodeSharedRef(message);
  const head = Buffer.allocUnsafe(envelope.length + 6);
  head[0] = 0x92; // an array of two
  head.set(envelope, 1);
  head[envelope.length + 1] = 0xc6; // bytes, with a 32-bit length
  head.writeUInt32BE(body.length, envelope.length + 2);
  return body.length === 0 ? [head] : [head, body];
}

/** Throws on anything but a frame. Bytes from a peer go through `unpackChecked` instead. */
export function unpack(bytes: Uint8Array): Frame {
  const pair = (bytes.length <= SHARED_DECODER_BYTES_MAX ? sharedDecoder : new Decoder()).decode(bytes);
  if (!Array.isArray(pair) || pair.length !== 2 || !(pair[1] instanceof Uint8Array)) throw new Error("not a frame");
  return { message: pair[0], body: pair[1] };
}

/** A frame with the length that precedes it on a stream socket or in a file. */
export function withLength(parts: readonly Uint8Array[]): Uint8Array[] {
  const length = Buffer.allocUnsafe(4);
  length.writeUInt32BE(parts.reduce((sum, part) => sum + part.length, 0));
  return [length, ...parts];
}
