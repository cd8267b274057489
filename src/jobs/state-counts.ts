// Sums up a state run for its outcome's envelope.
import { parseArguments } from "../formats/arguments.ts";
import { isStateRun, verdictOf } from "../formats/state-runs.ts";
import type { Call, Executed } from "../modules/execute.ts";
import type { StateCounts } from "../store/records.ts";
import { str } from "../value/repr.ts";
import { type Dict, isDict, isTruthy, itemsOf } from "../value/value.ts";

/** Salt's, for a pillar that did not compile. */
const RETCODE_PILLAR = 5;

/**
 * Undefined for a job that says nothing of the host's state: another function, a mock run, or a run that never began,
 * as when another had the lock. `ranDry` is the job's own note, which follows the pillar and the configuration too.
 */
export function stateCounts(
  { fun, keywords }: Pick<Call, "fun" | "keywords">,
  { value, retcode }: Pick<Executed, "value" | "retcode">,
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

/** Salt leaves no note of whether a run began or was dry, so that is read from its `arg` and its `value`. */
export function saltStateCounts(run: Dict): StateCounts | undefined {
  const fun = str(run.get("fun") ?? "");
  const value = run.get("value") ?? null;
  const given = itemsOf(run.get("arg")) ?? [];
  const words = given.filter((each) => typeof each === "string");
  const keywords = new Map([
    ...parseArguments(words, []).keywords,
    ...given.filter(isDict).flatMap((each) => [...each]),
  ]);
  const errors = itemsOf(value)?.map(str);
  const hasBegun = isDict(value) || errors?.some((error) => error.includes("is running as PID")) === false;
  if (!hasBegun) return undefined;
  const hasPending = isDict(value) && value.values().some((state) => isDict(state) && verdictOf(state) === "pending");
  const ranDry = hasPending || fun === "state.test" || isTruthy(keywords.get("test"));
  return stateCounts({ fun, keywords }, { value, retcode: Number(run.get("retcode")) }, ranDry);
}
