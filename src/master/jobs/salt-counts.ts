// A Salt minion does not sum up its state runs, and the event loop decodes no return. So a worker does.
import { limits } from "../../config/limits.ts";
import { isStateRun } from "../../formats/state-runs.ts";
import type { StateCounts, StoredJob } from "../../store/records.ts";
import { decode, Encoded, encode } from "../../value/codec.ts";
import { dict } from "../../value/value.ts";
import { encodedField } from "../../wire/checked.ts";
import type { WorkerPool } from "../workers/pool.ts";

/** Undefined for a job that says nothing of the host's state. Counts are never worth losing a return for. */
export async function countSaltStates(
  pool: WorkerPool,
  minion: string,
  { job: { fun }, call }: StoredJob,
  returned: Uint8Array,
  retcode: number,
): Promise<StateCounts | undefined> {
  if (!isStateRun(fun)) return undefined;
  try {
    const request = encode(dict({ fun, arg: encodedField(call, "arg"), value: new Encoded(returned), retcode }));
    const task = { operation: "states.count", minion, labels: undefined };
    const json = decode(await pool.run(task, request, AbortSignal.timeout(limits.saltCountMsMax)));
    return typeof json === "string" ? JSON.parse(json) : undefined;
  } catch {
    return undefined;
  }
}
