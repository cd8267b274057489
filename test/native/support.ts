// The addon under test, and ways to watch it.
import { openSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { CloseReason, FrameHandlers, FrameLimits } from "../../src/host/native/addon.d.ts";
import { adoptAddon, zmq } from "../../src/host/native/load.ts";
import { sanitizedAddon } from "./sanitizer.ts";

if (sanitizedAddon) adoptAddon(openSync(sanitizedAddon, "r"));

export const native = zmq();

export const MB = 1024 * 1024;
export const POLLIN = 1;
export const POLLOUT = 4;

export const textOf = (bytes: Uint8Array | undefined) => Buffer.from(bytes ?? []).toString();

/** The command that runs a file of programs/. */
export const program = (name: string, ...args: string[]) => [
  process.execPath,
  join(import.meta.dir, "programs", name),
  ...args,
];

export async function until(condition: () => unknown): Promise<void> {
  const giveUpMs = performance.now() + 30_000;
  while (!condition()) {
    if (performance.now() > giveUpMs) throw new Error(`This never came true: ${condition}`);
    await Bun.sleep(1);
  }
}

export const statusField = (name: string, task = "self") =>
  readFileSync(`/proc/${task}/status`, "utf8").match(new RegExp(`^${name}:\\s*(\\S+)`, "m"))?.[1];

export const residentBytes = () => Number(statusField("VmRSS")) * 1024;

export const ROOMY: FrameLimits = {
  frameBytesMax: 64 * MB,
  outboxBytesMax: 64 * MB,
  readMsMax: 60_000,
  writeMsMax: 60_000,
};

export function frameHeader(size: number): Buffer {
  const header = Buffer.alloc(4);
  header.writeUInt32BE(size);
  return header;
}

/** A connection that records what happens to it. */
export function openRecorded(fd: number, limits: Partial<FrameLimits> = {}, handlers: Partial<FrameHandlers> = {}) {
  const seen = { frames: [] as Uint8Array[], drains: 0, closes: [] as CloseReason[] };
  const closed = Promise.withResolvers<CloseReason>();
  const connection = native.openFramed(
    fd,
    { ...ROOMY, ...limits },
    {
      onFrame: (frame) => seen.frames.push(frame),
      onDrain: () => seen.drains++,
      onClose(reason) {
        seen.closes.push(reason);
        closed.resolve(reason);
      },
      ...handlers,
    },
  );
  return { ...connection, seen, closed: closed.promise, [Symbol.dispose]: connection.close };
}
