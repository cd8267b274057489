// What a caller sees of an event.
import { isMasterJob, MASTER_HOST } from "../../store/records.ts";
import { decodeDict, encode } from "../../value/codec.ts";
import { str } from "../../value/repr.ts";
import { itemsOf } from "../../value/value.ts";
import type { ShownEvent } from "../events/bus.ts";
import type { Caller } from "./caller.ts";
import { isFromUnseenPeer, seenCause, showsTarget, UNSEEN_PEER } from "./job-view.ts";

/** The fields in which the master lists hosts. */
const HOST_LISTS = ["minions", "missing", "present", "new", "lost"];

/** The event's data, without the hosts that the caller may not target. Undefined if nothing of it is theirs. */
export function eventView(caller: Caller, { tag, minion, job, body }: ShownEvent): Uint8Array | undefined {
  const isAboutKeys = tag === "salt/key" || tag === "salt/auth";
  if (isAboutKeys && caller.mayRun("wheel.key.list_all", [])) return body();
  if (job && isMasterJob(job)) return caller.seesOn(job, MASTER_HOST) ? body() : undefined;
  if (caller.seesAllHosts) return body();
  if (minion === undefined ? !job && !tag.startsWith("salt/presence/") : !caller.sees(minion)) return undefined;
  const hidesUser = job !== undefined && isFromUnseenPeer(job, caller);
  const isSkip = job !== undefined && tag.startsWith(`saltbox/job/${job.jid}/skipped/`);
  if (minion !== undefined && !hidesUser && !isSkip) return body();
  const data = decodeDict(body());
  let isSeen = minion !== undefined;
  for (const name of HOST_LISTS) {
    const seen = itemsOf(data.get(name))?.filter((id) => caller.sees(str(id)));
    if (seen) data.set(name, seen);
    isSeen ||= (seen?.length ?? 0) > 0;
  }
  if (isSkip) data.set("cause", seenCause(str(data.get("cause") ?? ""), job, caller));
  if (hidesUser && data.has("user")) data.set("user", UNSEEN_PEER);
  if (job && data.has("tgt") && !showsTarget(job, caller))
    data.set("tgt", data.get("minions") ?? []).set("tgt_type", "list");
  return isSeen ? encode(data) : undefined;
}
