// A loopback relay to put between a master and its minions or its commands, and then to break.
import { mkdirSync } from "node:fs";
import { connect, createServer, type Server, type Socket } from "node:net";
import { dirname } from "node:path";
import { Daemon, type Fleet, freePort } from "./fleet.ts";

/** `up` is towards the master. */
export type Direction = "up" | "down";
const DIRECTIONS: readonly Direction[] = ["up", "down"];

/** The relay stops reading a sender beyond this, so that a slow link pushes back as a real one does. */
const IN_FLIGHT_BYTES_MAX = 256 * 1024;

/** One connection through the relay. */
class Flow {
  readonly silent = new Set<Direction>();
  lastByteAt = performance.now();

  constructor(
    readonly client: Socket,
    readonly master: Socket,
  ) {}

  cut() {
    this.client.destroy();
    this.master.destroy();
  }
}

export class Relay implements Disposable {
  /** Added in each direction. */
  delayMs = 0;
  /** For each connection and direction. */
  bytesPerSecond = Number.POSITIVE_INFINITY;
  /** A connection that carries nothing for this long goes silent, as when a firewall forgets it. */
  idleMsMax = Number.POSITIVE_INFINITY;
  /** How many connections have been let through. */
  connections = 0;
  /** How many bytes have been passed on. */
  readonly carried = { up: 0, down: 0 };
  /** From `forLink`: the settings that send a minion through the relay. */
  readonly ports = { link_port: 0, join_port: 0 };
  /** From `forCommands`: the `-c` folder that sends a command through the relay. */
  configDir = "";

  private newConnections: "allow" | "refuse" | "silence" = "allow";
  private recording: Record<Direction, Buffer[]> | undefined;
  private readonly flips = new Set<Direction>();
  private readonly flows = new Set<Flow>();
  private readonly servers: Server[] = [];

  /** Relays both of the master's ports: `fleet.addMinion("web1", relay.ports)`. */
  static async forLink(fleet: Fleet) {
    const relay = new Relay();
    for (const name of ["link_port", "join_port"] as const) {
      relay.ports[name] = freePort();
      await relay.listen(
        { host: "127.0.0.1", port: relay.ports[name] },
        { host: "127.0.0.1", port: fleet.ports[name] },
      );
    }
    return relay;
  }

  /** Relays from each address to another: `[{host, port}, {host, port}]`. */
  static async between(...pairs) {
    const relay = new Relay();
    for (const [from, to] of pairs) await relay.listen(from, to);
    return relay;
  }

  /** Relays the master's local socket: `fleet.background(["run", "-c", relay.configDir, ...])`. */
  static async forCommands(fleet: Fleet) {
    const relay = new Relay();
    const front = new Daemon(fleet, "master", "relayed-master", {});
    relay.configDir = front.configDir;
    mkdirSync(dirname(front.socketPath), { recursive: true });
    await relay.listen({ path: front.socketPath }, { path: fleet.master.socketPath });
    return relay;
  }

  /** Closes every open connection at both ends. */
  cut() {
    for (const flow of this.flows) flow.cut();
    this.flows.clear();
  }

  /** Open connections, and new ones until `allow`, lose all bytes and even their close: one way, or both. */
  silence(direction?: Direction) {
    if (!direction) this.newConnections = "silence";
    for (const flow of this.flows) for (const way of direction ? [direction] : DIRECTIONS) flow.silent.add(way);
  }

  /** New connections are closed at once. Open ones go on. */
  refuse() {
    this.newConnections = "refuse";
  }

  /** New connections work again. Silent ones stay silent. */
  allow() {
    this.newConnections = "allow";
  }

  /** Starts to keep the bytes that pass, for `recorded`. */
  record() {
    this.recording = { up: [], down: [] };
  }

  recorded(direction: Direction) {
    if (!this.recording) throw new Error("Call record() first.");
    return Buffer.concat(this.recording[direction]);
  }

  /** Damages the last byte of the next data that goes this way. */
  flipBit(direction: Direction) {
    this.flips.add(direction);
  }

  [Symbol.dispose]() {
    for (const server of this.servers) server.close();
    this.cut();
  }

  private listen(address, target) {
    const server = createServer({ allowHalfOpen: true, noDelay: true }, (client) => this.admit(client, target));
    this.servers.push(server);
    return new Promise<void>((resolve, reject) => server.once("error", reject).listen(address, resolve));
  }

  private admit(client: Socket, target) {
    if (this.newConnections === "refuse") return void client.destroy();
    const flow = new Flow(client, connect({ ...target, allowHalfOpen: true, noDelay: true }));
    this.flows.add(flow);
    if (this.newConnections === "silence") for (const way of DIRECTIONS) flow.silent.add(way);
    else this.connections++;
    this.carry(flow, "up", flow.client, flow.master);
    this.carry(flow, "down", flow.master, flow.client);
  }

  private carry(flow: Flow, direction: Direction, from: Socket, to: Socket) {
    let queue = Promise.resolve();
    let wireFreeAt = 0;
    let inFlight = 0;

    const afterTransit = (bytes: number, deliver: () => unknown) => {
      const now = performance.now();
      if (now - flow.lastByteAt > this.idleMsMax) for (const way of DIRECTIONS) flow.silent.add(way);
      flow.lastByteAt = now;
      wireFreeAt = Math.max(wireFreeAt, now) + (bytes * 1000) / this.bytesPerSecond;
      const dueAt = wireFreeAt + this.delayMs;
      inFlight += bytes;
      if (inFlight > IN_FLIGHT_BYTES_MAX) from.pause();
      queue = queue.then(async () => {
        if (dueAt > performance.now()) await Bun.sleep(dueAt - performance.now());
        if (!flow.silent.has(direction) && !to.destroyed) await deliver();
        inFlight -= bytes;
        if (inFlight <= IN_FLIGHT_BYTES_MAX) from.resume();
      });
    };

    from.on("data", (data: Buffer) =>
      afterTransit(data.length, () => {
        if (this.flips.delete(direction)) data[data.length - 1] ^= 1;
        this.recording?.[direction].push(data);
        this.carried[direction] += data.length;
        return new Promise((written) => to.write(data, written));
      }),
    );
    // A reset is one more way to close, and "close" follows it.
    from.on("error", () => {});
    for (const ending of ["end", "close"]) from.on(ending, () => afterTransit(0, () => flow.cut()));
  }
}
