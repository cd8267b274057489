// Frames over a socket for a process that may wait: a job or a worker. Daemons never use it.
import { closeSync, readSync, writeSync } from "node:fs";
import { addon } from "../host/native/load.ts";
import { errorCode } from "../value/failure.ts";
import { type Frame, pack, unpack, withLength } from "./frame.ts";

const POLLIN = 1;
const POLLOUT = 4;
const POLL_MS_MAX = 60_000;

/** The peer closed the socket, or the deadline passed. Either way the socket is of no further use. */
export class SocketEnded extends Error {
  constructor(readonly reason: "closed" | "deadline") {
    super(`socket ended: ${reason}`);
  }
}

/** Deadlines are readings of `performance.now()`. */
export class BlockingSocket {
  constructor(private readonly fd: number) {}

  send(message: object, body: Uint8Array | undefined, deadline: number): void {
    const parts = withLength(pack(message, body));
    const isSmall = (body?.length ?? 0) < 65536;
    for (const part of isSmall ? [Buffer.concat(parts)] : parts) {
      for (let at = 0; at < part.length; ) at += this.when(POLLOUT, deadline, () => writeSync(this.fd, part, at));
    }
  }

  receive(deadline: number): Frame {
    return unpack(this.read(this.read(4, deadline).readUInt32BE(), deadline));
  }

  close(): void {
    closeSync(this.fd);
  }

  private read(length: number, deadline: number): Buffer {
    const buffer = Buffer.allocUnsafeSlow(length);
    for (let at = 0; at < length; ) {
      const count = this.when(POLLIN, deadline, () => readSync(this.fd, buffer, at, length - at, null));
      if (count === 0) throw new SocketEnded("closed");
      at += count;
    }
    return buffer;
  }

  private when(event: number, deadline: number, transfer: () => number): number {
    for (;;) {
      const leftMs = Math.max(0, Math.ceil(deadline - performance.now()));
      const [isReady] = addon().poll([this.fd], [event], Math.min(leftMs, POLL_MS_MAX));
      try {
        if (isReady) return transfer();
      } catch (error) {
        if (errorCode(error) !== "EAGAIN" && errorCode(error) !== "EINTR") throw new SocketEnded("closed");
      }
      if (leftMs === 0) throw new SocketEnded("deadline");
    }
  }
}
