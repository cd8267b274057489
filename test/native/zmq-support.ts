// libzmq's numbers, and a socket that closes with its scope.
import type { ZmqMessage } from "../../src/host/native/addon.d.ts";
import { native, textOf } from "./support.ts";

export const ZMQ = {
  PAIR: 0,
  REP: 4,
  DEALER: 5,
  ROUTER: 6,
  ROUTING_ID: 5,
  FD: 14,
  LINGER: 17,
  MAXMSGSIZE: 22,
  SNDHWM: 23,
  RCVHWM: 24,
  ROUTER_MANDATORY: 33,
  CURVE_SERVER: 47,
  CURVE_SECRETKEY: 49,
  ROUTER_NOTIFY: 97,
  NOTIFY_DISCONNECT: 2,
  EVENT_LISTENING: 0x8,
  EVENT_DISCONNECTED: 0x200,
};

/** Gives one frame for each text. */
export const framesOf = (...texts: string[]) => texts.map((text) => [Buffer.from(text)]);

export const textsOf = (message: ZmqMessage) => message.frames.map(textOf);

export function openSocket(type: number) {
  const socket = native.zmqSocket(type);
  socket.setOption(ZMQ.LINGER, 0);

  /** The descriptor only announces changes, so it is waited on only after a receive has found nothing. */
  async function next(): Promise<ZmqMessage> {
    for (;;) {
      const message = socket.receive();
      if (message) return message;
      const changed = Promise.withResolvers<void>();
      const watch = native.watchReadable(socket.getIntOption(ZMQ.FD), changed.resolve);
      await changed.promise;
      watch.stop();
    }
  }

  /** Binds to a free port, which the socket's monitor reveals. */
  async function listen(): Promise<string> {
    using events = openMonitor(ZMQ.EVENT_LISTENING);
    socket.bind("tcp://127.0.0.1:*");
    return textOf((await events.next()).frames[1]);
  }

  function openMonitor(mask: number) {
    const endpoint = `inproc://${crypto.randomUUID()}`;
    socket.monitor(endpoint, mask);
    const events = openSocket(ZMQ.PAIR);
    events.connect(endpoint);
    return events;
  }

  return Object.assign(socket, { next, listen, openMonitor, [Symbol.dispose]: () => socket.close() });
}
