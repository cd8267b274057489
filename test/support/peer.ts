// Both ends of the link inside the test process: a light minion for a real master, and a master for a real minion.
// They speak the real protocol, and can also send what the real daemons never would.
import { limits } from "../../src/config/limits.ts";
import { systemClock } from "../../src/host/clock.ts";
import { zmq } from "../../src/host/native/load.ts";
import { decode, encode } from "../../src/value/codec.ts";
import { dict } from "../../src/value/value.ts";
import { Channel } from "../../src/wire/channel.ts";
import { NO_BODY } from "../../src/wire/frame.ts";
import { JOIN_PATH } from "../../src/wire/join.ts";
import { fromZ85, keyBytes } from "../../src/wire/link-keys.ts";
import { newRoutingId, toMasterSchema, toMinionSchema } from "../../src/wire/messages.ts";
import { EVENT, LoopSocket, OPTION, SOCKET, tcpEndpoint } from "../../src/wire/zmq.ts";
import { freePort, until } from "./fleet.ts";

const LOOPBACK = "127.0.0.1";
const ENDING_EVENTS = EVENT.closed | EVENT.disconnected | EVENT.handshakeAuthFailed;
const clock = systemClock(() => performance.now());

export const RETURNED = { status: "returned", cause: "", retcode: 0, success: true };

export const newKeyPair = () => fromZ85(zmq().curveKeyPair());

/** An encoded text of this many characters. Make it once, and give it to every minion. */
export const returnOfSize = (size) => encode("x".repeat(size));

/** Resolves to the join port's answer: `masterKey` and `state`. */
export async function offerKey({ join_port }, id, publicKey) {
  const body = JSON.stringify({ id, publicKey });
  return (await fetch(`http://${LOOPBACK}:${join_port}${JOIN_PATH}`, { method: "POST", body })).json();
}

/** One end of one connection. */
class Peer {
  /** Every `{ message, body }` that has arrived, but for heartbeats. */
  readonly received = [];
  /** While true, frames that arrive are dropped: no credit is granted, and none is served. */
  isDeaf = false;
  readonly channel;

  /** `sendFrames` takes the frames of one ZeroMQ message, each as a list of parts. */
  constructor(
    schema,
    readonly sendFrames,
  ) {
    this.channel = new Channel({
      schema,
      clock,
      creditMsMax: undefined,
      async intake(bytes, pull, use) {
        const body = Buffer.allocUnsafeSlow(bytes);
        await pull(body);
        await use(body);
      },
      transmit: (parts) => sendFrames([parts]),
      onMessage: (message, body) => this.handle(message, body),
      onFault: (reason) => this.received.push({ message: { type: "fault", reason } }),
      onError: (error) => this.received.push({ message: { type: "error", error } }),
    });
  }

  /** Any envelope, sound or not. A large body goes in chunks against credit. */
  send(message, body = NO_BODY) {
    return this.channel.send(message, body);
  }

  /** One ZeroMQ message of exactly these frames. */
  sendRaw(...frames) {
    return this.sendFrames(frames.map((frame) => [frame]));
  }

  all(type) {
    return this.received.filter(({ message }) => message.type === type);
  }

  /** Waits for a message of this type that passes `check`, and takes it out of `received`. */
  async next(type, check = (_message) => true) {
    const find = () => this.all(type).find(({ message }) => check(message));
    const found = await until(() => `'${type}' among ${JSON.stringify(this.received.map((r) => r.message))}`, find);
    this.received.splice(this.received.indexOf(found), 1);
    return found;
  }

  receive(bytes) {
    if (!this.isDeaf) this.channel.receive(bytes);
  }

  protected handle(message, body) {
    if (message.type !== "heartbeat") this.received.push({ message, body });
  }
}

/** The options that make the socket's next connection a minion's. */
export function setLinkOptions(raw, keyPair, masterKey) {
  raw.setOption(OPTION.routingId, newRoutingId());
  raw.setOption(OPTION.curveServerKey, keyBytes(masterKey));
  raw.setOption(OPTION.curvePublicKey, keyBytes(keyPair.publicKey));
  raw.setOption(OPTION.curveSecretKey, keyBytes(keyPair.secretKey));
}

