// Runs the function that an order names, and encodes what came of it.
import { limits } from "../../config/limits.ts";
import type { Context } from "../../declare/context.ts";
import { fromArgList } from "../../formats/call.ts";
import { type Executed, execute } from "../../modules/execute.ts";
import { encode } from "../../value/codec.ts";
import { explain, Failure } from "../../value/failure.ts";
import type { Dict } from "../../value/value.ts";
import type { Outcome } from "../../wire/messages.ts";

export interface Performed {
  readonly outcome: Outcome;
  readonly body: Uint8Array;
}

export const perform = (fun: string, call: Dict, context: Context): Performed =>
  encodeReturn(execute({ fun, ...fromArgList(call.get("arg")) }, context));

/** A return that cannot travel is replaced by one that says so, since the work has been done all the same. */
export function encodeReturn({ value, retcode, ending, outputter }: Executed): Performed {
  try {
    const body = encode(value);
    if (body.length > limits.bodyBytesMax)
      throw new Failure(`It has ${body.length} bytes; the limit is ${limits.bodyBytesMax}.`);
    return { outcome: { status: "returned", cause: "", retcode, success: ending === "returned", outputter }, body };
  } catch (error) {
    const text = `ERROR: The function ran, with return code ${retcode}, but its return cannot be sent. ${explain(error)}`;
    return encodeReturn({ value: text, retcode: 1, ending: "error", outputter: "nested" });
  }
}
