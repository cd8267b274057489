// The one way in to the master's operations. Each role has a fixed table, and a name is looked up nowhere else.
import * as v from "valibot";
import { limits } from "../../config/limits.ts";
import type { Watchdog } from "../../host/watchdog.ts";
import { Failure, messageOf } from "../../value/failure.ts";
import { bodyFault } from "../../wire/checked.ts";
import { Denied, Unavailable } from "../../wire/local.ts";
import type { ItemStream, LocalCall, Reply } from "../../wire/local-server.ts";
import { type Item, type Operation, operatorParams, type Params, type Results } from "../../wire/operations.ts";
import type { Caller } from "../access/caller.ts";
import type { Policies } from "../access/policies.ts";
import { actorOf, identify, type Principal } from "../access/principal.ts";
import { whileAllowed } from "../access/streams.ts";
import { askedFor, entriesFor } from "../audit/operations.ts";
import type { Cluster } from "../cluster/cluster.ts";
import type { Core } from "../core.ts";

const STREAMS: readonly Operation[] = ["jobs.watch", "events.listen"];
/** They are needed most when a master has lost its database. */
const WITHOUT_DATABASE: readonly string[] = ["ping", "status", "health", "metrics"] satisfies Operation[];

/**
 * Whatever was done at another master before a request holds for it. A first submission is refused for good, since it
 * has certainly made no job. Any other caller may wait for the master, as through a restart. The API's
 * requests are not kept waiting, since they would queue up behind one another.
 */
async function caughtUp(cluster: Cluster, { params, credential }: LocalCall): Promise<void> {
  await (credential?.address === undefined ? cluster.catchUpPatiently() : cluster.catchUp()).catch((error) => {
    const Kind = v.is(v.object({ isFirstTry: v.literal(true) }), params) ? Failure : Unavailable;
    throw cluster.refusal(Kind) ?? new Kind(messageOf(error));
  });
}

export interface OperatorCall<Name extends Operation = Operation> {
  /** While a stream lasts, this follows the caller's rights. */
  principal: Principal;
  readonly pid: number;
  readonly body: Uint8Array;
  readonly stream: ItemStream<Item<Name>>;
}

export type OperatorTable = {
  readonly [Name in Operation]: (
    params: Params<Name>,
    call: OperatorCall<Name>,
  ) => Reply<Results[Name]> | Promise<Reply<Results[Name]>>;
};

type Handler = (params: unknown, call: OperatorCall, caller?: Caller) => Reply | Promise<Reply>;

export interface MinionCall {
  /** The id of the link's key. */
  readonly minion: string;
  /** An encoded value, checked but not decoded. */
  readonly body: Uint8Array;
  /** Aborted when the link closes. */
  readonly signal: AbortSignal;
  /** Resolves when the body has left the master. */
  reply(body: Uint8Array): Promise<unknown>;
}

/** Such a request holds memory that all minions share, for as long as it is worked on. */
export const isLargeRequest = (body: Uint8Array): boolean => body.length > limits.chunkBytes;

export interface MinionOperation {
  readonly bytesMax: number;
  answer(call: MinionCall): Promise<unknown>;
}

export class Gate {
  private policies: Policies | undefined;
  /** When each token was last noted as used from an address, oldest first. */
  private readonly tokenUses = new Map<string, number>();

  constructor(
    private readonly core: Core,
    private readonly operators: OperatorTable,
    private readonly minions: ReadonlyMap<string, MinionOperation>,
    private readonly watchdog: Watchdog,
  ) {
    core.sharedSocket.leadTo((call) => this.forOperator(call));
  }

  async forOperator(request: LocalCall): Promise<Reply> {
    const { uid, credential, operation, params } = request;
    let principal: Principal | undefined;
    if (this.core.cluster && !WITHOUT_DATABASE.includes(operation)) await caughtUp(this.core.cluster, request);
    try {
      principal = await identify(this.core, uid, credential);
      this.noteTokenUse(principal);
      return await this.answer(request, principal);
    } catch (error) {
      // A client's probes carry no token.
      if (error instanceof Denied && (operation !== "ping" || credential?.token !== undefined)) {
        const details = { operation, ...askedFor(params), cause: error.message };
        this.core.audit.refusal(principal?.actor ?? actorOf(uid, credential), details);
      }
      throw error;
    }
  }

  private async answer(request: LocalCall, principal: Principal): Promise<Reply> {
    const { uid, credential, operation, params, pid, body, stream } = request;
    if (!Object.hasOwn(operatorParams, operation)) throw new Failure(`The master has no operation '${operation}'.`);
    const name = operation as Operation;
    const { caller } = principal;
    const handle = caller ? this.guarded(name, caller) : (this.operators[name] as Handler);
    const parsed = v.safeParse(operatorParams[name], params, { abortEarly: true });
    if (!parsed.success) {
      const [issue] = parsed.issues;
      throw new Failure(`The master cannot take '${v.getDotPath(issue) ?? name}' as given: ${issue.message}.`);
    }
    const answer = (call: OperatorCall) => this.watchdog.during(name, () => handle(parsed.output, call, caller));
    const call = { principal, pid, body, stream };
    if (caller && STREAMS.includes(name))
      return whileAllowed(this.core, call, () => identify(this.core, uid, credential), answer);
    const reply = await answer(call);
    for (const [event, details] of entriesFor(name, parsed.output, reply.result as Results[Operation]))
      this.core.audit.note(event, principal.actor, details);
    return reply;
  }

  private noteTokenUse({ login, actor }: Principal): void {
    if (login?.kind !== "api") return;
    const now = this.core.clock.steadyMs();
    for (const [use, at] of this.tokenUses) {
      if (now - at < limits.auditTokenUseMs && this.tokenUses.size < 10 * limits.apiTokensMax) break;
      this.tokenUses.delete(use);
    }
    const use = `${login.id} ${actor.address ?? actor.uid}`;
    if (this.tokenUses.has(use)) return;
    this.tokenUses.set(use, now);
    this.core.audit.note("token", actor, { action: "use" });
  }

  private guarded(name: Operation, caller: Caller): Handler {
    const { policiesFor }: typeof import("../access/policies.ts") = require("../access/policies.ts");
    this.policies ??= policiesFor(this.core, this.operators);
    const policy = this.policies[name];
    if (typeof policy === "function") return policy as Handler;
    if (policy === "anyone" || (policy === "runner" && caller.isInRunner)) return this.operators[name] as Handler;
    throw caller.denial(`ask for '${name}'`);
  }

  async forMinion(operation: string, call: MinionCall): Promise<void> {
    const known = this.minions.get(operation);
    if (!known) throw new Failure(`A minion may not ask for '${operation}'.`);
    if (call.body.length > known.bytesMax)
      throw new Failure(`The request '${operation}' exceeds ${known.bytesMax} bytes.`);
    const fault = bodyFault(call.body);
    if (fault !== undefined) throw new Failure(`The request '${operation}' is malformed: ${fault}.`);
    // The key may just have been withdrawn at another master, which closes the link.
    if (this.core.cluster) {
      await this.core.cluster.catchUp();
      call.signal.throwIfAborted();
    }
    await this.watchdog.during(operation, () => known.answer(call));
  }
}
