// Many minions' connections on one ZeroMQ socket. A socket for each would cost the generator more than the master spends.
import { limits } from "../../src/config/limits.ts";
import { LoopSocket, NOTIFY_DISCONNECT, OPTION, SOCKET, tcpEndpoint } from "../../src/wire/zmq.ts";
import { MinionPeer, setLinkOptions } from "../support/peer.ts";

/** `ZMQ_CONNECT_ROUTING_ID`: our name for the next connection. */
const CONNECT_ROUTING_ID = 61;
/** With reconnection off, one connection's end would close all that go to the same address. */
const NEVER_MS = 2 ** 30;

const minionsByRoute = new Map<string, MinionPeer>();
let routes = 0;

const socket = new LoopSocket(SOCKET.router, ({ frames: [route, bytes] }) => {
  const minion = minionsByRoute.get(String.fromCharCode(...route));
  if (bytes.length > 0) minion?.receive(bytes);
  else minion?.close();
});
socket.raw.setOption(OPTION.routerNotify, NOTIFY_DISCONNECT);
socket.raw.setOption(OPTION.reconnectInterval, NEVER_MS);

/** Opens a TCP connection with a CURVE session of its own. Resolves to the minion if the master has welcomed it. */
export async function greet(port, id, keyPair, masterKey) {
  const name = String(++routes);
  const route = Buffer.from(name);
  const minion = new MinionPeer(id, (frames) => socket.send([[route], ...frames]));
  minionsByRoute.set(name, minion);
  minion.channel.signal.addEventListener("abort", () => minionsByRoute.delete(name));
  minion.received.push = () => 0;
  setLinkOptions(socket.raw, keyPair, masterKey);
  socket.raw.setOption(CONNECT_ROUTING_ID, route);
  socket.raw.connect(tcpEndpoint("127.0.0.1", port));
  // libzmq gives no notice of a handshake that fails.
  const deadline = setTimeout(() => minion.close(), limits.handshakeMsMax);
  const { type } = await minion.hello();
  clearTimeout(deadline);
  if (type === "welcome") return minion;
  minion.close();
}
