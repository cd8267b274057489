// One connection's messages. A large body goes in chunks against the receiver's credit, so small messages pass it.
import * as v from "valibot";
import { limits } from "../config/limits.ts";
import type { Clock, Timer } from "../host/clock.ts";
import { Budget } from "./budget.ts";
import { unpackChecked } from "./checked.ts";
import { NO_BODY, pack } from "./frame.ts";
import { type Transfer, transferSchema } from "./messages.ts";
import { type BodyName, nameOf, type Remnant, remnants } from "./remnants.ts";

/** A body that is read as it is sent, and so is never in memory whole. */
export interface StoredBody {
  readonly length: number;
  read(offset: number, length: number): Promise<Uint8Array>;
}
export type Body = Uint8Array | StoredBody;

/** Fills `into` with the body's next bytes. Its length is a multiple of the credit, or all that is left. */
export type Pull = (into: Uint8Array) => Promise<void>;

/** Decides where an offered body is gathered, and when. Its memory is accounted for until `use` has finished. */
export type Intake = (
  bytes: number,
  pull: Pull,
  use: (body: Uint8Array) => Promise<void>,
  signal: AbortSignal,
) => Promise<void>;

export interface ChannelOptions<Schema extends v.GenericSchema> {
  readonly schema: Schema;
  /** Who is at the other end, in a process that has several peers. */
  readonly peer?: string;
  readonly clock: Clock;
  readonly intake: Intake;
  /** How long an offer may wait for credit. Undefined leaves that to heartbeats, for a receiver that queues. */
  readonly creditMsMax: number | undefined;
  transmit(parts: Uint8Array[]): void;
  onMessage(message: v.InferOutput<Schema>, body: Uint8Array): void | Promise<void>;
  /** The peer broke the protocol or stalled. The owner must close the connection. */
  onFault(reason: string): void;
  /** Gathering or handling a body failed on this side. The sender has been told. */
  onError(error: unknown): void;
}

interface Outgoing {
  readonly body: Body;
  offset: number;
  /** What the next credit must echo; undefined while a credit is being served. */
  token: number | undefined;
  timer?: Timer | undefined;
  finish(isSent: boolean): void;
}

interface Incoming {
  readonly named: BodyName | undefined;
  /** What earlier links brought of this body. */
  readonly remnant: Remnant | undefined;
  /** How much of the body we have. */
  offset: number;
  /** The pull that is under way, if it is the first: the intake has put any earlier one away. */
  firstPull?: Uint8Array | undefined;
  token: number;
  window?:
    | { readonly into: Uint8Array; filled: number; timer: Timer; done(): void; fail(reason: unknown): void }
    | undefined;
}

const randomToken = () => crypto.getRandomValues(new Uint32Array(1))[0] ?? 0;

/** A choice among messages, each with a `type` of its own. */
type MessagesSchema = v.GenericSchema<unknown, { type: string }> & {
  readonly options: readonly (v.GenericSchema & {
    readonly entries: { readonly type: { readonly literal: string } };
  })[];
};

const envelopeSchemas = new WeakMap<MessagesSchema, v.GenericSchema>();

/** Goes straight to the message's own schema, since each one that is tried in vain words an error. */
function envelopeSchema<Schema extends MessagesSchema>(schema: Schema) {
  return envelopeSchemas.getOrInsertComputed(schema, () => {
    const options = [...schema.options, ...transferSchema.options];
    const byType = new Map<unknown, v.GenericSchema>(options.map((option) => [option.entries.type.literal, option]));
    return v.lazy((input) => byType.get((input as { type?: unknown } | null)?.type) ?? v.never());
  }) as v.GenericSchema<unknown, v.InferOutput<Schema> | Transfer>;
}

const TRANSFER_TYPES: readonly string[] = ["chunk", "credit", "offer", "abort"] satisfies Transfer["type"][];

export class Channel<Schema extends MessagesSchema, Sent extends object> {
  /** What `signal` says, and much cheaper to ask for each message. */
  isClosed = false;
  private readonly closing = new AbortController();
  private readonly outgoing = new Map<number, Outgoing>();
  private readonly incoming = new Map<number, Incoming>();
  private readonly transfers = new Budget(limits.transfersAtOnce);
  /** Half of what the peer allows, since a body that we have sent still counts there until it is handled. */
  private readonly offers = new Budget(limits.offersMax / 2);
  private nextStream = 0;

