// ZMTP 3.0 with the NULL mechanism, as the listening side speaks it. libzmq can neither address one subscriber nor bound
// a message's frames, and anybody may connect to these ports.
import { Failure } from "../../value/failure.ts";

const MORE = 1;
const LONG = 2;
const COMMAND = 4;
const GREETING_BYTES = 64;
const MECHANISM_AT = 12;

export interface FrameHead {
  readonly bytes: number;
  readonly hasMore: boolean;
  readonly isCommand: boolean;
}

export function frameHead(bytes: number, flags: number): Buffer {
  if (bytes < 256) return Buffer.of(flags, bytes);
  const head = Buffer.alloc(9, flags | LONG);
  head.writeBigUInt64BE(BigInt(bytes), 1);
  return head;
}

export const multipart = (frames: readonly Uint8Array[]): Uint8Array[] =>
  frames.flatMap((frame, at) => [frameHead(frame.length, at < frames.length - 1 ? MORE : 0), frame]);

export function command(name: string, data: Uint8Array): Uint8Array[] {
  const body = Buffer.concat([Buffer.of(name.length), Buffer.from(name), data]);
  return [frameHead(body.length, COMMAND), body];
}

export function opening(socketType: "ROUTER" | "PUB"): Uint8Array[] {
  const greeting = Buffer.alloc(GREETING_BYTES);
  greeting.set([0xff, 0, 0, 0, 0, 0, 0, 0, 0, 0x7f, 3, 0, ...Buffer.from("NULL")]);
  const property = Buffer.from(`\x0bSocket-Type\0\0\0${String.fromCharCode(socketType.length)}${socketType}`);
  return [greeting, ...command("READY", property)];
}

/** Reads from whatever gives exactly the bytes that are asked for. */
type Read = (bytes: number) => Promise<Buffer>;

export async function readGreeting(read: Read): Promise<void> {
  const greeting = await read(GREETING_BYTES);
  const isZmtp = greeting[0] === 0xff && (greeting[9] ?? 0) % 2 === 1 && (greeting[10] ?? 0) >= 3;
  if (!isZmtp || greeting.toString("latin1", MECHANISM_AT, MECHANISM_AT + 5) !== "NULL\0")
    throw new Failure("it does not speak Salt's ZeroMQ transport");
}

export async function readFrameHead(read: Read): Promise<FrameHead> {
  const [flags = 0, first = 0] = await read(2);
  const bytes = flags & LONG ? Number(Buffer.concat([Buffer.of(first), await read(7)]).readBigUInt64BE()) : first;
  return { bytes, hasMore: (flags & MORE) !== 0, isCommand: (flags & COMMAND) !== 0 };
}

export function parseCommand(body: Buffer): { name: string; data: Buffer } {
  const end = 1 + (body[0] ?? 0);
  return { name: body.toString("latin1", 1, end), data: body.subarray(end) };
}
