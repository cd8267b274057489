// The master's end of every link: one CURVE socket that admits accepted keys only, and a session for each peer.
import { limits } from "../../config/limits.ts";
import { every, type Timer } from "../../host/clock.ts";
import type { ZmqMessage } from "../../host/native/addon.d.ts";
import { Budget, Shares } from "../../wire/budget.ts";
import { unpackChecked } from "../../wire/checked.ts";
import { TICKS_PER_HEARTBEAT } from "../../wire/heartbeat.ts";
import { type KeyPair, keyBytes } from "../../wire/link-keys.ts";
import { LINK_FRAME_BYTES_MAX, ROUTING_ID_BYTES, toMasterSchema } from "../../wire/messages.ts";
import { EVENT, LoopSocket, NOTIFY_DISCONNECT, OPTION, SOCKET, tcpEndpoint } from "../../wire/zmq.ts";
import type { KeyRing } from "../enrolment/keys.ts";
import { type Connection, dropConnection, Handshakes, keyOf, type Ticket } from "./connections.ts";
import { contestForOthers } from "./contest.ts";
import { Session, type SessionParts } from "./session.ts";

const ZAP_ENDPOINT = "inproc://zeromq.zap.01";
const LISTEN_BACKLOG = 4096;
/** libzmq keeps buffers of this size for each connection. Larger messages pass them by. */
const BUFFER_BYTES = 1024;

interface ServerParts extends Omit<SessionParts, "replaceOthers" | "linksOf" | "transfers" | "storing"> {
  readonly keys: KeyRing;
  readonly keyPair: KeyPair;
  readonly address: string;
  readonly port: number;
}

const isHello = (bytes: Uint8Array): boolean => unpackChecked(bytes, toMasterSchema)?.message.type === "hello";

export class LinkServer {
  private readonly sessions = new Map<string, Session>();
  private readonly sessionsByMinion = new Map<string, Set<Session>>();
  private readonly handshakes: Handshakes;
  private readonly zap = new LoopSocket(SOCKET.router, (request) => this.authenticate(request));
  private readonly router = new LoopSocket(SOCKET.router, (message) => this.route(message));
  private readonly sessionParts: SessionParts;
  private readonly ticker: Timer;

  constructor(private readonly parts: ServerParts) {
    const { address, port, keyPair, clock, heartbeatMs } = parts;
    this.handshakes = new Handshakes(port);
    const transfers = new Shares(limits.transfersAtOnce);
    const storing = new Budget(limits.storingBytesMax);
    this.sessionParts = {
      ...parts,
      transfers,
      storing,
      linksOf: (id) => [...(this.sessionsByMinion.get(id) ?? [])],
      replaceOthers: (session) => this.replaceOthers(session),
    };
    contestForOthers(this.sessionParts);
    // Without a handler, libzmq would admit every key, so the handler comes first. Its queues must never fill.
    this.zap.raw.setOption(OPTION.sendHighWater, 0);
    this.zap.raw.setOption(OPTION.receiveHighWater, 0);
    this.zap.raw.bind(ZAP_ENDPOINT);
    const socket = this.router.raw;
    socket.setOption(OPTION.curveServer, 1);
    socket.setOption(OPTION.curveSecretKey, keyBytes(keyPair.secretKey));
    socket.setOption(OPTION.zapDomain, Buffer.from("saltbox"));
    socket.setOption(OPTION.routerMandatory, 1);
    socket.setOption(OPTION.routerNotify, NOTIFY_DISCONNECT);
    socket.setOption(OPTION.maxMessageSize, BigInt(LINK_FRAME_BYTES_MAX));
    socket.setOption(OPTION.sendHighWater, limits.linkOutboxMessages);
    socket.setOption(OPTION.receiveHighWater, limits.linkInboxMessages);
    socket.setOption(OPTION.handshakeInterval, limits.handshakeMsMax);
    socket.setOption(OPTION.inBatchSize, BUFFER_BYTES);
    socket.setOption(OPTION.outBatchSize, BUFFER_BYTES);
    socket.setOption(OPTION.backlog, LISTEN_BACKLOG);
    socket.setOption(OPTION.ipv6, Number(address.includes(":")));
    this.router.onEvents(EVENT.accepted | EVENT.disconnected, (event, fd) =>
      event === EVENT.accepted ? this.handshakes.accepted(fd) : this.handshakes.disconnected(fd),
    );
    socket.bind(tcpEndpoint(address, port));
    const tickMs = heartbeatMs / TICKS_PER_HEARTBEAT;
    this.ticker = every(clock, tickMs, () => {
      this.handshakes.sweep(tickMs);
      for (const session of this.sessions.values()) session.tick();
    });
  }

