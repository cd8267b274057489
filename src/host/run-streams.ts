// Our ends of the pipes to and from a running program.
import { closeSync, readSync, writeSync } from "node:fs";
import { errorCode } from "../value/failure.ts";
import { addon } from "./native/load.ts";
import { closeLater, takePipe } from "./run-descriptors.ts";

export const POLL_READABLE = 0x1;
const POLL_WRITABLE = 0x4;
const POLL_HUNG_UP = 0x10;

export abstract class Stream {
  isOpen = true;

  constructor(
    readonly fd: number,
    /** The program's end, to be closed once it has started. */
    readonly farEnd: number,
    readonly events: number,
  ) {}

  /** Moves what can be moved without waiting. Call it only with the events that `poll` has found. */
  abstract pump(found: number): void;

  close(): void {
    if (this.isOpen) closeSync(this.fd);
    this.isOpen = false;
  }
}

export class Input extends Stream {
  constructor(private rest: Uint8Array) {
    const [readEnd, writeEnd] = addon().pipe();
    super(writeEnd, readEnd, POLL_WRITABLE);
    addon().setNonblocking(writeEnd);
  }

  pump(): void {
    try {
      this.rest = this.rest.subarray(writeSync(this.fd, this.rest));
      if (this.rest.length === 0) this.close();
    } catch (error) {
      // A program is free not to read its input.
      if (errorCode(error) === "EPIPE") this.close();
      else if (errorCode(error) !== "EAGAIN") throw error;
    }
  }
}

const PIPE_BYTES = 64 * 1024;
let scratch: Buffer | undefined;

export class Output extends Stream {
  private readonly pieces: Uint8Array[] = [];
  private total = 0;

  constructor(
    private readonly bytesMax: number,
    private readonly onPiece: ((piece: Uint8Array) => void) | undefined,
  ) {
    const [readEnd, writeEnd] = takePipe();
    super(readEnd, writeEnd, POLL_READABLE);
  }

  pump(found: number): void {
    scratch ??= Buffer.allocUnsafe(PIPE_BYTES);
    const count = found === POLL_HUNG_UP ? 0 : readSync(this.fd, scratch);
    // With no writer left, a short read has emptied the pipe for good.
    if (count === 0 || (found & POLL_HUNG_UP && count < scratch.length)) {
      this.isOpen = false;
      closeLater(this.fd);
    }
    const kept = Math.min(count, this.bytesMax - this.total);
    this.total += count;
    if (kept <= 0) return;
    const piece = Buffer.from(scratch.subarray(0, kept));
    this.pieces.push(piece);
    this.onPiece?.(piece);
  }

  bytes(): Uint8Array {
    if (this.total <= this.bytesMax) return (this.pieces.length === 1 && this.pieces[0]) || Buffer.concat(this.pieces);
    const notice = `\n[saltbox kept the first ${this.bytesMax} of ${this.total} bytes of output]`;
    return Buffer.concat([...this.pieces, Buffer.from(notice)]);
  }
}
