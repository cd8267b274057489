// What one master's writes tell the others, and which of them clash.
import { decode, encode } from "@msgpack/msgpack";
import { limits } from "../../config/limits.ts";
import type { Change } from "../store.ts";

/** It is in the feed alone, and in no table. */
export type Notice =
  | {
      readonly op: "event";
      readonly tag: string;
      readonly body: Uint8Array;
      readonly minion?: string | undefined;
      readonly jid?: string | undefined;
    }
  | { readonly op: "output"; readonly jid: string; readonly minion: string; readonly text: Uint8Array }
  | { readonly op: "dropPillar"; readonly id: string }
  /** Between the parts of one name on different masters. Of two at once with the same `subject`, the second is stale. */
  | { readonly op: "word"; readonly topic: string; readonly data: unknown; readonly subject?: string };

export type ClusterChange =
  | Change
  | Notice
  /** The last write of a name stands. */
  | { readonly op: "putShared"; readonly name: string; readonly data: Uint8Array };

const NOTHING = new Uint8Array();

/** Without what is large, or is never held in memory. A `call` that is left out is empty. */
export function newsOf(change: ClusterChange): ClusterChange[] {
  switch (change.op) {
    case "updateHost":
      return [{ ...change, body: undefined }];
    case "addJob":
      return [change.call.length > limits.feedCallBytesMax ? { ...change, call: NOTHING } : change];
    case "addEvent":
      return [{ ...change, event: { ...change.event, data: NOTHING } }];
    case "putShared":
      return [{ ...change, data: NOTHING }];
    case "probe":
    case "putMine":
    case "deleteMine":
    case "deleteEvent":
    case "addToken":
    case "revokeToken":
    case "deleteToken":
    case "spendToken":
    case "addLogin":
      return [];
    default:
      return [change];
  }
}

export const encodeNews = (news: readonly ClusterChange[]): Uint8Array => encode(news, { ignoreUndefined: true });
export const decodeNews = (bytes: Uint8Array) => decode(bytes) as ClusterChange[];

/** Stands for the removal of any minion. A job with ten thousand hosts then relies on one subject. */
const ANY_REMOVAL = "removal";

export function subjectsChanged(change: ClusterChange): string[] {
  switch (change.op) {
    case "updateHost":
      return [`host ${change.jid} ${change.host.minion}`];
    case "addJob":
      return [`request ${change.job.requestId}`, ...(change.job.lineage ?? []).map((jid) => `job ${jid}`)];
    case "updateJob":
      return [`job ${change.job.jid}`];
    case "putMinion":
      return [...(change.presence ? [`link ${change.id}`] : []), ...(change.grains ? [`grains ${change.id}`] : [])];
    case "word":
      return change.subject === undefined ? [] : [`word ${change.subject}`];
    case "deleteGrains":
      return [`grains ${change.id}`];
    case "forgetMinion":
      return [ANY_REMOVAL, `${ANY_REMOVAL} ${change.id}`];
    case "putKey":
    case "deleteKey":
      // No two ids may be accepted with one saltbox key.
      return [`key ${change.key.id}`, `owner ${change.key.publicKey.slice(-64)}`];
    default:
      return [];
  }
}

/** A write is stale if another master has changed one of these since it was decided. */
export function subjectsReliedOn(change: ClusterChange): string[] {
  const own = change.op === "forgetMinion" ? [] : subjectsChanged(change);
  switch (change.op) {
    case "updateHost":
      return [...own, `link ${change.host.minion}`, `${ANY_REMOVAL} ${change.host.minion}`];
    case "addJob":
      return [...own, ANY_REMOVAL];
    case "putMinion":
      return [...own, `${ANY_REMOVAL} ${change.id}`];
    case "putMine":
      return [`${ANY_REMOVAL} ${change.entry.minion}`];
    default:
      return own;
  }
}
