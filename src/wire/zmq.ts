// A libzmq socket on the event loop, and the constants of zmq.h that we use.
import type { Watch, ZmqMessage, ZmqSocket } from "../host/native/addon.d.ts";
import { zmq } from "../host/native/load.ts";

export const SOCKET = { pair: 0, dealer: 5, router: 6 } as const;

export const OPTION = {
  routingId: 5,
  fd: 14,
  linger: 17,
  reconnectInterval: 18,
  backlog: 19,
  maxMessageSize: 22,
  sendHighWater: 23,
  receiveHighWater: 24,
  routerMandatory: 33,
  ipv6: 42,
  curveServer: 47,
  curvePublicKey: 48,
  curveSecretKey: 49,
  curveServerKey: 50,
  zapDomain: 55,
  handshakeInterval: 66,
  routerNotify: 97,
  inBatchSize: 101,
  outBatchSize: 102,
} as const;

export const NOTIFY_DISCONNECT = 2;

export const EVENT = {
  connectRetried: 0x4,
  accepted: 0x20,
  closed: 0x80,
  disconnected: 0x200,
  handshakeFailed: 0x800,
  handshakeSucceeded: 0x1000,
  handshakeProtocolFailed: 0x2000,
  handshakeAuthFailed: 0x4000,
} as const;

/** Messages handled before timers and other sockets get a turn. */
const BATCH = 256;

let monitors = 0;

export class LoopSocket {
  readonly raw: ZmqSocket;
  private readonly watch: Watch;
  private monitor: LoopSocket | undefined;
  private isDrainDue = false;
  private isClosed = false;

  constructor(
    type: number,
    private readonly onMessage: (message: ZmqMessage) => void,
  ) {
    this.raw = zmq().zmqSocket(type);
    this.raw.setOption(OPTION.linger, 0);
    this.watch = zmq().watchReadable(this.raw.getIntOption(OPTION.fd), () => this.drain());
    this.drainSoon();
  }

  /** Never blocks. */
  send(frames: readonly (readonly Uint8Array[])[]): "sent" | "full" | "unroutable" {
    if (this.isClosed) return "unroutable";
    this.drainSoon();
    return this.raw.send(frames);
  }

  /** `value` is the descriptor for connection events. */
  onEvents(events: number, onEvent: (event: number, value: number) => void): void {
    const endpoint = `inproc://monitor-${monitors++}`;
    this.raw.monitor(endpoint, events);
    this.monitor = new LoopSocket(SOCKET.pair, ({ frames: [head] }) => {
      if (!head) return;
      const view = new DataView(head.buffer, head.byteOffset, head.length);
      onEvent(view.getUint16(0, true), view.getUint32(2, true));
    });
    // libzmq's I/O thread blocks on a monitor that is full, which would stop every connection.
    this.monitor.raw.setOption(OPTION.receiveHighWater, 0);
    this.monitor.raw.connect(endpoint);
  }

  /** Handles every connection event so far. They come on a socket of their own, and so can lag behind messages. */
  catchUpOnEvents(): void {
    this.monitor?.drain(Number.POSITIVE_INFINITY);
  }

  /** Handles what has arrived, up to one batch. */
  drain(batch = BATCH): void {
    for (let handled = 0; handled < batch; handled++) {
      const message = this.isClosed ? undefined : this.raw.receive();
      if (!message) return;
      this.onMessage(message);
    }
    this.drainSoon();
  }

  close(): void {
    if (this.isClosed) return;
    this.isClosed = true;
    this.watch.stop();
    // For the same reason, monitoring must end before its listener does.
    if (this.monitor) this.raw.monitor(`inproc://monitor-${monitors++}`, 0);
    this.raw.close();
    this.monitor?.close();
  }

  /** Any call on a socket can use up the edge on its descriptor, so each is followed by a look for input. */
  private drainSoon(): void {
    if (this.isDrainDue) return;
    this.isDrainDue = true;
    setImmediate(() => {
      this.isDrainDue = false;
      this.drain();
    });
  }
}

export const tcpEndpoint = (address: string, port: number): string =>
  `tcp://${address.includes(":") ? `[${address}]` : address}:${port}`;
