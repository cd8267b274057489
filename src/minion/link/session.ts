// One connection to the master, from the handshake until it is lost.
import { limits } from "../../config/limits.ts";
import { VERSION } from "../../config/version.ts";
import { type Clock, every, type Timer } from "../../host/clock.ts";
import type { Logger } from "../../host/log.ts";
import { explain, Failure } from "../../value/failure.ts";
import { Budget } from "../../wire/budget.ts";
import { type Body, Channel, type Intake } from "../../wire/channel.ts";
import { Pulse, TICKS_PER_HEARTBEAT } from "../../wire/heartbeat.ts";
import { type KeyPair, keyBytes } from "../../wire/link-keys.ts";
import { Unavailable } from "../../wire/local.ts";
import {
  type Hello,
  type JobMessage,
  LINK_FRAME_BYTES_MAX,
  LINK_VERSIONS,
  newRoutingId,
  type Origin,
  type ToMaster,
  type ToMinion,
  toMinionSchema,
} from "../../wire/messages.ts";
import { EVENT, LoopSocket, OPTION, SOCKET, tcpEndpoint } from "../../wire/zmq.ts";

export interface SessionParts {
  readonly id: string;
  readonly purpose: Hello["purpose"];
  readonly keyPair: KeyPair;
  readonly clock: Clock;
  readonly log: Logger;
  onWelcome(session: LinkSession): void;
  onJobMessage(message: JobMessage, body: Uint8Array): void;
}

export interface Answer {
  readonly body: Uint8Array;
  readonly origin: Origin;
}

/** The request was sent, and the link was lost before its answer came. */
export class AnswerLost extends Unavailable {}

export const TOO_SLOW = "the handshake took too long";

const ENDING_EVENTS =
  EVENT.closed | EVENT.disconnected | EVENT.handshakeFailed | EVENT.handshakeProtocolFailed | EVENT.handshakeAuthFailed;

const arriving = new Budget(limits.largeBodiesBytesMax);

const intake: Intake = async (bytes, pull, use, signal) => {
  using _memory = await arriving.take(bytes, signal);
  const body = Buffer.allocUnsafeSlow(bytes);
  await pull(body);
  await use(body);
};

export class LinkSession {
  /** Resolves to why it ended. `wasRefused` means that the master answered, and said no. */
  readonly ended: Promise<{ readonly reason: string; readonly wasRefused: boolean }>;
  isWelcomed = false;
  private readonly onEnded: (ending: Awaited<LinkSession["ended"]>) => void;
  private readonly socket = new LoopSocket(SOCKET.dealer, ({ frames: [bytes] }) => this.receive(bytes));
  private readonly channel: Channel<typeof toMinionSchema, ToMaster>;
  private readonly pulse = new Pulse();
  private readonly requests = new Map<number, PromiseWithResolvers<Answer>>();
  private readonly requestSlots = new Budget(limits.requestsAtOnce / 2);
  private nextRequest = 0;
  private timer: Timer;

  constructor(
    readonly address: string,
    port: number,
    masterKey: string,
    private readonly parts: SessionParts,
    host?: Hello["host"],
    answerMs = limits.handshakeMsMax,
  ) {
    const { id, purpose, keyPair, clock, log } = parts;
    const { promise, resolve } = Promise.withResolvers<Awaited<LinkSession["ended"]>>();
    this.ended = promise;
    this.onEnded = resolve;
    this.channel = new Channel({
      schema: toMinionSchema,
      clock,
      intake,
      creditMsMax: undefined,
      transmit: (frame) => {
        if (this.socket.send([frame]) === "full") queueMicrotask(() => this.close("the connection takes no more"));
      },
      onMessage: (message, body) => this.handle(message, body),
      onFault: (reason) => this.close(reason),
      onError: (error) => log.error(explain(error)),
    });
    const { raw } = this.socket;
    raw.setOption(OPTION.routingId, newRoutingId());
    raw.setOption(OPTION.curveServerKey, keyBytes(masterKey));
    raw.setOption(OPTION.curvePublicKey, keyBytes(keyPair.publicKey));
    raw.setOption(OPTION.curveSecretKey, keyBytes(keyPair.secretKey));
    // Reconnecting is ours to do, with a fresh look-up of the name and a fresh hello.
    raw.setOption(OPTION.reconnectInterval, -1);
    raw.setOption(OPTION.maxMessageSize, BigInt(LINK_FRAME_BYTES_MAX));
    raw.setOption(OPTION.sendHighWater, limits.linkOutboxMessages);
    raw.setOption(OPTION.receiveHighWater, limits.linkInboxMessages);
    raw.setOption(OPTION.ipv6, Number(address.includes(":")));
    this.socket.onEvents(ENDING_EVENTS | EVENT.handshakeSucceeded, (event) => {
      if (event === EVENT.handshakeSucceeded) return this.awaitWelcome();
      this.socket.drain();
      this.close("the connection closed");
    });
    raw.connect(tcpEndpoint(address, port));
    this.timer = clock.after(answerMs, () => this.close(TOO_SLOW));
    const { oldest: oldestVersion, newest: newestVersion } = LINK_VERSIONS;
    this.channel.post({
      type: "hello",
      oldestVersion,
      newestVersion,
      expectedId: id,
      purpose,
      release: VERSION,
      ...(host && { host }),
    });
  }

