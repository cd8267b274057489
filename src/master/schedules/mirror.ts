// Keeps this master's schedule file and the cluster's table alike, name by name. Commands edit the file, with or
// without a master, so a copy of the table as it was last seen tells which side has changed.
import { statSync } from "node:fs";
import { join } from "node:path";
import { readValues, writeValues } from "../../host/stored-values.ts";
import { changeEditsWhenFree } from "../../schedule/edits.ts";
import { editsFile } from "../../schedule/paths.ts";
import type { PostgresStore } from "../../store/postgres/store.ts";
import { decodeDict, encode } from "../../value/codec.ts";
import { Failure } from "../../value/failure.ts";
import { str } from "../../value/repr.ts";
import { asDict, type Dict, dict, equals, type Value } from "../../value/value.ts";

export const EDIT_PREFIX = "schedule/edit/";
const FORMAT = 1;

/** A deleted name keeps its row, with no edit, so that a master which was away cannot bring the job back. */
interface Row {
  readonly edit: Value;
  readonly at: number;
}

export async function mirrorEdits(store: PostgresStore, dataDir: string): Promise<void> {
  const seenFile = join(dataDir, "schedule-seen");
  const table = new Map(Array.from((await store.shared(EDIT_PREFIX)).values(), readRow));
  const seen = readSeen(seenFile);
  const ours = await changeEditsWhenFree(dataDir, ({ saved }) => {
    const changedAt = statSync(editsFile(dataDir), { throwIfNoEntry: false })?.mtimeMs ?? 0;
    return merge(saved, seen, table, changedAt);
  });
  const now: Dict = new Map(Array.from(table, ([name, { edit }]) => [name, edit]));
  if (!equals(now, seen)) writeValues(seenFile, now);
  if (ours.size === 0) return;
  await store.write(Array.from(ours, ([name, row]) => putRow(name, row)));
  for (const [name, { edit }] of ours) now.set(name, edit);
  writeValues(seenFile, now);
}

/** Puts the table's changes in `saved`, and gives those that go the other way. Of two changes, the later holds. */
function merge(saved: Dict, seen: Dict, table: ReadonlyMap<string, Row>, changedAt: number): Map<string, Row> {
  const ours = new Map<string, Row>();
  for (const name of new Set([...saved.keys().map(str), ...table.keys()])) {
    const [edit, row, base] = [saved.get(name) ?? null, table.get(name), seen.get(name)];
    if (equals(edit, row?.edit ?? null)) continue;
    const at = Number(asDict(edit).get("at") ?? changedAt);
    const isChangedHere = !equals(edit, base ?? null);
    if (!row || (isChangedHere && (at > row.at || (base !== undefined && equals(row.edit, base)))))
      ours.set(name, { edit, at });
    else if (row.edit === null) saved.delete(name);
    else saved.set(name, row.edit);
  }
  return ours;
}

/** Without it, the times of the edits decide. */
function readSeen(path: string): Dict {
  try {
    return readValues(path);
  } catch {
    return new Map();
  }
}

function readRow(data: Uint8Array): [string, Row] {
  const row = decodeDict(data);
  if (row.get("format") !== FORMAT)
    throw new Failure(`The cluster's schedule is not of format ${FORMAT}. It may be from a newer saltbox.`);
  return [String(row.get("name")), { edit: row.get("edit") ?? null, at: Number(row.get("at")) }];
}

/** A job's name may be longer than an index allows. */
const putRow = (name: string, { edit, at }: Row) =>
  ({
    op: "putShared",
    name: EDIT_PREFIX + Bun.CryptoHasher.hash("sha256", name, "hex"),
    data: encode(dict({ format: FORMAT, name, edit, at: Math.round(at) })),
  }) as const;