  constructor(private readonly options: ChannelOptions<Schema>) {}

  /** Aborted when the channel closes. */
  get signal(): AbortSignal {
    return this.closing.signal;
  }

  /** Sends a message whose body is small or absent, in order with others of its kind. */
  post(message: Sent | Transfer, body = NO_BODY): void {
    if (!this.isClosed) this.options.transmit(pack(message, body));
  }

  /** Resolves to whether the whole message was handed to the socket. It never rejects. */
  async send(message: Sent, body: Body): Promise<boolean> {
    try {
      if (body.length > limits.inlineBodyBytesMax) return await this.offer(message, body);
      this.post(message, body instanceof Uint8Array ? body : await body.read(0, body.length));
      return !this.isClosed;
    } catch (error) {
      if (!this.isClosed) this.options.onError(error);
      return false;
    }
  }

  /** True for a chunk, whose bytes have then been copied and are not needed any more. */
  receive(bytes: Uint8Array): boolean {
    if (this.isClosed) return false;
    const frame = unpackChecked(bytes, envelopeSchema(this.options.schema));
    if (!frame) this.options.onFault("it sent a malformed message");
    else if (TRANSFER_TYPES.includes(frame.message.type)) this.onTransfer(frame.message as Transfer, frame.body);
    else if (frame.body.length > limits.inlineBodyBytesMax) this.options.onFault("it sent a large body without credit");
    else this.deliver(frame.message, frame.body);
    return frame?.message.type === "chunk";
  }

  close(): void {
    this.isClosed = true;
    this.closing.abort();
    for (const transfer of this.outgoing.values()) transfer.finish(false);
    for (const { named, offset, firstPull = NO_BODY, window } of this.incoming.values()) {
      window?.fail(this.signal.reason);
      // Only a body that has been cut is kept as it comes, so a sound link pays nothing for this.
      if (named && offset > 0 && offset < named.bytes)
        remnants.keep(named, firstPull.subarray(0, offset), this.options.clock);
    }
  }

  /** Whatever a peer's message sets off, it costs that peer's connection and no more. */
  private deliver(message: v.InferOutput<Schema>, body: Uint8Array): void {
    const fail = (error: unknown) => {
      this.options.onError(error);
      this.options.onFault("one of its messages could not be handled");
    };
    try {
      this.options.onMessage(message, body)?.catch(fail);
    } catch (error) {
      fail(error);
    }
  }

  private onTransfer(transfer: Transfer, body: Uint8Array): void {
    if (transfer.type === "chunk") this.onChunk(transfer.stream, transfer.token, body);
    else if (transfer.type === "credit") void this.onCredit(transfer);
    else if (transfer.type === "offer") void this.onOffer(transfer);
    else this.onAbort(transfer.stream);
  }

  private onAbort(stream: number): void {
    const transfer = this.outgoing.get(stream);
    if (transfer) transfer.finish(false);
    // Our owner was told that the body had left, and would wait for its answer for as long as the link lasts.
    else this.options.onFault("it lost a body that was sent whole");
  }

  private async offer(message: Sent, body: Body): Promise<boolean> {
    using _slot = await this.offers.take(1, this.signal);
    this.signal.throwIfAborted();
    const stream = this.nextStream++;
    const { promise, resolve } = Promise.withResolvers<boolean>();
    const transfer: Outgoing = {
      body,
      offset: 0,
      token: undefined,
      finish: (isSent) => {
        transfer.timer?.cancel();
        this.outgoing.delete(stream);
        resolve(isSent);
      },
    };
    this.outgoing.set(stream, transfer);
    const token = this.awaitCredit(transfer);
    this.post({ type: "offer", stream, token, bytes: body.length, name: nameOf(body), message });
    return await promise;
  }

  private awaitCredit(transfer: Outgoing): number {
    const { clock, creditMsMax, onFault } = this.options;
    if (creditMsMax !== undefined)
      transfer.timer = clock.after(creditMsMax, () => onFault("it stopped taking a transfer"));
    transfer.token = randomToken();
    return transfer.token;
  }

