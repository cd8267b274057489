// The accepted minions that a caller sees, each with its presence, labels, a few grains and its last state run.
import type { MinionRecord } from "../../store/records.ts";
import { decodeDict } from "../../value/codec.ts";
import { str } from "../../value/repr.ts";
import { smallField } from "../../wire/checked.ts";
import type { HostOverview } from "../../wire/fleet-operations.ts";
import type { Caller } from "../access/caller.ts";
import type { Core } from "../core.ts";
import { kindOf } from "../hosts/kinds.ts";
import type { Outside } from "../operations/operator.ts";
import { jsonOfSlices } from "./slices.ts";

const LISTED_GRAINS = ["os", "osrelease", "cpuarch", "fqdn"];
const TEXT_LENGTH_MAX = 256;

type Texts = Record<string, string>;

/** By the bytes that they were read from, which are replaced and never changed. */
const read = new WeakMap<Uint8Array, Texts>();

const labelsIn = (bytes: Uint8Array): Texts =>
  Object.fromEntries(Array.from(decodeDict(bytes), ([key, value]) => [str(key), str(value).slice(0, TEXT_LENGTH_MAX)]));

const grainsIn = (bytes: Uint8Array): Texts =>
  Object.fromEntries(
    LISTED_GRAINS.flatMap((name) => {
      const value = smallField(bytes, name, TEXT_LENGTH_MAX);
      return value === undefined ? [] : [[name, str(value)]];
    }),
  );

const textsOf = (bytes: Uint8Array | undefined, reader: (bytes: Uint8Array) => Texts): Texts =>
  bytes ? read.getOrInsertComputed(bytes, reader) : {};

export function hostOverviews(
  { keys, roster, store }: Core,
  outside: Outside,
  caller: Caller | undefined,
  only: string | undefined,
): Promise<Uint8Array> {
  function presenceOf(id: string, record: MinionRecord | undefined): HostOverview["presence"] {
    if (roster.isConnected(id)) return "connected";
    if (roster.isExpected(id)) return "expected";
    return record?.presence.lastSeenAt === undefined ? "never" : "disconnected";
  }

  const ids = only === undefined ? keys.accepted() : [only].filter((id) => keys.isAccepted(id));
  return jsonOfSlices(ids, async (slice) => {
    const seen = slice.filter((id) => caller?.sees(id) ?? true);
    const runs = new Map((await store.lastRuns(seen)).map(({ minion, ...run }) => [minion, run]));
    return seen.map((id): HostOverview => {
      const record = roster.record(id);
      return {
        id,
        kind: kindOf({ keys, roster }, id),
        presence: presenceOf(id, record),
        lastSeenAt: record?.presence.lastSeenAt,
        closeReason: record?.presence.closeReason,
        version: record?.presence.release,
        clockSkewMs: record?.presence.clockSkewMs,
        address: outside.addressOf(id),
        labels: textsOf(record?.labels, labelsIn),
        grains: textsOf(roster.storedGrains(id), grainsIn),
        lastRun: runs.get(id),
      };
    });
  });
}
