// Blocking requests from a job, or from `saltbox call`, to the minion and through it to the master.
import { limits } from "../config/limits.ts";
import type { MinionConfig } from "../config/minion.ts";
import { spawnConnected } from "../host/child.ts";
import { addon } from "../host/native/load.ts";
import { shortSocketPath } from "../host/private-files.ts";
import { decode, encode } from "../value/codec.ts";
import { errorCode, Failure } from "../value/failure.ts";
import type { Dict, Value } from "../value/value.ts";
import { BlockingSocket, SocketEnded } from "../wire/blocking-socket.ts";
import {
  connectFailure,
  LOCAL_VERSION,
  type LocalAnswer,
  type LocalRequest,
  socketPath,
  Unavailable,
} from "../wire/local.ts";
import type { Requester } from "../wire/requester.ts";

const RETRY_MS = 100;
/** Long enough for a worker's whole time, a queue before it, and a slow link after it. */
const ANSWER_MS_MAX = 5 * limits.requestMsMax;

/** Operations that start with this are the minion's own; all others go on to the master. */
export const OWN = "minion.";

export class MinionRequester implements Requester {
  private socket: BlockingSocket | undefined;
  private hasReachedMaster = false;
  /** A call that has waited in vain once tries its further requests without waiting. */
  private hasGivenUp = false;
  /** A job belongs to a daemon, and waits for it. A call has an operator waiting, and can do without one. */
  private readonly isCall: boolean;

  constructor(private readonly config: MinionConfig) {
    this.isCall = config.options.get("__cli") === "salt-call";
  }

  /** Rides out a restart of the minion or the master. */
  request(operation: string, argument: Dict = new Map()): Value {
    const body = encode(argument);
    const patienceMs = this.isCall && !this.hasReachedMaster ? this.config.auth_timeout * 1000 : limits.requestMsMax;
    let giveUpAt = this.isCall ? performance.now() + (this.hasGivenUp ? 0 : patienceMs) : undefined;
    for (; ; Bun.sleepSync(RETRY_MS)) {
      try {
        const answer = this.ask(operation, body, ANSWER_MS_MAX);
        this.hasReachedMaster ||= !operation.startsWith(OWN);
        return answer;
      } catch (error) {
        giveUpAt ??= performance.now() + patienceMs;
        if (!(error instanceof Unavailable)) throw error;
        if (performance.now() < giveUpAt) continue;
        this.hasGivenUp = true;
        throw new Failure(error.message);
      }
    }
  }

  /** One try. It throws `Unavailable` if another might succeed. */
  ask(operation: string, body: Uint8Array, waitMs: number): Value {
    const deadline = performance.now() + waitMs;
    try {
      this.socket ??= this.connect(deadline);
      this.socket.send({ version: LOCAL_VERSION, id: 1, operation } satisfies LocalRequest, body, deadline);
      const frame = this.socket.receive(deadline);
      const answer = frame.message as LocalAnswer;
      if (answer.type === "failure")
        throw answer.mayRetry ? new Unavailable(answer.message) : new Failure(answer.message);
      return frame.body.length > 0 ? decode(frame.body) : null;
    } catch (error) {
      if (!(error instanceof SocketEnded)) throw error;
      this.socket?.close();
      this.socket = undefined;
      if (error.reason === "closed") throw new Unavailable("The minion closed its connection.");
      throw new Failure(`There was no answer to '${operation}' within ${waitMs / 1000} s.`);
    }
  }

  private connect(deadline: number): BlockingSocket {
    const path = socketPath("minion", this.config.sock_dir);
    try {
      using short = shortSocketPath(path);
      return new BlockingSocket(addon().connectUnix(short.path));
    } catch (error) {
      const failure = connectFailure("minion", path, errorCode(error));
      if (!this.isCall || !(failure instanceof Unavailable)) throw failure;
    }
    const relay = new BlockingSocket(spawnConnected(["relay"]).fd);
    relay.send({ version: LOCAL_VERSION, id: 0, operation: `${OWN}configure` }, encode(this.config.options), deadline);
    const answer = relay.receive(deadline).message as LocalAnswer;
    if (answer.type !== "failure") return relay;
    relay.close();
    throw new Failure(answer.message);
  }
}