  private async onCredit({
    stream,
    token: echoed,
    offset: wanted,
  }: Extract<Transfer, { type: "credit" }>): Promise<void> {
    const transfer = this.outgoing.get(stream);
    if (transfer?.token !== echoed) return this.options.onFault("it granted credit out of turn");
    const { body } = transfer;
    const offset = wanted ?? transfer.offset;
    if (offset < transfer.offset || offset >= body.length)
      return this.options.onFault("it granted credit out of place");
    transfer.token = undefined;
    transfer.timer?.cancel();
    const length = Math.min(limits.creditBytes - (offset % limits.creditBytes), body.length - offset);
    let window: Uint8Array;
    try {
      window = body instanceof Uint8Array ? body.subarray(offset, offset + length) : await body.read(offset, length);
    } catch (error) {
      this.options.onError(error);
      return this.options.onFault("a body could not be read for sending");
    }
    if (!this.outgoing.has(stream)) return;
    transfer.offset = offset + length;
    const token = this.awaitCredit(transfer);
    for (let start = 0; start < length; start += limits.chunkBytes) {
      // Only the last chunk tells the token, so that echoing it proves that all were read.
      const isLast = start + limits.chunkBytes >= length;
      this.post(
        { type: "chunk", stream, token: isLast ? token : 0 },
        window.subarray(start, start + limits.chunkBytes),
      );
    }
    if (transfer.offset === body.length) transfer.finish(true);
  }

  private async onOffer({ stream, token, bytes, name, message }: Extract<Transfer, { type: "offer" }>): Promise<void> {
    const { schema, peer = "", intake, onMessage, onFault, onError } = this.options;
    const parsed = v.safeParse(schema, message);
    if (!parsed.success || this.incoming.has(stream)) return onFault("it sent a malformed offer");
    if (bytes > limits.bodyBytesMax)
      return onFault(`it offered ${bytes} bytes, over the limit of ${limits.bodyBytesMax}`);
    if (this.incoming.size >= limits.offersMax) return onFault("it made too many offers at once");
    const named = name === undefined ? undefined : { peer, name, bytes };
    const remnant = named && remnants.find(named);
    const transfer: Incoming = { named, remnant, offset: 0, token };
    this.incoming.set(stream, transfer);
    const pull: Pull = async (into) => {
      transfer.firstPull = transfer.offset === 0 ? into : undefined;
      for (let start = 0; start < into.length; start += limits.creditBytes) {
        await this.pullWindow(stream, transfer, into.subarray(start, start + limits.creditBytes));
      }
      transfer.firstPull = undefined;
      if (transfer.offset === bytes) remnant?.end();
    };
    try {
      using _slot = await this.transfers.take(1, this.signal);
      const use = async (body: Uint8Array) => (this.isClosed ? undefined : onMessage(parsed.output, body));
      await intake(bytes, pull, use, this.signal);
    } catch (error) {
      if (this.isClosed) return;
      onError(error);
      this.post({ type: "abort", stream });
    } finally {
      this.incoming.delete(stream);
    }
  }

  private async pullWindow(stream: number, transfer: Incoming, into: Uint8Array): Promise<void> {
    this.signal.throwIfAborted();
    const known = transfer.remnant?.bytes.subarray(transfer.offset, transfer.offset + into.length) ?? NO_BODY;
    into.set(known);
    transfer.offset += known.length;
    if (known.length === into.length) return;
    const { promise, resolve, reject } = Promise.withResolvers<void>();
    transfer.window = { into, filled: known.length, timer: this.stallTimer(), done: resolve, fail: reject };
    this.post({ type: "credit", stream, token: transfer.token, offset: transfer.offset });
    try {
      await promise;
    } finally {
      transfer.window?.timer.cancel();
      transfer.window = undefined;
    }
  }

  private stallTimer(): Timer {
    return this.options.clock.after(limits.transferStallMs, () => this.options.onFault("it stalled in mid-transfer"));
  }

  private onChunk(stream: number, token: number, chunk: Uint8Array): void {
    const transfer = this.incoming.get(stream);
    const window = transfer?.window;
    if (!transfer || !window || chunk.length !== Math.min(limits.chunkBytes, window.into.length - window.filled)) {
      this.options.onFault("it sent a chunk without credit");
      return;
    }
    window.into.set(chunk, window.filled);
    window.filled += chunk.length;
    transfer.remnant?.add(transfer.offset, chunk);
    transfer.offset += chunk.length;
    transfer.token = token;
    window.timer.cancel();
    if (window.filled === window.into.length) window.done();
    else window.timer = this.stallTimer();
  }
}
