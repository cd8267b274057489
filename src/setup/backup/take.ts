// Takes a backup. It only reads the master's folders, and needs nothing of the master itself.
import { existsSync, lstatSync, mkdirSync, openSync, readdirSync, renameSync, rmSync } from "node:fs";
import { hostname } from "node:os";
import { basename, dirname, join } from "node:path";
import type { MasterConfig } from "../../config/master.ts";
import { VERSION } from "../../config/version.ts";
import { withDescriptor } from "../../host/atomic-file.ts";
import { addon } from "../../host/native/load.ts";
import { ensurePrivateFolder, syncFolder } from "../../host/private-files.ts";
import { unlessRefused } from "../../host/system-file.ts";
import { readEdits } from "../../schedule/edits.ts";
import { editsFile, progressFile } from "../../schedule/paths.ts";
import { storePath } from "../../store/open.ts";
import { Failure } from "../../value/failure.ts";
import { fingerprint, keyPairPath, readKeyPair } from "../../wire/link-keys.ts";
import { saltKeyPath } from "../../wire/salt-keys.ts";
import { recordPath } from "../migrate/import/keys.ts";
import { BACKUP_FORMAT, isBackup, type Manifest, openToRead, writeArchive } from "./archive.ts";
import { failureOf } from "./faults.ts";
import { copyStore } from "./store-copy.ts";

export function takeBackup({ data_dir, pki_dir }: MasterConfig, path: string): Manifest {
  try {
    const keyPair = readKeyPair(pki_dir);
    if (!keyPair || !existsSync(storePath(data_dir))) {
      const missing = keyPair ? storePath(data_dir) : keyPairPath(pki_dir);
      throw new Failure(`There is no ${missing}. Run this on the master, with the master's -c or --root-dir.`);
    }
    // A file that a restore would refuse is better found now.
    readEdits(data_dir);
    checkTarget(path);
    return inWorkFolder(path, (folder) => {
      const taken_at = new Date().toISOString();
      const manifest: Manifest = {
        format: BACKUP_FORMAT,
        saltbox: VERSION,
        taken_at,
        host: hostname(),
        fingerprint: fingerprint(keyPair.publicKey),
        ...copyStore(storePath(data_dir), storePath(folder)),
      };
      const files = new Map([[keyPairPath(""), keyPairPath(pki_dir)]]);
      if (existsSync(saltKeyPath(pki_dir))) files.set(saltKeyPath(""), saltKeyPath(pki_dir));
      for (const file of [editsFile, progressFile, recordPath])
        if (existsSync(file(data_dir))) files.set(file(""), file(data_dir));
      const draft = join(folder, "backup.tar");
      writeArchive(draft, manifest, files.set(storePath(""), storePath(folder)));
      renameSync(draft, path);
      unlessRefused(() => syncFolder(dirname(path)));
      return manifest;
    });
  } catch (error) {
    throw failureOf(error, `Cannot back up to ${path}`, "No backup was made.");
  }
}

/** A slip of the hand must not replace the store, a key or a device. */
function checkTarget(path: string): void {
  if (!existsSync(dirname(path))) throw new Failure(`There is no folder ${dirname(path)}.`);
  const present = lstatSync(path, { throwIfNoEntry: false });
  if (!present || (present.isFile() && (present.size === 0 || withDescriptor(openToRead(path), isBackup)))) return;
  throw new Failure("Something other than a backup is there. Name a new file, or an earlier backup to replace.");
}

/** Its name is fixed, so that the next backup to this path clears what a killed one left. */
function inWorkFolder<T>(path: string, work: (folder: string) => T): T {
  const folder = join(dirname(path), `.${basename(path)}.part`);
  const present = lstatSync(folder, { throwIfNoEntry: false });
  if (!present) mkdirSync(folder, { mode: 0o700 });
  else if (!present.isDirectory()) throw new Failure(`${folder} is in the way.`);
  ensurePrivateFolder(folder);
  return withDescriptor(openSync(folder, "r"), (fd) => {
    if (!addon().tryLock(fd)) throw new Failure("Another backup to this file is under way.");
    try {
      for (const name of readdirSync(folder)) rmSync(join(folder, name));
      return work(folder);
    } finally {
      rmSync(folder, { recursive: true, force: true });
    }
  });
}
