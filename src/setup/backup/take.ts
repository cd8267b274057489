// Takes a backup. It only reads the master's folders, and needs nothing of the master itself.
import { existsSync, lstatSync, renameSync } from "node:fs";
import { hostname } from "node:os";
import { dirname, join } from "node:path";
import type { MasterConfig } from "../../config/master.ts";
import { VERSION } from "../../config/version.ts";
import { withDescriptor } from "../../host/atomic-file.ts";
import { syncFolder } from "../../host/private-files.ts";
import { unlessRefused } from "../../host/system-file.ts";
import { readEdits } from "../../schedule/edits.ts";
import { editsFile, progressFile } from "../../schedule/paths.ts";
import { databaseOf, hasStore, storePath } from "../../store/open.ts";
import type { DatabaseAddress } from "../../store/postgres/address.ts";
import { survey } from "../../store/postgres/survey.ts";
import { Failure } from "../../value/failure.ts";
import { fingerprint, keyPairPath, readKeyPair } from "../../wire/link-keys.ts";
import { saltKeyPath } from "../../wire/salt-keys.ts";
import { recordPath } from "../migrate/import/keys.ts";
import { copyBetween } from "../store-copy/copy.ts";
import { snapshotOf } from "../store-copy/database.ts";
import { makeStoreFile } from "../store-copy/file.ts";
import { inWorkFolder } from "../work-folder.ts";
import { BACKUP_FORMAT, isBackup, type Manifest, openToRead, writeArchive } from "./archive.ts";
import { failureOf } from "./faults.ts";
import { checkedCopy, copyStore } from "./store-file.ts";

export async function takeBackup(config: MasterConfig, path: string): Promise<Manifest> {
  const { data_dir, pki_dir } = config;
  try {
    const database = databaseOf(config);
    const keyPair = readKeyPair(pki_dir);
    if (!keyPair || !hasStore(config)) {
      const missing = keyPair ? storePath(data_dir) : keyPairPath(pki_dir);
      throw new Failure(`There is no ${missing}. Run this on the master, with the master's -c or --root-dir.`);
    }
    // A file that a restore would refuse is better found now.
    readEdits(data_dir);
    checkTarget(path);
    const ownKey = fingerprint(keyPair.publicKey);
    return await inWorkFolder(path, "backup", async (folder) => {
      const taken_at = new Date().toISOString();
      if (database) await copyDatabase(database, ownKey, storePath(folder));
      else copyStore(storePath(data_dir), storePath(folder));
      const manifest: Manifest = {
        format: BACKUP_FORMAT,
        saltbox: VERSION,
        taken_at,
        host: hostname(),
        fingerprint: ownKey,
        ...checkedCopy(storePath(folder)),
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

async function copyDatabase(address: DatabaseAddress, ownKey: string, path: string): Promise<void> {
  const theirs = (await survey(address))?.fingerprint ?? ownKey;
  if (theirs !== ownKey)
    throw new Failure(`The masters of ${address.name} have another key than this host. Run this on one of them.`);
  await copyBetween(snapshotOf(address), { fill: (work) => makeStoreFile(path, work) });
}

/** A slip of the hand must not replace the store, a key or a device. */
function checkTarget(path: string): void {
  if (!existsSync(dirname(path))) throw new Failure(`There is no folder ${dirname(path)}.`);
  const present = lstatSync(path, { throwIfNoEntry: false });
  if (!present || (present.isFile() && (present.size === 0 || withDescriptor(openToRead(path), isBackup)))) return;
  throw new Failure("Something other than a backup is there. Name a new file, or an earlier backup to replace.");
}
