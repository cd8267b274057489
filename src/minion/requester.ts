// Blocking requests from a job, or from `saltbox call`, to the minion and through it to the master.
import { limits } from "../config/limits.ts";
import type { MinionConfig } from "../config/minion.ts";
import { spawnConnected } from "../host/child.ts";
import { decode, encode } from "../value/codec.ts";
import { Failure } from "../value/failure.ts";
import type { Dict, Value } from "../value/value.ts";
import { BlockingClient, connectBlocking } from "../wire/blocking-client.ts";
import { BlockingSocket } from "../wire/blocking-socket.ts";
import { LOCAL_VERSION, type LocalAnswer, Unavailable } from "../wire/local.ts";
import type { Origin } from "../wire/messages.ts";
import type { Requester } from "../wire/requester.ts";
import { type Answered, MasterAbsent, Snapshot } from "./snapshot.ts";

const RETRY_MS = 100;
/** Long enough for a worker's whole time, a queue before it, and a slow link after it. */
const ANSWER_MS_MAX = 5 * limits.requestMsMax;

/** A try that fails after this long was under way on a link, and the next carries on from where it was cut. */
const UNDER_WAY_MS = 5000;

/** Operations that start with this are the minion's own; all others go on to the master. */
export const OWN = "minion.";

const valueIn = (answer: Uint8Array): Value => (answer.length > 0 ? decode(answer) : null);

export class MinionRequester implements Requester {
  private readonly snapshot = new Snapshot((operation, body) => this.persist(operation, body));
  private readonly client = new BlockingClient("minion", (deadline) => this.connect(deadline));
  private hasReachedMaster = false;
  /** A call that has waited in vain once tries its further requests without waiting. */
  private hasGivenUp = false;
  /** A job belongs to a daemon, and waits for it. A call has an operator waiting, and can do without one. */
  private readonly isCall: boolean;

  constructor(private readonly config: MinionConfig) {
    this.isCall = config.options.get("__cli") === "salt-call";
  }

  request(operation: string, argument: Dict = new Map()): Value {
    return valueIn(this.snapshot.ask(operation, encode(argument)));
  }

  /** Rides out a restart of the minion or the master, and the cuts of a slow link. */
  private persist(operation: string, body: Uint8Array): Answered {
    const patienceMs = this.isCall && !this.hasReachedMaster ? this.config.auth_timeout * 1000 : limits.requestMsMax;
    let giveUpAt = this.isCall ? performance.now() + (this.hasGivenUp ? 0 : patienceMs) : undefined;
    for (const firstAt = performance.now(); ; Bun.sleepSync(RETRY_MS)) {
      const triedAt = performance.now();
      try {
        const { result, body: answer } = this.client.ask(operation, undefined, body, ANSWER_MS_MAX);
        this.hasReachedMaster ||= !operation.startsWith(OWN);
        return { body: answer, origin: result as Origin | undefined };
      } catch (error) {
        const wasUnderWay = performance.now() - triedAt > UNDER_WAY_MS && (!this.isCall || this.hasReachedMaster);
        if (wasUnderWay && triedAt - firstAt < ANSWER_MS_MAX) giveUpAt = undefined;
        giveUpAt ??= performance.now() + patienceMs;
        if (!(error instanceof Unavailable)) throw error;
        if (performance.now() < giveUpAt) continue;
        this.hasGivenUp = true;
        throw new MasterAbsent(error.message);
      }
    }
  }

  /** One try. It throws `Unavailable` if another might succeed. */
  ask(operation: string, body: Uint8Array, waitMs: number): Value {
    return valueIn(this.client.ask(operation, undefined, body, waitMs).body);
  }

  private connect(deadline: number): BlockingSocket {
    try {
      return connectBlocking("minion", this.config.sock_dir);
    } catch (error) {
      if (!this.isCall || !(error instanceof Unavailable)) throw error;
    }
    const relay = new BlockingSocket(spawnConnected(["relay"]).fd);
    relay.send({ version: LOCAL_VERSION, id: 0, operation: `${OWN}configure` }, encode(this.config.options), deadline);
    const answer = relay.receive(deadline).message as LocalAnswer;
    if (answer.type !== "failure") return relay;
    relay.close();
    throw new Failure(answer.message);
  }
}