  get handshakeCount(): number {
    return this.handshakes.count;
  }

  addressOf(id: string): string | undefined {
    return [...(this.sessionsByMinion.get(id) ?? [])].find((session) => session.isReady)?.connection.address;
  }

  closeAll(id: string, reason: string): void {
    for (const session of this.sessionsByMinion.get(id) ?? []) session.close(reason);
  }

  /** Those that take jobs or have been told that they may. `saltbox call` keeps its link. */
  closeDaemons(id: string, reason: string): void {
    for (const session of this.sessionsByMinion.get(id) ?? [])
      if (session.hello?.purpose === "daemon") session.close(reason);
  }

  closeEvery(reason: string): void {
    for (const session of this.sessions.values()) session.close(reason);
  }

  /** Leaves the roster as it is, so that the next master expects these minions back. */
  close(): void {
    this.ticker.cancel();
    this.router.close();
    this.zap.close();
  }

  /** ZAP (RFC 27), with the frames of a REQ peer in front: route, delimiter, version, request id, ... credentials. */
  private authenticate({ frames }: ZmqMessage): void {
    const [route, delimiter, version, requestId, , , , mechanism, credential] = frames;
    if (!route || !delimiter || !version || !requestId) return;
    const isCurve = mechanism !== undefined && Buffer.from(mechanism).toString() === "CURVE";
    const publicKey = isCurve && credential ? Buffer.from(credential).toString("hex") : "";
    this.router.catchUpOnEvents();
    const ticket = this.parts.keys.linkOwnerOf(publicKey) === undefined ? undefined : this.handshakes.admit(publicKey);
    const verdict = ticket ? ["200", "OK", ticket, ""] : ["400", "The key is not admitted", "", ""];
    this.zap.send(
      [route, delimiter, version, requestId, ...verdict.map((text) => Buffer.from(text))].map((part) => [part]),
    );
  }

  private route({ frames, userId: ticket, sourceFd }: ZmqMessage): void {
    const [route, bytes] = frames;
    if (!route || !bytes) return;
    const session = this.sessions.get(route.toBase64());
    if (session && session.ticket === ticket && bytes.length > 0) {
      if (frames.length === 2) session.receive(bytes);
      else session.fault("it sent a malformed message");
      return;
    }
    // An empty message is libzmq's notice that the peer has gone. If that was lost, another peer may have the route.
    session?.close("its connection closed");
    if (ticket === undefined) return;
    this.router.catchUpOnEvents();
    // There is none for what a closed session had already sent.
    const connection = this.handshakes.find(sourceFd, ticket);
    if (!connection) return;
    if (route.length === ROUTING_ID_BYTES && frames.length === 2 && isHello(bytes))
      this.open(route, ticket, connection)?.receive(bytes);
    else this.handshakes.expel(connection);
  }

  private open(route: Uint8Array, ticket: Ticket, connection: Connection): Session | undefined {
    this.handshakes.complete(connection, ticket);
    const id = this.parts.keys.linkOwnerOf(keyOf(ticket));
    const siblings = (id !== undefined && this.sessionsByMinion.get(id)) || new Set<Session>();
    if (id === undefined || siblings.size >= limits.linksPerMinionMax) return void dropConnection(connection);
    const routeKey = route.toBase64();
    const session: Session = new Session(id, ticket, connection, this.sessionParts, {
      transmit: (parts) => this.router.send([[route], parts]),
      onClosed: () => {
        this.sessions.delete(routeKey);
        if (siblings.delete(session) && siblings.size === 0) this.sessionsByMinion.delete(id);
        dropConnection(connection);
      },
    });
    this.sessions.set(routeKey, session);
    this.sessionsByMinion.set(id, siblings.add(session));
    return session;
  }

  private replaceOthers(ready: Session): void {
    for (const session of this.sessionsByMinion.get(ready.id) ?? []) {
      if (session !== ready && session.isReady) session.close("a newer link replaced it");
    }
  }
}
