// Whether a host runs Salt's minion or ours.
import type { KeyRing } from "../enrolment/keys.ts";
import type { Roster } from "./roster.ts";

/** How a Salt minion's release begins. */
export const SALT_RELEASE = "Salt";

/** A host that has been moved has both keys, and is what it last connected as. */
export function kindOf(
  { keys, roster }: { readonly keys: KeyRing; readonly roster: Roster },
  id: string,
): "salt" | "saltbox" {
  if (keys.saltKeyOf(id) === undefined) return "saltbox";
  return (roster.record(id)?.presence.release ?? SALT_RELEASE).startsWith(SALT_RELEASE) ? "salt" : "saltbox";
}
