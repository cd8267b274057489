// Runs the function that an order names, and encodes what came of it.
import { limits } from "../config/limits.ts";
import type { Context } from "../declare/context.ts";
import { fromArgList, functionsOf } from "../formats/call.ts";
import { type Executed, execute } from "../modules/execute.ts";
import { encode } from "../value/codec.ts";
import { explain, Failure } from "../value/failure.ts";
import { type Dict, itemsOf, type Value } from "../value/value.ts";
import type { Outcome } from "../wire/messages.ts";
import { stateCounts } from "./state-counts.ts";

export interface Performed {
  readonly outcome: Outcome;
  readonly body: Uint8Array;
}

export function perform(fun: string, call: Dict, context: Context): Performed {
  const names = functionsOf(fun);
  if (names.length > 1) return encodeReturn(executeEach(names, itemsOf(call.get("arg")) ?? [], context));
  const single = { fun, ...fromArgList(call.get("arg")) };
  const executed = execute(single, context);
  const { outcome, body } = encodeReturn(executed);
  return { outcome: { ...outcome, states: stateCounts(single, executed, context.job.isDryRun) }, body };
}

/** As in Salt, every function runs, whatever became of those before. The job fails if any of them does. */
function executeEach(names: readonly string[], argLists: readonly Value[], context: Context): Executed {
  const results = names.map((fun, index) => {
    context.job.retcode = 0;
    return { fun, ...execute({ fun, ...fromArgList(argLists[index]) }, context) };
  });
  return {
    value: context.config.multifunc_ordered
      ? results.map(({ value }) => value)
      : new Map(results.map(({ fun, value }) => [fun, value])),
    retcode: results.find(({ retcode }) => retcode !== 0)?.retcode ?? 0,
    ending: results.every(({ ending }) => ending === "returned") ? "returned" : "error",
    outputter: undefined,
  };
}

/** A return that cannot travel is replaced by one that says so, since the work has been done all the same. */
export function encodeReturn({ value, retcode, outputter }: Omit<Executed, "ending">): Performed {
  try {
    const body = encode(value);
    if (body.length > limits.bodyBytesMax)
      throw new Failure(`It has ${body.length} bytes; the limit is ${limits.bodyBytesMax}.`);
    return { outcome: { status: "returned", cause: "", retcode, success: retcode === 0, outputter }, body };
  } catch (error) {
    const text = `ERROR: The function ran, with return code ${retcode}, but its return cannot be sent. ${explain(error)}`;
    return encodeReturn({ value: text, retcode: 1, outputter: "nested" });
  }
}