/** A minion's part in the protocol, on any connection. It answers each heartbeat with its own, so it needs no timer. */
export class MinionPeer extends Peer implements Disposable {
  /** Gives a job's encoded return. With undefined, the job is left unanswered. */
  answer = (_order, _call) => encode(true);
  private readonly waiters = new Map();
  private nextRequest = 0;

  constructor(
    readonly id,
    sendFrames,
  ) {
    super(toMinionSchema, sendFrames);
  }

  get isClosed() {
    return this.channel.signal.aborted;
  }

  /** Resolves to the `welcome` or the `refused`, or to `{ type: "closed" }`. */
  async hello(fields = {}) {
    const usual = { oldestVersion: 1, newestVersion: 1, expectedId: this.id, purpose: "daemon", release: "test" };
    return (await this.exchange("hello", { type: "hello", ...usual, ...fields })).message;
  }

  /** Resolves once the master counts this minion as connected. */
  async ready({ grains = {}, jobs = {}, journalId = this.id, isFirstLink = true } = {}) {
    const body = encode(dict({ grains: dict(grains), jobs: dict(jobs) }));
    await this.send({ type: "ready", clockMs: clock.steadyMs(), journalId, isFirstLink }, body);
    await this.roundTrip();
  }

  /** Resolves once the master has read all that was sent before. */
  roundTrip() {
    return this.request("nothing");
  }

  /** Resolves to `{ value }`, `{ failure }` or `{ isClosed }`. A mapping is a `dict`; bytes are sent as they are. */
  async request(operation, value = dict({})) {
    const id = this.nextRequest++;
    const sent = value instanceof Uint8Array ? value : encode(value);
    const { message, body } = await this.exchange(id, { type: "request", id, operation }, sent);
    if (message.type === "closed") return { isClosed: true };
    return message.isFailure ? { failure: Buffer.from(body).toString() } : { value: decode(body) };
  }

  sendReturn(jid, body, fields = {}) {
    return this.send({ type: "outcome", jid, ...RETURNED, ...fields }, body);
  }

  close() {
    this.channel.close();
    for (const resolve of this.waiters.values()) resolve({ message: { type: "closed" } });
  }

  [Symbol.dispose]() {
    this.close();
  }

  protected override handle(message, body) {
    const waiter = this.waiters.get(["welcome", "refused"].includes(message.type) ? "hello" : message.id);
    if (waiter) waiter({ message, body });
    else super.handle(message, body);
    if (message.type === "heartbeat")
      this.channel.post({ type: "heartbeat", clockMs: clock.steadyMs(), isEcho: message.isProbe === true });
    const returned = message.type === "job" ? this.answer(message, body) : undefined;
    if (returned) void this.sendReturn(message.jid, returned);
  }

  private exchange(key, message, body = NO_BODY) {
    if (this.isClosed) return { message: { type: "closed" } };
    const { promise, resolve } = Promise.withResolvers();
    this.waiters.set(key, resolve);
    void this.send(message, body);
    return promise.finally(() => this.waiters.delete(key));
  }
}

/** A light minion with a socket of its own. */
export class TestMinion extends MinionPeer {
  /** Resolves when the connection has ended, whoever ended it. */
  readonly closed;
  readonly socket;

  /** Connects, and says nothing yet. `ports` is `fleet.ports`; `prepare` may set options on the raw socket. */
  constructor(
    readonly ports,
    id,
    readonly keyPair,
    readonly masterKey,
    prepare = (_raw) => {},
  ) {
    super(id, (frames) => this.socket.send(frames));
    this.socket = new LoopSocket(SOCKET.dealer, ({ frames: [bytes] }) => this.receive(bytes));
    const { raw } = this.socket;
    setLinkOptions(raw, keyPair, masterKey);
    raw.setOption(OPTION.reconnectInterval, -1);
    raw.setOption(OPTION.sendHighWater, limits.linkOutboxMessages);
    prepare(raw);
    this.closed = new Promise((resolve) => this.channel.signal.addEventListener("abort", () => resolve(undefined)));
    this.socket.onEvents(ENDING_EVENTS, () => {
      this.socket.drain();
      this.close();
    });
    raw.connect(tcpEndpoint(LOOPBACK, ports.link_port));
  }

