// What a Salt minion's return says of its job. The return itself stays encoded.
import { limits } from "../../config/limits.ts";
import { fromArgList } from "../../formats/call.ts";
import { isStateRun } from "../../formats/state-runs.ts";
import { stateCounts } from "../../jobs/state-counts.ts";
import { encode } from "../../value/codec.ts";
import { type Dict, dict, isDict, isTruthy, itemsOf, type Value } from "../../value/value.ts";
import { bodyFault, encodedField, smallField } from "../../wire/checked.ts";
import type { Outcome } from "../../wire/messages.ts";
import { field, isFilled, textField } from "./fields.ts";
import { encodedEntries, encodedItems } from "./packing.ts";

/** A job of several functions has a list or a mapping of each. */
const eachOf = (value: Value | undefined): readonly (Value | undefined)[] =>
  isDict(value) ? [...value.values()] : (itemsOf(value) ?? [value]);

/** A return that no consumer could decode is replaced by one that says so, since the work has been done all the same. */
export function reportIn(load: Uint8Array): { outcome: Outcome; body: Uint8Array } {
  const failure = eachOf(field(load, "retcode")).find((code) => code !== 0 && code !== undefined && code !== null);
  const retcode = failure === undefined ? 0 : Number.isSafeInteger(failure) ? Number(failure) : 1;
  const ended = { status: "returned", cause: "" } as const;
  const fault = bodyFault(load);
  if (fault !== undefined) {
    const text = `ERROR: The function ran, with return code ${retcode}, but its return cannot be kept: ${fault}.`;
    return { outcome: { ...ended, retcode: 1, success: false }, body: encode(text) };
  }
  const body = encodedField(load, "return")?.bytes ?? encode(null);
  const success = eachOf(field(load, "success")).every((each) => each ?? retcode === 0);
  const outputter = textField(load, "out")?.slice(0, 64);
  return { outcome: { ...ended, retcode, success, outputter, states: statesIn(load, body, retcode) }, body };
}

/** Salt's words for a run that did not begin. */
const KEPT_WAITING = /is running as PID|disabled/;

function statesIn(load: Uint8Array, body: Uint8Array, retcode: number): Outcome["states"] {
  const fun = textField(load, "fun") ?? "";
  if (!isStateRun(fun) || body.length > limits.saltCountedBytesMax) return undefined;
  const [error] = encodedItems(body);
  if (error && KEPT_WAITING.test(Buffer.from(error.subarray(0, 256)).toString())) return undefined;
  const results: Dict = new Map();
  // Whatever is shorter is no state's result, and millions of those would take long.
  for (const [, state] of encodedEntries(body)) {
    if (state.length < 16 || results.size * 128 > limits.saltCountedBytesMax) return undefined;
    results.set(results.size, dict({ result: field(state, "result"), changes: isFilled(state, "changes") }));
  }
  const keywords = keywordsIn(smallField(load, "fun_args", limits.askedRequestBytesMax));
  const isPending = results.values().some((state) => isDict(state) && state.get("result") === null);
  const isDryRun = isPending || fun === "state.test" || isTruthy(keywords.get("test"));
  return stateCounts({ fun, keywords }, { value: results, retcode }, isDryRun);
}

/** A schedule gives keywords as a bare mapping, and `salt-call` as the words that were typed. */
function keywordsIn(arg: Value | undefined): Dict {
  const { positional, keywords } = fromArgList(arg);
  for (const item of positional) {
    const flag = typeof item === "string" ? /^(test|mock)=true$/i.exec(item)?.[1] : undefined;
    if (flag) keywords.set(flag, true);
    if (isDict(item)) for (const [name, value] of item) keywords.set(name, value);
  }
  return keywords;
}