  send(message: ToMaster, body: Body): Promise<boolean> {
    return this.channel.send(message, body);
  }

  async request(operation: string, body: Uint8Array): Promise<Answer> {
    using _slot = await this.requestSlots.take(1, this.channel.signal).catch(() => {
      throw new Unavailable("The link to the master was lost.");
    });
    const id = this.nextRequest++;
    const answer = Promise.withResolvers<Answer>();
    this.requests.set(id, answer);
    void this.send({ type: "request", id, operation }, body).then((hasLeft) => {
      if (!hasLeft) answer.reject(new Unavailable("The master could not take the request."));
    });
    return await answer.promise.finally(() => this.requests.delete(id));
  }

  close(reason: string, wasRefused = false): void {
    if (this.channel.signal.aborted) return;
    this.timer.cancel();
    this.channel.close();
    this.socket.close();
    for (const request of this.requests.values())
      request.reject(new AnswerLost(`The link to the master was lost: ${reason}.`));
    this.onEnded({ reason, wasRefused });
  }

  /** A master that has admitted the key is alive. It may take its time to ask after an earlier link. */
  private awaitWelcome(): void {
    if (this.isWelcomed || this.channel.signal.aborted) return;
    this.timer.cancel();
    this.timer = this.parts.clock.after(limits.handshakeMsMax, () => this.close(TOO_SLOW));
  }

  private receive(bytes: Uint8Array | undefined): void {
    this.pulse.heard();
    if (bytes) this.channel.receive(bytes);
  }

  private handle(message: ToMinion, body: Uint8Array): void {
    if (message.type === "refused") this.close(message.reason, true);
    else if (message.type === "welcome") this.begin(message.version, message.heartbeatMs);
    else if (!this.isWelcomed) this.close("it spoke before its welcome");
    else if (message.type === "reply") this.settle(message, body);
    else if (message.type !== "heartbeat") this.parts.onJobMessage(message, body);
    else if (message.isProbe) this.beat({ isEcho: true });
    else if (this.pulse.follow()) this.beat();
  }

  private beat(echo?: { isEcho: true }): void {
    this.channel.post({ type: "heartbeat", clockMs: this.parts.clock.steadyMs(), ...echo });
  }

  private begin(version: number, heartbeatMs: number): void {
    if (this.isWelcomed || version < LINK_VERSIONS.oldest || version > LINK_VERSIONS.newest) {
      this.close(
        `The master chose link protocol ${version}, and this minion speaks ${LINK_VERSIONS.oldest} to ${LINK_VERSIONS.newest}.`,
        true,
      );
      return;
    }
    const { clock, onWelcome } = this.parts;
    this.isWelcomed = true;
    this.timer.cancel();
    this.timer = every(clock, heartbeatMs / TICKS_PER_HEARTBEAT, () => {
      const state = this.pulse.tick();
      if (state === "dead") this.close("it went silent for three heartbeats");
      else if (state === "beat") this.beat();
    });
    onWelcome(this);
  }

  private settle({ id, isFailure, isBusy, origin }: Extract<ToMinion, { type: "reply" }>, body: Uint8Array): void {
    const request = this.requests.get(id);
    if (!isFailure) request?.resolve({ body, origin: origin ?? { name: this.address, pillarTree: "" } });
    else request?.reject(new (isBusy ? Unavailable : Failure)(Buffer.from(body).toString()));
  }
}
