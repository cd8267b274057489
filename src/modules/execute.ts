// Runs one function as a job, and judges how it went.
import type { Context } from "../declare/context.ts";
import { functionNamed, invoke, UnknownFunction } from "../declare/function.ts";
import { explain } from "../value/failure.ts";
import { type Dict, isDict, isTruthy, type Value } from "../value/value.ts";

export interface Call {
  readonly fun: string;
  readonly positional: readonly Value[];
  readonly keywords: Dict;
}

export interface Executed {
  /** The function's return, or the error's text. */
  readonly value: Value;
  readonly retcode: number;
  /** `unknown` is a function that does not exist, and `error` one that threw. */
  readonly ending: "returned" | "unknown" | "error";
  readonly outputter: string | undefined;
}

/** What a Salt minion reports for a function that it lacks. */
const RETCODE_UNKNOWN_FUNCTION = 254;

export function execute({ fun, positional, keywords }: Call, context: Context): Executed {
  let isKnown = false;
  try {
    const definition = functionNamed(context.registry, fun);
    isKnown = true;
    const value = invoke(fun, definition, positional, keywords, context);
    const retcode = context.job.retcode || (reportsFailure(value) ? 1 : 0);
    return { value, retcode, ending: "returned", outputter: definition.outputter };
  } catch (error) {
    if (!isKnown && error instanceof UnknownFunction) {
      return { value: error.message, retcode: RETCODE_UNKNOWN_FUNCTION, ending: "unknown", outputter: "nested" };
    }
    return { value: `ERROR: ${explain(error)}`, retcode: 1, ending: "error", outputter: "nested" };
  }
}

/** As in Salt, a mapping with a false `result` or `success` fails its job. */
const reportsFailure = (value: Value): boolean =>
  isDict(value) && ["result", "success"].some((key) => value.has(key) && !isTruthy(value.get(key)));
