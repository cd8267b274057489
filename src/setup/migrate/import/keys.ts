// Salt's minion keys, and which of them go into the store. What was decided in saltbox since the last import stands.
import { readdirSync } from "node:fs";
import { join } from "node:path";
import * as v from "valibot";
import { limits } from "../../../config/limits.ts";
import { readText } from "../../../host/text-file.ts";
import { KEY_DELETED } from "../../../master/jobs/decide.ts";
import { KEY_SECTIONS, type KeyRecord } from "../../../store/records.ts";
import type { Change } from "../../../store/store.ts";
import { errorCode, Failure } from "../../../value/failure.ts";
import { ID_RULE, isMinionId } from "../../../wire/join.ts";
import { canonicalSaltKey } from "../../../wire/salt-keys.ts";
import { textAt } from "../../install/plan.ts";

const RECORD_FORMAT = 1;

/** An id has one denied key, and one other. */
const slotOf = ({ id, state }: KeyRecord): string => (state === "denied" ? `denied/${id}` : id);

function markOf(key: KeyRecord | undefined): string | undefined {
  return key && `${key.state} ${new Bun.CryptoHasher("sha256").update(key.publicKey).digest("base64")}`;
}

function unlessMissing<T>(path: string, read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    // A Failure is for a file that is not text.
    if (error instanceof Failure || errorCode(error) === "ENOENT") return undefined;
    throw new Failure(`Cannot read ${path} (${errorCode(error)}).`);
  }
}

/** By slot. A file that Salt could not use either is left out, with a note. */
export function readSaltKeys(pkiDir: string, notes: string[]): Map<string, KeyRecord> {
  const keys = new Map<string, KeyRecord>();
  let undecided = 0;
  // In the order in which Salt looks for an id.
  for (const state of ["rejected", "accepted", "pending", "denied"] as const) {
    const folder = join(pkiDir, KEY_SECTIONS[state]);
    const ids = unlessMissing(folder, () => readdirSync(folder)) ?? [];
    for (const id of ids.filter((name) => !name.startsWith(".")).sort()) {
      const path = join(folder, id);
      const key = { id, state, publicKey: canonicalSaltKey(unlessMissing(path, () => readText(path)) ?? "") ?? "" };
      const leaveOut = (why: string) => notes.push(`Left out ${JSON.stringify(path)}. ${why}`);
      if (!isMinionId(id)) leaveOut(ID_RULE);
      else if (keys.has(slotOf(key))) leaveOut(`The id is ${keys.get(id)?.state} as well, which counts in Salt too.`);
      // Any file there keeps the id out, whatever it holds.
      else if (!key.publicKey && state === "rejected") throw new Failure(`${path} is not an RSA public key.`);
      else if (!key.publicKey) leaveOut("It is not an RSA public key.");
      else if (state === "rejected" || state === "accepted" || ++undecided <= limits.pendingKeysMax)
        keys.set(slotOf(key), key);
    }
  }
  if (undecided > limits.pendingKeysMax)
    notes.push(
      `Left out ${undecided - limits.pendingKeysMax} undecided keys, past the limit of ${limits.pendingKeysMax}.`,
    );
  if (keys.size > limits.keysMax) throw new Failure(`${pkiDir} has ${keys.size} keys; the limit is ${limits.keysMax}.`);
  return keys;
}

/** It has what Salt's keys were at the last import. */
export const recordPath = (dataDir: string): string => join(dataDir, "salt-import.json");

export function recordText(keys: ReadonlyMap<string, KeyRecord>): string {
  const marks = Array.from(keys, ([slot, key]) => [slot, markOf(key)]);
  return `${JSON.stringify({ format: RECORD_FORMAT, marks })}\n`;
}

const recordSchema = v.object({ format: v.literal(RECORD_FORMAT), marks: v.array(v.tuple([v.string(), v.string()])) });

export function readRecord(path: string): Map<string, string> {
  const text = textAt(path);
  if (text === undefined) return new Map();
  const record = v.safeParse(v.pipe(v.string(), v.parseJson(), recordSchema), text);
  if (record.success) return new Map(record.output.marks);
  throw new Failure(
    `${path} is damaged, or is from a newer saltbox. Without it, keys that were deleted in saltbox are imported again.`,
  );
}

export interface KeyPlan {
  readonly changes: Change[];
  readonly added: KeyRecord[];
  readonly removed: KeyRecord[];
  /** The ids whose key has changed on both sides. */
  readonly clashes: string[];
  /** The ids that both sides will have accepted, with the same key. */
  readonly agreed: string[];
}

export function planKeys(
  salts: ReadonlyMap<string, KeyRecord>,
  last: ReadonlyMap<string, string>,
  stored: readonly KeyRecord[],
): KeyPlan {
  const ours = new Map(stored.map((key) => [slotOf(key), key]));
  const plan: KeyPlan = { changes: [], added: [], removed: [], clashes: [], agreed: [] };
  for (const slot of new Set([...salts.keys(), ...last.keys()])) {
    const [salt, our] = [salts.get(slot), ours.get(slot)];
    const isTaken = markOf(salt) !== markOf(our) && markOf(our) === last.get(slot);
    const isSame = markOf(salt) === markOf(our);
    if (salt?.state === "accepted" && (isSame || isTaken)) plan.agreed.push(salt.id);
    if (!isSame && !isTaken && markOf(salt) !== last.get(slot)) plan.clashes.push(slot);
    if (!isTaken) continue;
    if (our) {
      plan.removed.push(our);
      plan.changes.push({ op: "deleteKey", key: our });
      if (our.state !== "denied")
        plan.changes.push({ op: "forgetMinion", id: our.id, cause: KEY_DELETED, at: Date.now() });
    }
    if (salt) {
      plan.added.push(salt);
      plan.changes.push({ op: "putKey", key: salt });
    }
  }
  return plan;
}
