// The grains and mine that a Salt master has cached. A minion sends its mine only once an hour, and until then a
// template that reads it would find no hosts.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { limits } from "../../../config/limits.ts";
import { statOf } from "../../../host/entry.ts";
import { unlessRefused } from "../../../host/system-file.ts";
import { grainsIn } from "../../../master/operations/minion.ts";
import type { MineEntry, Presence } from "../../../store/records.ts";
import type { Change } from "../../../store/store.ts";
import { decode, encode } from "../../../value/codec.ts";
import { str } from "../../../value/repr.ts";
import { isDict, type Value } from "../../../value/value.ts";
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
  const functions = mine && decode(mine);
  const entries = isDict(functions) ? [...functions].slice(0, limits.mineFunctionsMax) : undefined;
  return [
    // It is running, for all that we know, so the first jobs wait for it.
    { op: "putMinion", id, presence: { ...presence, isConnected: true }, ...(grains && { grains }) },
    ...(entries ? [{ op: "deleteMine", minion: id } as const] : []),
    ...(entries ?? []).map(([fun, value]): Change => ({ op: "putMine", entry: mineEntry(id, str(fun), value) })),
  ];
}

function mineEntry(minion: string, fun: string, value: Value): MineEntry {
  if (!isDict(value) || !value.has("__saltmine_acl__")) return { minion, fun, readers: "", data: encode(value) };
  const target = value.get("allow_tgt");
  const readers = target ? JSON.stringify([target, value.get("allow_tgt_type") ?? "glob"]) : "";
  return { minion, fun, readers, data: encode(value.get("__data__") ?? null) };
}