  /** Offers the key and connects, whatever the master said of it. */
  static async connect(ports, id, keyPair = newKeyPair()) {
    return new TestMinion(ports, id, keyPair, (await offerKey(ports, id, keyPair.publicKey)).masterKey);
  }

  /** A minion that takes jobs. The master must accept its key. To come back as the same host, pass its `keyPair`. */
  static async join(ports, id, { keyPair = newKeyPair(), answer = undefined, ...ready } = {}) {
    const minion = await TestMinion.connect(ports, id, keyPair);
    if (answer) minion.answer = answer;
    const reply = await minion.hello();
    if (reply.type !== "welcome") throw new Error(`${id} was not welcomed: ${JSON.stringify(reply)}`);
    await minion.ready(ready);
    return minion;
  }

  override close() {
    super.close();
    this.socket.close();
  }
}

/** The test master's end of one minion's connection. */
class TestSession extends Peer {
  /** The minion's clock, as it last told it. */
  clockMs = 0;

  /** Sends a job that may be delivered and started within the next minute. */
  order(jid, fun, arg = [], fields = {}) {
    const deadlines = { deliverByMs: this.clockMs + 60_000, startByMs: this.clockMs + 60_000 };
    const order = { type: "job", jid, fun, user: "test", follow: false, ...deadlines, ...fields };
    return this.send(order, encode(dict({ arg, tgt: "*", tgt_type: "glob" })));
  }

  protected override handle(message, body) {
    super.handle(message, body);
    this.clockMs = message.clockMs ?? this.clockMs;
    if (message.type === "hello") this.channel.post({ type: "welcome", version: 1, heartbeatMs: 5000 });
    if (message.type === "heartbeat") this.channel.post({ type: "heartbeat" });
  }
}

/** Accepts every key and welcomes every hello. It acknowledges and answers nothing unless the test does. */
export class TestMaster implements Disposable {
  /** What was posted to the join port. */
  readonly offers = [];
  /** One for each connection that has sent a message, oldest first. */
  readonly sessions = new Map<string, TestSession>();
  private readonly router = new LoopSocket(SOCKET.router, ({ frames: [route, bytes] }) => this.route(route, bytes));
  private readonly joinServer;
  private sessionsTaken = 0;

  /** A minion finds it through `fleet.addMinion(id, master.ports)`. */
  constructor(
    readonly ports = { link_port: freePort(), join_port: freePort() },
    readonly keyPair = newKeyPair(),
  ) {
    this.router.raw.setOption(OPTION.curveServer, 1);
    this.router.raw.setOption(OPTION.curveSecretKey, keyBytes(keyPair.secretKey));
    this.router.raw.bind(tcpEndpoint(LOOPBACK, ports.link_port));
    this.joinServer = Bun.serve({
      hostname: LOOPBACK,
      port: ports.join_port,
      fetch: async (request) => {
        this.offers.push(await request.json());
        return Response.json({ masterKey: keyPair.publicKey, state: "accepted" });
      },
    });
  }

  /** Waits for the next connection, until its minion is ready for jobs. */
  async nextSession(): Promise<TestSession> {
    const index = this.sessionsTaken++;
    const session = await until("a minion to connect", () => [...this.sessions.values()][index]);
    await until("the minion to be ready", () => session.all("ready").length > 0);
    return session;
  }

  [Symbol.dispose]() {
    for (const session of this.sessions.values()) session.channel.close();
    this.router.close();
    void this.joinServer.stop(true);
  }

  private route(route, bytes) {
    const key = Buffer.from(route).toString("hex");
    const sendFrames = (frames) => this.router.send([[route], ...frames]);
    if (!this.sessions.has(key)) this.sessions.set(key, new TestSession(toMasterSchema, sendFrames));
    this.sessions.get(key).receive(bytes);
  }
}
