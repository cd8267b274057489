// A Salt minion soon gives up on a return, and has no spool. So the master holds it for as long as a job would wait.
import { limits } from "../../config/limits.ts";

/** Repeats an attempt that fails, until the time is up or `signal` is aborted. */
export async function patiently<Result>(attempt: () => Promise<Result>, signal?: AbortSignal): Promise<Result> {
  for (const giveUpAt = performance.now() + limits.requestMsMax; ; await Bun.sleep(limits.storeRetryMs)) {
    try {
      return await attempt();
    } catch (error) {
      if (performance.now() > giveUpAt || signal?.aborted) throw error;
    }
  }
}
