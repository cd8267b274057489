// Serves a daemon's local socket over the addon's framed connections, so that no client can block the daemon.
import { chmodSync, closeSync, renameSync, rmSync } from "node:fs";
import * as v from "valibot";
import { limits } from "../config/limits.ts";
import { spare } from "../host/garbage.ts";
import type { Logger } from "../host/log.ts";
import type { CloseReason, FramedConnection, FrameLimits, Watch } from "../host/native/addon.d.ts";
import { addon } from "../host/native/load.ts";
import { shortSocketPath } from "../host/private-files.ts";
import { commandOf } from "../host/processes.ts";
import { tally } from "../host/tally.ts";
import { explain, Failure, messageOf } from "../value/failure.ts";
import { unpackChecked } from "./checked.ts";
import { pack } from "./frame.ts";
import { type Credential, failureAnswer, isOwnerUid, LOCAL_VERSION, type LocalAnswer, Unavailable } from "./local.ts";
import { count, text } from "./messages.ts";

/** The way back to a client, for a request that sends items before its reply. */
export interface ItemStream<Item = unknown> {
  /** Aborted when the client goes away. */
  readonly signal: AbortSignal;
  push(item: Item, body?: Uint8Array): void;
  /** A sender that can wait does so, rather than let the client be dropped. */
  isCongested(): boolean;
  drained(): Promise<void>;
  /** For a sender that cannot wait: the client is dropped once this many bytes are waiting for it. */
  limitBacklog(bytes: number): void;
}

export interface Reply<Result = unknown> {
  readonly result?: Result;
  readonly body?: Uint8Array | undefined;
}

export interface LocalCall {
  readonly uid: number;
  readonly pid: number;
  readonly operation: string;
  readonly params: unknown;
  readonly credential: Credential | undefined;
  readonly body: Uint8Array;
  readonly stream: ItemStream;
}

export type LocalHandler = (call: LocalCall) => Reply | Promise<Reply>;

const requestSchema = v.object({
  version: count,
  id: count,
  operation: text(64),
  params: v.optional(v.unknown()),
  credential: v.optional(
    v.partial(v.object({ token: text(255), job: text(64), isInRunner: v.boolean(), address: text(255) })),
  ),
});

const ACCEPT_PAUSE_MS = 200;
const CONGESTED_BYTES = 256 * 1024;
const ENVELOPE_BYTES_MAX = 16 * 1024 * 1024;

export const LOCAL_LIMITS: FrameLimits = {
  frameBytesMax: limits.bodyBytesMax + ENVELOPE_BYTES_MAX,
  outboxBytesMax: limits.bodyBytesMax + ENVELOPE_BYTES_MAX,
  readMsMax: limits.localReadMsMax,
  writeMsMax: limits.localWriteMsMax,
};

const SHARED_LIMITS: FrameLimits = {
  ...LOCAL_LIMITS,
  frameBytesMax: limits.sharedFrameBytesMax,
  outboxBytesMax: limits.listenerBytesMax,
};

/** What other users hold at once, in all and each. */
class Quota {
  private readonly byUser = new Map<number, number>();
  private total = 0;

  constructor(private readonly most: number) {}

  /** Undefined if there is no room. */
  take(uid: number): Disposable | undefined {
    if (this.total >= this.most || (this.byUser.get(uid) ?? 0) >= this.most / limits.sharedParts) return undefined;
    this.add(uid, 1);
    return { [Symbol.dispose]: () => this.add(uid, -1) };
  }

  private add(uid: number, change: number): void {
    this.total += change;
    const held = (this.byUser.get(uid) ?? 0) + change;
    if (held > 0) this.byUser.set(uid, held);
    else this.byUser.delete(uid);
  }
}

export class LocalServer {
  private readonly connections = new Set<FramedConnection>();
  private readonly quotas: { readonly connections: Quota; readonly requests: Quota } | undefined;
  private stopListening = () => {};

  /** Any user may connect to a `shared` socket, within small limits. Its handler decides what each may do. */
  constructor(
    private readonly handle: LocalHandler,
    private readonly log: Logger,
    kind: "private" | "shared" = "private",
  ) {
    if (kind === "shared")
      this.quotas = {
        connections: new Quota(limits.sharedConnectionsMax),
        requests: new Quota(limits.sharedRequestsMax),
      };
  }

  get status(): { connections: number; backlogBytes: number } {
    const backlogBytes = [...this.connections].reduce((sum, connection) => sum + connection.pendingBytes(), 0);
    return { connections: this.connections.size, backlogBytes };
  }

