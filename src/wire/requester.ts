import type { Dict, Value } from "../value/value.ts";

/** Blocking requests to a daemon. A refusal, or a daemon that stays away past the deadline, throws a Failure. */
export interface Requester {
  request(operation: string, argument?: Dict): Value;
}
