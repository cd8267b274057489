// The one way in to the master's operations. Each role has a fixed table, and a name is looked up nowhere else.
import * as v from "valibot";
import { limits } from "../../config/limits.ts";
import type { Watchdog } from "../../host/watchdog.ts";
import { Failure } from "../../value/failure.ts";
import { bodyFault } from "../../wire/checked.ts";
import type { ItemStream, LocalCall, Reply } from "../../wire/local-server.ts";
import { type Item, type Operation, operatorParams, type Params, type Results } from "../../wire/operations.ts";
import type { Caller } from "../access/caller.ts";
import type { Policies } from "../access/policies.ts";
import { identify, type Principal } from "../access/principal.ts";
import { whileAllowed } from "../access/streams.ts";
import type { Core } from "../core.ts";

const STREAMS: readonly Operation[] = ["jobs.watch", "events.listen"];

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

  constructor(
    private readonly core: Core,
    private readonly operators: OperatorTable,
    private readonly minions: ReadonlyMap<string, MinionOperation>,
    private readonly watchdog: Watchdog,
  ) {}

  async forOperator({ uid, credential, operation, params, pid, body, stream }: LocalCall): Promise<Reply> {
    const identifyNow = () => identify(this.core, uid, credential);
    const principal = await identifyNow();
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
    return caller && STREAMS.includes(name) ? whileAllowed(this.core, call, identifyNow, answer) : answer(call);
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
    await this.watchdog.during(operation, () => known.answer(call));
  }
}
