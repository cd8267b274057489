// The schedule file: what `schedule.*` has changed. It lies over the configuration and the pillar, which stay as they are.
import { closeSync, openSync } from "node:fs";
import { whenLocked, withFolderLocked } from "../host/lock.ts";
import { ensurePrivateFolder } from "../host/private-files.ts";
import { readValues, writeValues } from "../host/stored-values.ts";
import { Failure, messageOf } from "../value/failure.ts";
import { asDict, type Dict, deepCopy, dict, equals } from "../value/value.ts";
import { editsFile, editsFolder } from "./paths.ts";

/**
 * Each layer maps a name to its edit, a mapping that may have:
 * - `job`: a definition, or None for a job that was deleted
 * - `over` and `source`: the configuration's or pillar's definition that `job` replaced, and which of them it was
 * - `enabled`: from `enable_job` or `disable_job`; under the name `enabled`, from `enable` or `disable`
 * - `at`: when it was made
 */
export interface Edits {
  readonly saved: Dict;
  /** Made with `persist=False`. They hold only for the run of the daemon that `runId` names. */
  readonly passing: Dict;
  runId: string;
}

export const noEdits = (): Edits => ({ saved: new Map(), passing: new Map(), runId: "" });

export function readEdits(dataDir: string): Edits {
  try {
    const values = readValues(editsFile(dataDir));
    const runId = String(values.get("runId") ?? "");
    return { saved: asDict(values.get("saved")), passing: asDict(values.get("passing")), runId };
  } catch (error) {
    throw new Failure(`Cannot read the schedule file ${editsFile(dataDir)}: ${messageOf(error)}`);
  }
}

/** `change` alters the edits in place. */
export const changeEdits = <T>(dataDir: string, change: (edits: Edits) => T): T =>
  withFolderLocked(ensureFolder(dataDir), editsFile(dataDir), () => changeLocked(dataDir, change));

/** The same for a daemon, which must not stand still while a command has the lock. */
export async function changeEditsWhenFree<T>(dataDir: string, change: (edits: Edits) => T): Promise<T> {
  const folder = openSync(ensureFolder(dataDir), "r");
  try {
    await whenLocked(folder, editsFile(dataDir));
    return changeLocked(dataDir, change);
  } finally {
    closeSync(folder);
  }
}

function ensureFolder(dataDir: string): string {
  for (const folder of [dataDir, editsFolder(dataDir)]) ensurePrivateFolder(folder);
  return editsFolder(dataDir);
}

function changeLocked<T>(dataDir: string, change: (edits: Edits) => T): T {
  const edits = readEdits(dataDir);
  const before = deepCopy(dict({ ...edits }));
  const answer = change(edits);
  if (!equals(before, dict({ ...edits }))) writeValues(editsFile(dataDir), dict({ ...edits }));
  return answer;
}
