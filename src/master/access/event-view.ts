// What a caller sees of an event.
import { isMasterJob } from "../../store/records.ts";
import { decodeDict, encode } from "../../value/codec.ts";
import { str } from "../../value/repr.ts";
import { itemsOf } from "../../value/value.ts";
import type { ShownEvent } from "../events.ts";
import type { Caller } from "./caller.ts";

/** The fields in which the master lists hosts. */
const HOST_LISTS = ["minions", "missing", "tgt", "present", "new", "lost"];

/** The event's data, without the hosts that the caller may not target. Undefined if nothing of it is theirs. */
export function eventView(caller: Caller, { tag, minion, job, body }: ShownEvent): Uint8Array | undefined {
  const isAboutKeys = tag === "salt/key" || tag === "salt/auth";
  if (isAboutKeys && caller.mayRun("wheel.key.list_all", [])) return body();
  if (job && isMasterJob(job)) return caller.owns(job) || caller.seesAllHosts ? body() : undefined;
  if (caller.seesAllHosts || (minion !== undefined && caller.sees(minion))) return body();
  if (minion !== undefined || !(job || tag.startsWith("salt/presence/"))) return undefined;
  const data = decodeDict(body());
  let isSeen = false;
  for (const name of HOST_LISTS) {
    const given = data.get(name);
    const isListText = name === "tgt" && typeof given === "string" && job?.targetType === "list";
    const seen = (isListText ? given.split(",") : itemsOf(given))?.filter((id) => caller.sees(str(id)));
    if (seen) data.set(name, seen);
    isSeen ||= name !== "tgt" && (seen?.length ?? 0) > 0;
  }
  return isSeen ? encode(data) : undefined;
}
