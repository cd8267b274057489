// Puts unpacked files in a master's place. They go to two folders, so no one rename can do it. Instead a note takes
// the place of the key file first, and the key comes last: between the two no master starts, and a restore carries on.
import { existsSync, mkdirSync, readFileSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import * as v from "valibot";
import type { MasterConfig } from "../../config/master.ts";
import { writeAtomically } from "../../host/atomic-file.ts";
import { syncFolder } from "../../host/private-files.ts";
import { journalFolder } from "../../jobs/files.ts";
import { editsFolder, progressFile } from "../../schedule/paths.ts";
import { storePath } from "../../store/open.ts";
import { keyFileText, keyPairPath } from "../../wire/link-keys.ts";
import { saltKeyPath } from "../../wire/salt-keys.ts";
import { recordPath } from "../migrate/import/keys.ts";

export type Folders = Pick<MasterConfig, "data_dir" | "pki_dir">;

const PRIVATE = { mode: 0o600 };

/** The store comes first, so that nothing opens it without its log. */
const DATA = [
  ...["", "-wal", "-shm"].map((suffix) => storePath("") + suffix),
  journalFolder(""),
  editsFolder(""),
  progressFile(""),
  recordPath(""),
];

const noteSchema = v.object({
  /** The name under which the old files are kept. */
  restoring: v.pipe(v.string(), v.regex(/^before-restore-\w+$/)),
  /** Whatever is in `data_dir` now was put there by the restore. */
  isCleared: v.boolean(),
});
type Note = v.InferOutput<typeof noteSchema>;

export function unfinishedRestore({ pki_dir }: Folders): Note | undefined {
  try {
    return v.parse(noteSchema, JSON.parse(readFileSync(keyPairPath(pki_dir), "utf8")));
  } catch {
    return undefined;
  }
}

export const filesInTheWay = ({ data_dir, pki_dir }: Folders): string[] =>
  [...DATA.map((name) => join(data_dir, name)), keyPairPath(pki_dir)].filter((path) => existsSync(path));

/** `staging` is in `data_dir`. Returns where the old files now are. */
export function swapIn(staging: string, folders: Folders): string[] {
  const { data_dir, pki_dir } = folders;
  const keyPath = keyPairPath(pki_dir);
  const begun = unfinishedRestore(folders);
  const restoring = begun?.restoring ?? `before-restore-${new Date().toISOString().replace(/\W/g, "")}`;
  const saltKey = saltKeyPath(pki_dir);
  const [oldData, oldKey, oldSaltKey] = [
    join(data_dir, restoring),
    `${keyPath}.${restoring}`,
    `${saltKey}.${restoring}`,
  ];
  const note = (isCleared: boolean) => writeAtomically(keyPath, keyFileText({ restoring, isCleared }), PRIVATE);

  if (!begun) {
    if (existsSync(keyPath)) writeAtomically(oldKey, { copyOf: keyPath }, PRIVATE);
    note(false);
  }
  if (!begun?.isCleared) {
    moveData(data_dir, oldData);
    if (existsSync(saltKey) && existsSync(saltKeyPath(staging))) renameSync(saltKey, oldSaltKey);
    note(true);
  }
  for (const name of DATA) rmSync(join(data_dir, name), { recursive: true, force: true });
  moveData(staging, data_dir);
  if (existsSync(saltKeyPath(staging))) writeAtomically(saltKey, { copyOf: saltKeyPath(staging) }, PRIVATE);
  writeAtomically(keyPath, { copyOf: keyPairPath(staging) }, PRIVATE);
  return [oldData, oldKey, oldSaltKey].filter((path) => existsSync(path));
}

function moveData(from: string, to: string): void {
  const names = DATA.filter((name) => existsSync(join(from, name)));
  if (names.length === 0) return;
  mkdirSync(to, { recursive: true, mode: 0o700 });
  for (const name of names) renameSync(join(from, name), join(to, name));
  for (const folder of [to, from]) syncFolder(folder);
}
