// Passes a local request on to the master.
import { Failure } from "../value/failure.ts";
import type { LinkKeeper } from "./link/keeper.ts";
import { AnswerLost } from "./link/session.ts";

/** Any other request only reads, or carries an id by which the master knows a repeat. */
const UNREPEATABLE = "events.fire";

/** The result says which master has answered. */
export async function forward(keeper: LinkKeeper, operation: string, body: Uint8Array) {
  const answer = await keeper.request(operation, body).catch((error) => {
    if (!(error instanceof AnswerLost) || operation !== UNREPEATABLE) throw error;
    throw new Failure(`${error.message} The event may or may not have been fired.`);
  });
  return { result: answer.origin, body: answer.body };
}
