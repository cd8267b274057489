// TCP connections that libzmq has accepted but that are no session yet, and the way to close any connection.
import { limits } from "../../config/limits.ts";
import { openFileLimit } from "../../host/file-limit.ts";
import { addon } from "../../host/native/load.ts";

/** libzmq owns the descriptor and may have closed it, so the kernel's cookie says whether it is still this socket. */
export interface Connection {
  readonly fd: number;
  readonly cookie: bigint;
  readonly address: string;
}

/** What ZAP gave one connection. libzmq attaches it to each of that connection's messages, as the `User-Id`. */
export type Ticket = string;

/** The key and not the id, so that a later owner of the id shares nothing with this connection. */
export const keyOf = (ticket: Ticket): string => ticket.slice(0, ticket.indexOf(":"));
const serialOf = (ticket: Ticket): number => Number(ticket.slice(ticket.indexOf(":") + 1));

export const dropConnection = ({ fd, cookie }: Connection): void => void addon().shutdownSocket(fd, cookie);

function identify(fd: number, port: number): Connection | undefined {
  const identity = addon().socketIdentity(fd);
  return identity?.localPort === port ? { fd, cookie: identity.cookie, address: identity.peerAddress } : undefined;
}

interface Pending {
  readonly connection: Connection;
  readonly serial: number;
  readonly sweep: number;
}

/** It must have been told of every connection event so far before it is asked to `admit` or `find`. */
export class Handshakes {
  /** By descriptor, oldest first. */
  private readonly pending = new Map<number, Pending>();
  /** By key: the tickets of late that have not led to a hello. */
  private readonly unused = new Map<string, number>();
  /** Strangers must leave descriptors for links, workers and the store. */
  private readonly countMax = Math.min(limits.handshakesMax, openFileLimit() / 2);
  /** Orders connections and tickets among one another. */
  private serial = 0;
  private sweeps = 0;

  constructor(private readonly port: number) {
    // Now, while there are descriptors to spare. No later call can then fail for want of one.
    addon().socketIdentity(-1);
  }

  get count(): number {
    return this.pending.size;
  }

  accepted(fd: number): void {
    const connection = identify(fd, this.port);
    this.pending.delete(fd);
    if (!connection) return;
    this.pending.set(fd, { connection, serial: this.serial++, sweep: this.sweeps });
    const [oldest] = this.pending.values();
    if (oldest && this.pending.size > this.countMax) this.expel(oldest.connection);
  }

  disconnected(fd: number): void {
    this.pending.delete(fd);
  }

  /** Undefined for a key that keeps connecting without a hello. */
  admit(publicKey: string): Ticket | undefined {
    const unused = this.unused.get(publicKey) ?? 0;
    if (unused >= limits.linksPerMinionMax) return undefined;
    this.unused.set(publicKey, unused + 1);
    return `${publicKey}:${this.serial++}`;
  }

  /** A message can outlive its connection. A descriptor that was accepted after the ticket was given is another's. */
  find(fd: number, ticket: Ticket): Connection | undefined {
    const pending = this.pending.get(fd);
    return pending && pending.serial < serialOf(ticket) ? pending.connection : undefined;
  }

  /** The connection has said hello, and is the caller's from here on. */
  complete({ fd }: Connection, ticket: Ticket): void {
    const unused = this.unused.get(keyOf(ticket));
    if (unused) this.unused.set(keyOf(ticket), unused - 1);
    this.pending.delete(fd);
  }

  expel(connection: Connection): void {
    this.pending.delete(connection.fd);
    dropConnection(connection);
  }

  /** Counts sweeps rather than time, so that a master that was stopped does not blame its peers. */
  sweep(intervalMs: number): void {
    const sweepsMax = Math.ceil(limits.handshakeMsMax / intervalMs);
    if (++this.sweeps % sweepsMax === 0) this.unused.clear();
    for (const { connection, sweep } of this.pending.values()) {
      if (this.sweeps - sweep <= sweepsMax) return;
      this.expel(connection);
    }
  }
}
