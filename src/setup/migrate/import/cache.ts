// The grains and mine that a Salt master has cached. A minion sends its mine only once an hour, and until then a
// template that reads it would find no hosts.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { limits } from "../../../config/limits.ts";
import { statOf } from "../../../host/entry.ts";
import { unlessRefused } from "../../../host/system-file.ts";
import { saltMineEntry } from "../../../master/bridge/mine-entries.ts";
import { encodedEntries } from "../../../master/bridge/packing.ts";
import { grainsIn } from "../../../master/operations/minion.ts";
import type { Presence } from "../../../store/records.ts";
import type { Change } from "../../../store/store.ts";
import { Failure } from "../../../value/failure.ts";
import { bodyFault } from "../../../wire/checked.ts";

/** What is newer than saltbox's own knowledge of the minion. `presence` is undefined for one that it has never had. */
export function cachedChanges(cacheDir: string, id: string, presence: Presence | undefined, notes: string[]): Change[] {
  function read(name: string, bytesMax: number): Uint8Array | undefined {
    const path = join(cacheDir, "minions", id, name);
    const stat = unlessRefused(() => statOf(path, true));
    if (!stat || stat.mtimeMs <= (presence?.lastSeenAt ?? 0)) return undefined;
    const bytes = stat.isFile() && stat.size <= bytesMax ? unlessRefused(() => readFileSync(path)) : undefined;
    if (bytes && bodyFault(bytes) === undefined) return bytes;
    notes.push(`Left out ${path}, which is unreadable, damaged or too large. The minion will send it again.`);
  }
  const data = read("data.p", limits.bodyBytesMax);
  const grains = data && grainsIn(data);
  const mine = read("mine.p", limits.mineBytesMax);
  return [
    // It is running, for all that we know, so the first jobs wait for it.
    { op: "putMinion", id, presence: { ...presence, isConnected: true }, ...(grains && { grains }) },
    ...(mine ? mineChanges(id, mine, notes) : []),
  ];
}

function mineChanges(minion: string, mine: Uint8Array, notes: string[]): Change[] {
  const changes: Change[] = [{ op: "deleteMine", minion }];
  for (const [key, value] of encodedEntries(mine).take(limits.mineFunctionsMax)) {
    try {
      const { fun, readers, data } = saltMineEntry(key, value);
      // A copy, since a view would take the whole file with it to the store's thread.
      const entry = { minion, fun, readers: readers ? JSON.stringify(readers) : "", data: new Uint8Array(data) };
      changes.push({ op: "putMine", entry });
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
      notes.push(`Left out a part of the mine of ${minion}: ${error.message}.`);
    }
  }
  return changes;
}
