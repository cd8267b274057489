// One of Salt's two ports. A connection is a stranger's until it proves an id, and strangers give way.
import { limits } from "../../config/limits.ts";
import { openFileLimit } from "../../host/file-limit.ts";
import type { Logger } from "../../host/log.ts";
import { explain, Failure } from "../../value/failure.ts";
import { Connection } from "./connection.ts";
import { opening, readGreeting } from "./zmtp.ts";

interface ListenerParts {
  readonly address: string;
  readonly port: number;
  readonly socketType: "ROUTER" | "PUB";
  readonly log: Logger;
  /** The connection is closed when this ends. */
  serve(connection: Connection): Promise<void>;
}

/** A close for this reason is not logged. */
export const CLOSED_BY_PEER = "its connection closed";

export class Listener {
  private readonly strangers = new Map<Connection, ReturnType<typeof setTimeout>>();
  private readonly connections = new Set<Connection>();
  private readonly connectionsMax = Math.min(limits.saltConnectionsMax, openFileLimit() / 4);
  private readonly server: Bun.TCPSocketListener<Connection>;

  constructor(private readonly parts: ListenerParts) {
    this.server = Bun.listen<Connection>({
      hostname: parts.address,
      port: parts.port,
      exclusive: true,
      socket: {
        open: (socket) => {
          socket.setNoDelay(true);
          socket.setKeepAlive(true, limits.saltStrangerMsMax);
          socket.data = new Connection(socket);
          void this.attend(socket.data);
        },
        data: (socket, data) => socket.data.receive(data),
        drain: (socket) => socket.data.flush(),
        close: (socket) => socket.data.close(CLOSED_BY_PEER),
        error: (socket) => socket.data.close(CLOSED_BY_PEER),
      },
    });
  }

  trust(connection: Connection): void {
    clearTimeout(this.strangers.get(connection));
    this.strangers.delete(connection);
  }

  close(): void {
    for (const connection of this.connections) connection.close(CLOSED_BY_PEER);
    this.server.stop(true);
  }

  private async attend(connection: Connection): Promise<void> {
    const { socketType, log, serve } = this.parts;
    this.connections.add(connection);
    this.strangers.set(
      connection,
      setTimeout(() => connection.close(CLOSED_BY_PEER), limits.saltStrangerMsMax),
    );
    const [oldest] = this.strangers.keys();
    if (this.connections.size > this.connectionsMax) oldest?.close("too many are connected");
    try {
      connection.write(opening(socketType));
      await readGreeting(connection.read);
      await serve(connection);
    } catch (error) {
      const { address } = connection;
      if (!(error instanceof Failure)) log.error(explain(error), { address });
      else if (error.message !== CLOSED_BY_PEER)
        log.warning(`Closed a Salt connection: ${error.message}.`, { address });
    } finally {
      connection.close(CLOSED_BY_PEER);
      this.trust(connection);
      this.connections.delete(connection);
    }
  }
}
