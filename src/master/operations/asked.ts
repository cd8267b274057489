// What the requests about other minions have in common.
import * as v from "valibot";
import { limits } from "../../config/limits.ts";
import { TARGET_TYPES } from "../../target/index.ts";
import { Failure } from "../../value/failure.ts";
import type { Shares } from "../../wire/budget.ts";
import { smallField } from "../../wire/checked.ts";
import { Unavailable } from "../../wire/local.ts";
import { isLargeRequest, type MinionCall } from "./gate.ts";

export const targetFields = {
  target: v.union([v.string(), v.array(v.string())]),
  targetType: v.picklist(TARGET_TYPES),
};

/** The fields that the schema names. The others stay encoded. */
export function askedFields<Entries extends v.ObjectEntries>(
  schema: v.ObjectSchema<Entries, undefined>,
  body: Uint8Array,
) {
  const fields = Object.keys(schema.entries).map((key) => [key, smallField(body, key, limits.askedRequestBytesMax)]);
  const parsed = v.safeParse(schema, Object.fromEntries(fields), { abortEarly: true });
  if (parsed.success) return parsed.output;
  throw new Failure(`The request's '${v.getDotPath(parsed.issues[0])}' is missing, malformed or too large.`);
}

/** A minion can keep its own turn from coming, so it may not wait for it with a large request. */
export function takeTurn(shares: Shares, { minion, body, signal }: MinionCall): Promise<Disposable> {
  if (isLargeRequest(body) && shares.isUsedUp(minion))
    throw new Unavailable("The master is busy with this minion's other requests.");
  return shares.take(minion, signal);
}