  /** The caller holds the daemon's lock, so a socket that is already there is stale. */
  listen(path: string): void {
    // Other users take a missing socket for a refusal, so theirs stays while the master is away, and is replaced whole.
    const bound = this.quotas ? `${path}.new` : path;
    rmSync(bound, { force: true });
    using short = shortSocketPath(bound);
    const listener = addon().listenUnix(short.path);
    chmodSync(bound, this.quotas ? 0o666 : 0o600);
    if (this.quotas) renameSync(bound, path);
    let pause: ReturnType<typeof setTimeout> | undefined;
    const startWatch = (): Watch =>
      addon().watchReadable(listener, () => {
        if (this.accept(listener)) return;
        // With no descriptors left, the listener would stay readable and the loop would spin.
        watch.stop();
        pause = setTimeout(() => (watch = startWatch()), ACCEPT_PAUSE_MS);
      });
    let watch = startWatch();
    this.stopListening = () => {
      clearTimeout(pause);
      watch.stop();
      closeSync(listener);
      if (!this.quotas) rmSync(path, { force: true });
    };
  }

  close(): void {
    this.stopListening();
    for (const connection of this.connections) connection.close();
  }

  private accept(listener: number): boolean {
    try {
      for (let fd = addon().acceptUnix(listener); fd !== undefined; fd = addon().acceptUnix(listener)) {
        const { uid } = addon().peerCredentials(fd);
        const isWelcome = this.quotas !== undefined || isOwnerUid(uid);
        const place = this.quotas?.connections.take(uid);
        if (this.quotas ? place : isWelcome && this.connections.size < limits.localConnectionsMax) {
          this.serve(fd, () => place?.[Symbol.dispose]());
        } else {
          closeSync(fd);
          const cause = isWelcome ? "too many are connected" : "it is another user";
          this.log.warning(`Refused a local client: ${cause}.`, { uid });
        }
      }
      return true;
    } catch (error) {
      this.log.error(`Cannot accept a local client: ${messageOf(error)}`);
      return false;
    }
  }

  /** Takes ownership of a connected socket. */
  serve(fd: number, onClosed?: () => void): void {
    const { pid, uid } = addon().peerCredentials(fd);
    const { quotas } = this;
    const frameLimits = quotas ? SHARED_LIMITS : LOCAL_LIMITS;
    // A large frame fits a small outbox only while that is empty.
    const congestedBytes = quotas ? 0 : CONGESTED_BYTES;
    const gone = new AbortController();
    let drain: PromiseWithResolvers<void> | undefined;
    let lastOperation: string | undefined;
    const wake = () => {
      drain?.resolve();
      drain = undefined;
    };
    const drop = (reason: CloseReason | "malformed-frame") => {
      if (reason === "closed" || reason === "peer-closed" || reason === "io-error") return;
      tally(lastOperation === "events.listen" ? "event_listeners_dropped" : "local_clients_dropped", reason);
      this.log.warning("Dropped a local client.", { reason, pid, program: commandOf(pid), operation: lastOperation });
    };
    const answer = (message: LocalAnswer, body?: Uint8Array) => {
      connection.write(pack(message, body));
      // The outbox refers to the body, and has made no copy.
      if (body && connection.pendingBytes() > 0) spare(body);
    };

    const connection: FramedConnection = addon().openFramed(fd, frameLimits, {
      onDrain: wake,
      onClose: (reason) => {
        this.connections.delete(connection);
        drop(reason);
        gone.abort();
        wake();
        onClosed?.();
      },
      onFrame: async (bytes) => {
        const frame = unpackChecked(bytes, requestSchema);
        if (!frame) {
          drop("malformed-frame");
          return connection.close();
        }
        const { version, id, operation, params, credential } = frame.message;
        lastOperation = operation;
        const stream: ItemStream = {
          signal: gone.signal,
          push: (item, body) => answer({ type: "item", id, item }, body),
          isCongested: () => !gone.signal.aborted && connection.pendingBytes() > congestedBytes,
          drained: () => {
            drain ??= Promise.withResolvers();
            return drain.promise;
          },
          limitBacklog: (bytes) => connection.setLimits({ ...frameLimits, outboxBytesMax: bytes }),
        };
        using turn = quotas?.requests.take(uid);
        try {
          if (quotas && !turn) throw new Unavailable("The master is busy with this user's other requests.");
          if (version !== LOCAL_VERSION) {
            throw new Failure(
              `This command speaks local protocol ${version}, the daemon ${LOCAL_VERSION}. Restart the daemon.`,
            );
          }
          const { result, body } = await this.handle({
            uid,
            pid,
            operation,
            params,
            credential,
            body: frame.body,
            stream,
          });
          while (quotas && stream.isCongested()) await stream.drained();
          answer({ type: "reply", id, result }, body);
        } catch (error) {
          if (gone.signal.aborted) return;
          if (!(error instanceof Failure)) this.log.error(explain(error), { operation });
          answer(failureAnswer(id, error));
        }
      },
    });
    this.connections.add(connection);
  }
}
