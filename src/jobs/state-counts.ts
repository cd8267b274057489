// Sums up a state run for its outcome's envelope.
import { isStateRun, verdictOf } from "../formats/state-runs.ts";
import type { Call, Executed } from "../modules/execute.ts";
import type { StateCounts } from "../store/records.ts";
import { isDict, isTruthy } from "../value/value.ts";

/** Salt's, for a pillar that did not compile. */
const RETCODE_PILLAR = 5;

/**
 * Undefined for a job that says nothing of the host's state: another function, a mock run, or a run that never began,
 * as when another had the lock. `ranDry` is the job's own note, which follows the pillar and the configuration too.
 */
export function stateCounts(
  { fun, keywords }: Call,
  { value, retcode }: Executed,
  ranDry: boolean | undefined,
): StateCounts | undefined {
  const hasBegun = ranDry !== undefined || retcode === RETCODE_PILLAR;
  if (!isStateRun(fun) || !hasBegun || isTruthy(keywords.get("mock"))) return undefined;
  const isDryRun = ranDry ?? (fun === "state.test" || isTruthy(keywords.get("test")));
  const results = isDict(value) ? [...value.values()].filter(isDict).map(verdictOf) : [];
  const count = (verdict: string) => results.filter((each) => each === verdict).length;
  const failed = count("failed") || Number(retcode !== 0);
  return { total: results.length, failed, changed: count("changed"), pending: count("pending"), isDryRun };
}
