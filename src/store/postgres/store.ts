// The Store on PostgreSQL. It outlasts its sessions: between two, all that is asked of it fails.
import { Failure } from "../../value/failure.ts";
import { Unavailable } from "../../wire/local.ts";
import { PRUNE_BYTES, PRUNE_JOBS, type Store } from "../store.ts";
import type { DatabaseAddress } from "./address.ts";
import { faultOf, isRefusal, type Query } from "./connections.ts";
import type { Member } from "./feed.ts";
import type { ClusterChange } from "./news.ts";
import { type Reads, readsOn } from "./reads.ts";
import { type Candidate, type Details, Session } from "./session.ts";

export interface PostgresStore extends Store, Reads {
  readonly address: DatabaseAddress;
  /** Starts a session: a master's, or with no candidate a command's. */
  connect(candidate?: Candidate): Promise<void>;
  write(changes: readonly ClusterChange[], isMoreDue?: boolean): Promise<void>;
  catchUp(): Promise<void>;
  /** Oldest first, each with what it last said of itself. */
  members(): Promise<(Member & { readonly details: Details })[]>;
  /** For a read that the store has no method for. */
  readonly query: Query;
}

export function postgresStore(address: DatabaseAddress): PostgresStore {
  let session: Session | undefined;
  let isMember = false;
  let opening: Session | undefined;

  const notConnected = () => new Unavailable(`Not yet connected to ${address.name}.`);

  function current(): Session {
    if (session && !session.failure) return session;
    throw session?.failure ?? notConnected();
  }

  const query: Query = async (text, ...values) => {
    const used = current();
    try {
      return await used.connections.on("read")(text, ...values);
    } catch (error) {
      const message = `The master cannot use its store: ${faultOf(error)}.`;
      throw used.failure ?? (isRefusal(error) ? new Failure(message) : new Unavailable(message));
    }
  };

  return {
    ...readsOn(query),
    address,
    query,
    async connect(candidate) {
      opening = new Session(address, candidate);
      await opening.open();
      [session, isMember] = [opening, candidate !== undefined];
    },
    write: (changes, isMoreDue) => session?.feed.write(changes, isMoreDue) ?? Promise.reject(notConnected()),
    catchUp: async () => current().feed.catchUp(),
    members: () => query("SELECT id::float8, slot, name, journal, details FROM members ORDER BY members.id"),
    async prune({ finishedBefore, bytesMax }) {
      const values = [
        isMember ? current().writer : 0,
        Math.floor(finishedBefore),
        Math.min(bytesMax, Number.MAX_SAFE_INTEGER),
      ];
      const sql = `SELECT prune($1, $2, $3, ${PRUNE_JOBS}, ${PRUNE_BYTES}) AS removed`;
      return (await query<{ removed: number }>(sql, ...values))[0]?.removed ?? 0;
    },
    writesWaiting: () => session?.feed.writesWaiting ?? 0,
    close: async () => opening?.close(),
  };
}
