// TCP connections that libzmq has accepted but that are no session yet, and the way to close any connection.
import { limits } from "../../config/limits.ts";
import { addon } from "../../host/native/load.ts";

/** libzmq owns the descriptor and may have closed it, so the kernel's cookie says whether it is still this socket. */
export interface Connection {
  readonly fd: number;
  readonly cookie: bigint;
  readonly address: string;
}

export const dropConnection = ({ fd, cookie }: Connection): void => void addon().shutdownSocket(fd, cookie);

export class Handshakes {
  /** Oldest first. */
  private readonly pending = new Map<number, { readonly connection: Connection; readonly sweep: number }>();
  private readonly sessions = new Set<bigint>();
  private sweeps = 0;

  constructor(private readonly port: number) {}

  get count(): number {
    return this.pending.size;
  }

  identify(fd: number): Connection | undefined {
    const identity = fd < 0 ? undefined : addon().socketIdentity(fd);
    return identity?.localPort === this.port
      ? { fd, cookie: identity.cookie, address: identity.peerAddress }
      : undefined;
  }

  accepted(fd: number): void {
    const connection = this.identify(fd);
    this.pending.delete(fd);
    if (!connection || this.isSession(connection)) return;
    this.pending.set(fd, { connection, sweep: this.sweeps });
    const [oldest] = this.pending.values();
    if (oldest && this.pending.size > limits.handshakesMax) this.expel(oldest.connection);
  }

  disconnected(fd: number): void {
    this.pending.delete(fd);
  }

  isSession({ cookie }: Connection): boolean {
    return this.sessions.has(cookie);
  }

  sessionBegan({ fd, cookie }: Connection): void {
    this.pending.delete(fd);
    this.sessions.add(cookie);
  }

  sessionEnded({ cookie }: Connection): void {
    this.sessions.delete(cookie);
  }

  /** Counts sweeps rather than time, so that a master that was stopped does not blame its peers. */
  sweep(intervalMs: number): void {
    this.sweeps++;
    for (const { connection, sweep } of this.pending.values()) {
      if ((this.sweeps - sweep - 1) * intervalMs < limits.handshakeMsMax) return;
      this.expel(connection);
    }
  }

  private expel(connection: Connection): void {
    this.pending.delete(connection.fd);
    dropConnection(connection);
  }
}
