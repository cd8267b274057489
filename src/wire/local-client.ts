// A command's connection to a daemon. It uses Bun's own sockets, since loading the addon would slow every command.
import { accessSync, constants } from "node:fs";
import { limits } from "../config/limits.ts";
import { shortSocketPath } from "../host/private-files.ts";
import { errorCode, Failure } from "../value/failure.ts";
import { pack, unpack, withLength } from "./frame.ts";
import {
  type Credential,
  connectFailure,
  failureOf,
  LOCAL_VERSION,
  type LocalAnswer,
  type LocalRequest,
  socketPath,
  Unavailable,
} from "./local.ts";

export interface CallOptions<Item> {
  readonly body?: Uint8Array | undefined;
  readonly credential?: Credential | undefined;
  /** A call with items lasts as long as it likes, provided that the daemon keeps answering probes. */
  onItem?(item: Item, body: Uint8Array): void;
}

export interface Answered<Result> {
  readonly result: Result;
  readonly body: Uint8Array;
}

interface PendingCall extends CallOptions<unknown> {
  resolve(answer: Answered<unknown>): void;
  reject(error: unknown): void;
}

const PROBE_MS = 1000;

/** Cuts a stream into the frames that `withLength` made. */
export class FrameSplitter {
  private readonly header = Buffer.alloc(4);
  /** The header or the frame that is being filled. */
  private target: Uint8Array = this.header;
  private filled = 0;

  constructor(private readonly onFrame: (bytes: Uint8Array) => void) {}

  add(data: Uint8Array): void {
    for (let at = 0; at < data.length; ) {
      const piece = data.subarray(at, at + this.target.length - this.filled);
      this.target.set(piece, this.filled);
      at += piece.length;
      this.filled += piece.length;
      if (this.filled < this.target.length) return;
      const whole = this.target;
      this.target = whole === this.header ? Buffer.allocUnsafeSlow(this.header.readUInt32BE()) : this.header;
      this.filled = 0;
      if (whole !== this.header) this.onFrame(whole);
    }
  }
}

export class LocalClient implements Disposable {
  private socket: Bun.Socket | undefined;
  private readonly calls = new Map<number, PendingCall>();
  private readonly unsent: Uint8Array[] = [];
  private readonly splitter = new FrameSplitter((bytes) => this.onFrame(bytes));
  private isPaused = false;
  private nextId = 1;
  private silentProbes = 0;
  private readonly prober = setInterval(() => this.probe(), PROBE_MS);

  private constructor(private readonly role: string) {}

  static async connect(role: "master" | "minion", sockDir: string): Promise<LocalClient> {
    const path = socketPath(role, sockDir);
    const client = new LocalClient(role);
    const lost = () => client.fail(new Unavailable(`The ${role} closed the connection.`));
    try {
      // Bun reports every failure to connect as ENOENT.
      accessSync(path, constants.W_OK);
      using short = shortSocketPath(path);
      client.socket = await Bun.connect({
        unix: short.path,
        socket: { data: (_, data) => client.onData(data), drain: () => client.flush(), close: lost, error: lost },
      });
      return client;
    } catch (error) {
      client[Symbol.dispose]();
      throw connectFailure(role, path, errorCode(error));
    }
  }

  call(operation: string, params: unknown, options: CallOptions<unknown> = {}): Promise<Answered<unknown>> {
    return new Promise((resolve, reject) => {
      if (!this.socket) throw new Unavailable(`The ${this.role} closed the connection.`);
      const id = this.nextId++;
      this.calls.set(id, { ...options, resolve, reject });
      this.write({ version: LOCAL_VERSION, id, operation, params, credential: options.credential }, options.body);
    });
  }

  setPaused(isPaused: boolean): void {
    if (isPaused === this.isPaused) return;
    this.isPaused = isPaused;
    this.socket?.[isPaused ? "pause" : "resume"]();
  }

  [Symbol.dispose](): void {
    this.fail(new Failure("The connection was closed."));
  }

  private write(request: LocalRequest, body?: Uint8Array): void {
    this.unsent.push(Buffer.concat(withLength(pack(request, body))));
    this.flush();
  }

  private flush(): void {
    for (let bytes = this.unsent[0]; bytes && this.socket; bytes = this.unsent[0]) {
      const written = Math.max(0, this.socket.write(bytes));
      if (written < bytes.length) {
        this.unsent[0] = bytes.subarray(written);
        return;
      }
      this.unsent.shift();
    }
  }

  /** Counts probes rather than time, so that being stopped ourselves does not look like a dead daemon. */
  private probe(): void {
    if (this.isPaused) return;
    if (++this.silentProbes * PROBE_MS > limits.daemonSilenceMsMax) {
      this.fail(
        new Unavailable(`The ${this.role} has not answered for ${limits.daemonSilenceMsMax / 1000} s. Is it stopped?`),
      );
    } else if (this.silentProbes === 2) {
      this.write({ version: LOCAL_VERSION, id: 0, operation: "ping" });
    }
  }

  private onData(data: Uint8Array): void {
    this.silentProbes = 0;
    this.splitter.add(data);
  }

  private onFrame(bytes: Uint8Array): void {
    try {
      const { message, body } = unpack(bytes);
      const answer = message as LocalAnswer;
      const call = this.calls.get(answer.id);
      if (answer.type !== "item") this.calls.delete(answer.id);
      if (answer.type === "item") call?.onItem?.(answer.item, body);
      else if (answer.type === "reply") call?.resolve({ result: answer.result, body });
      else call?.reject(failureOf(answer));
    } catch (error) {
      this.fail(error);
    }
  }

  private fail(error: unknown): void {
    clearInterval(this.prober);
    for (const call of this.calls.values()) call.reject(error);
    this.calls.clear();
    const { socket } = this;
    this.socket = undefined;
    socket?.terminate();
  }
}
