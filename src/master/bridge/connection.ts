// One TCP connection of a Salt minion. It is read only as far as is asked for, and its writes never block.
import type { Socket } from "bun";
import { limits } from "../../config/limits.ts";
import { Failure } from "../../value/failure.ts";
import { command, type FrameHead, parseCommand, readFrameHead } from "./zmtp.ts";

const COMMAND_BYTES_MAX = 1024;
const PROGRESS_BYTES = 64 * 1024;
/** The most that msgpack's types can hold. */
const DISCARDED_BYTES_MAX = 2 ** 32;
/** A PING starts with its time to live. */
const TTL_BYTES = 2;

interface Reading extends PromiseWithResolvers<Buffer> {
  readonly into: Buffer;
  filled: number;
}

export class Connection {
  readonly address: string;
  /** Called for every frame, commands included. */
  onHeard = (): void => {};
  private readonly closed = new AbortController();
  private readonly unread: Buffer[] = [];
  private unreadBytes = 0;
  private reading: Reading | undefined;
  private isPaused = false;
  private readonly unsent: Uint8Array[] = [];
  private unsentBytes = 0;
  private drain: PromiseWithResolvers<void> | undefined;
  private writeTimer: ReturnType<typeof setTimeout> | undefined;

  constructor(private readonly socket: Socket<Connection>) {
    this.address = socket.remoteAddress;
  }

  /** Its reason is a Failure that says why. */
  get signal(): AbortSignal {
    return this.closed.signal;
  }

  readonly read = (bytes: number): Promise<Buffer> => {
    this.signal.throwIfAborted();
    const reading = { ...Promise.withResolvers<Buffer>(), into: Buffer.allocUnsafeSlow(bytes), filled: 0 };
    this.reading = reading;
    this.serve();
    return reading.promise;
  };

  /** The head of the next frame that is not a command. */
  async nextFrame(): Promise<FrameHead> {
    for (;;) {
      const head = await readFrameHead(this.read);
      this.onHeard();
      if (!head.isCommand) return head;
      if (head.bytes > COMMAND_BYTES_MAX) throw new Failure("it sent an oversized command");
      const { name, data } = parseCommand(await this.read(head.bytes));
      if (name === "PING") this.write(command("PONG", data.subarray(TTL_BYTES)));
    }
  }

  /** For a body that holds memory which all minions share. */
  async readSteadily(bytes: number): Promise<Buffer> {
    let before = 0;
    const pace = setInterval(() => {
      const filled = this.reading?.filled ?? 0;
      if (filled - before < PROGRESS_BYTES) this.close("it stalled in the middle of a request");
      before = filled;
    }, limits.saltReadMsMax);
    return this.read(bytes).finally(() => clearInterval(pace));
  }

  /** Reads past a body that is refused, so that it can still be answered. */
  async discard(bytes: number): Promise<void> {
    if (bytes > DISCARDED_BYTES_MAX) throw new Failure("it began a request without end");
    for (let left = bytes; left > 0; left -= PROGRESS_BYTES) await this.readSteadily(Math.min(left, PROGRESS_BYTES));
  }

  write(parts: readonly Uint8Array[]): void {
    if (this.signal.aborted) return;
    const bytes = Buffer.concat(parts);
    if (this.unsent.length > 0 && this.unsentBytes + bytes.length > limits.saltOutboxBytesMax) {
      this.close("it stopped reading");
      return;
    }
    this.unsent.push(bytes);
    this.unsentBytes += bytes.length;
    if (this.unsent.length === 1) this.flush();
  }

  /** Resolves when all has been written, or the connection has closed. */
  async drained(): Promise<void> {
    if (this.unsent.length === 0) return;
    this.drain ??= Promise.withResolvers();
    await this.drain.promise;
  }

  flush(): void {
    clearTimeout(this.writeTimer);
    for (let bytes = this.unsent[0]; bytes; bytes = this.unsent[0]) {
      const written = Math.max(0, this.socket.write(bytes));
      this.unsentBytes -= written;
      if (written < bytes.length) {
        this.unsent[0] = bytes.subarray(written);
        this.writeTimer = setTimeout(() => this.close("it stopped reading"), limits.transferStallMs);
        return;
      }
      this.unsent.shift();
    }
    this.drain?.resolve();
    this.drain = undefined;
  }

  receive(data: Buffer): void {
    this.unread.push(data);
    this.unreadBytes += data.length;
    this.serve();
  }

  close(reason: string): void {
    if (this.signal.aborted) return;
    const failure = new Failure(reason);
    this.unsent.length = 0;
    this.unread.length = 0;
    this.closed.abort(failure);
    this.reading?.reject(failure);
    this.flush();
    this.socket.close();
  }

  private serve(): void {
    const { reading } = this;
    for (let data = this.unread[0]; reading && data && reading.filled < reading.into.length; data = this.unread[0]) {
      const taken = data.copy(reading.into, reading.filled);
      reading.filled += taken;
      this.unreadBytes -= taken;
      if (taken < data.length) this.unread[0] = data.subarray(taken);
      else this.unread.shift();
    }
    if (reading && reading.filled === reading.into.length) {
      this.reading = undefined;
      reading.resolve(reading.into);
    }
    const isAhead = this.unreadBytes > limits.saltSmallRequestBytes;
    if (isAhead === this.isPaused) return;
    this.isPaused = isAhead;
    if (isAhead) this.socket.pause();
    else this.socket.resume();
  }
}
