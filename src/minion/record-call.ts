// Reports a job that `saltbox call` ran, so that it is in the master's record with all the others.

import type { Context } from "../declare/context.ts";
import { toArgList } from "../formats/call.ts";
import { encodeReturn } from "../jobs/perform.ts";
import { stateCounts } from "../jobs/state-counts.ts";
import type { Call, Executed } from "../modules/execute.ts";
import { Encoded } from "../value/codec.ts";
import { Failure } from "../value/failure.ts";
import { str } from "../value/repr.ts";
import { dict, type Value } from "../value/value.ts";
import { operatorName } from "../wire/follow-job.ts";
import type { Requester } from "../wire/requester.ts";

/** The operator has the result on their screen, so a master that cannot be told costs a warning and no more. */
export function recordCall(
  master: Requester,
  call: Call,
  metadata: Value | undefined,
  executed: Executed,
  { log, job: { isDryRun } }: Context,
): void {
  const { outcome, body } = encodeReturn(executed);
  const { retcode, success, outputter } = outcome;
  const counts = stateCounts(call, executed, isDryRun);
  const job = {
    requestId: crypto.randomUUID(),
    fun: call.fun,
    user: operatorName(),
    arg: toArgList({ ...call, positional: [...call.positional] }),
    metadata,
    states: counts && dict({ ...counts }),
  };
  try {
    master.request("jobs.record", dict({ ...job, retcode, success, outputter, return: new Encoded(body) }));
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    const isAlreadySaid = executed.ending === "error" && str(executed.value).includes(error.message);
    if (!isAlreadySaid) log.warning(`The master has no record of this call; --local makes none. ${error.message}`);
  }
}
