// The one way in to the master's operations. Each role has a fixed table, and a name is looked up nowhere else.
import * as v from "valibot";
import { limits } from "../../config/limits.ts";
import type { Watchdog } from "../../host/watchdog.ts";
import { Failure } from "../../value/failure.ts";
import { bodyFault } from "../../wire/checked.ts";
import type { ItemStream, LocalCall, Reply } from "../../wire/local-server.ts";
import { type Item, type Operation, operatorParams, type Params, type Results } from "../../wire/operations.ts";

export type OperatorTable = {
  readonly [Name in Operation]: (
    params: Params<Name>,
    call: { readonly pid: number; readonly body: Uint8Array; readonly stream: ItemStream<Item<Name>> },
  ) => Reply<Results[Name]> | Promise<Reply<Results[Name]>>;
};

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
  constructor(
    private readonly operators: OperatorTable,
    private readonly minions: ReadonlyMap<string, MinionOperation>,
    private readonly watchdog: Watchdog,
  ) {}

  /** The local server has checked that the caller is root or the master's own user. */
  forOperator({ operation, params, pid, body, stream }: LocalCall): Reply | Promise<Reply> {
    if (!Object.hasOwn(operatorParams, operation)) throw new Failure(`The master has no operation '${operation}'.`);
    const name = operation as Operation;
    const parsed = v.safeParse(operatorParams[name], params, { abortEarly: true });
    if (!parsed.success) {
      const [issue] = parsed.issues;
      throw new Failure(`The master cannot take '${v.getDotPath(issue) ?? name}' as given: ${issue.message}.`);
    }
    const handle = this.operators[name] as (
      params: unknown,
      call: Pick<LocalCall, "pid" | "body" | "stream">,
    ) => Promise<Reply>;
    return this.watchdog.during(name, () => handle(parsed.output, { pid, body, stream }));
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
