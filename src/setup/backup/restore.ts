// Restores a backup. All that can be refused, and all that needs much room, comes before the first change.
import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import * as v from "valibot";
import { limits } from "../../config/limits.ts";
import type { MasterConfig } from "../../config/master.ts";
import { withDescriptor, writeAtomically } from "../../host/atomic-file.ts";
import { lockFile } from "../../host/daemon.ts";
import { ensurePrivateFolder, syncFolder } from "../../host/private-files.ts";
import { readEdits } from "../../schedule/edits.ts";
import { editsFolder, progressFile } from "../../schedule/paths.ts";
import { databaseOf, storePath } from "../../store/open.ts";
import { Failure } from "../../value/failure.ts";
import { readKeyPair } from "../../wire/link-keys.ts";
import { copyBetween, type Place } from "../store-copy/copy.ts";
import { databasePlace } from "../store-copy/database.ts";
import { filePlace } from "../store-copy/file.ts";
import { type Manifest, openToRead, readArchive } from "./archive.ts";
import { failureOf } from "./faults.ts";
import { type Withdrawn, withdrawPendingWork } from "./store-file.ts";
import { type Folders, filesInTheWay, swapIn, unfinishedRestore } from "./swap.ts";

export interface Restored {
  readonly manifest: Manifest;
  readonly withdrawn: Withdrawn;
  readonly setAside: readonly string[];
}

const UNCHANGED = "Nothing was changed.";

const read = (path: string, folder?: string) => withDescriptor(openToRead(path), (fd) => readArchive(fd, folder));

export function verifyBackup(path: string): Manifest {
  try {
    return read(path);
  } catch (error) {
    throw failureOf(error, `Cannot use ${path}`, UNCHANGED);
  }
}

/** For a database, it is restored as the embedded store first, so that a copy can finish what is cut short. */
export async function restoreBackup(config: MasterConfig, path: string, isForced: boolean): Promise<Restored> {
  verifyBackup(path);
  const address = databaseOf(config);
  const database = address && databasePlace(address);
  const restored = await restoreFiles(config, path, isForced, database);
  if (!database) return restored;
  const embedded = storePath(config.data_dir);
  try {
    await copyBetween(filePlace(embedded, restored.manifest.fingerprint), database);
  } catch (error) {
    const rest = "The rest is in place. Before any master starts, run: saltbox store copy --from embedded";
    throw failureOf(error, `Cannot restore ${path} into ${database.name}`, rest);
  }
  rmSync(embedded);
  return restored;
}

async function restoreFiles(
  folders: Folders,
  path: string,
  isForced: boolean,
  database: Place | undefined,
): Promise<Restored> {
  try {
    // This refuses one that is in use, or not empty.
    await database?.fill(async () => {});
    for (const folder of [folders.pki_dir, folders.data_dir]) ensurePrivateFolder(folder);
    using _master = await lock(folders, "master.lock", "A master or another restore is running");
    using _store = await lock(folders, "store.lock", "Another process has the store open");
    const [present] = filesInTheWay(folders);
    if (present && !isForced && !unfinishedRestore(folders))
      throw new Failure(`A master has been here: ${present} exists. With --force, its files are set aside.`);
    return stageAndSwap(folders, path);
  } catch (error) {
    const unfinished = "The restore is unfinished, and no master starts until it is. Run it again.";
    throw failureOf(error, `Cannot restore ${path}`, unfinishedRestore(folders) ? unfinished : UNCHANGED);
  }
}

async function lock({ data_dir }: Folders, name: string, holder: string): Promise<Disposable> {
  const held = await lockFile(join(data_dir, name), limits.restoreLockMsMax);
  if (!held) throw new Failure(`${holder} on ${data_dir}. Stop it first.`);
  return held;
}

function stageAndSwap(folders: Folders, path: string): Restored {
  const staging = join(folders.data_dir, "restoring");
  const clear = () => rmSync(staging, { recursive: true, force: true });
  clear();
  try {
    const manifest = read(path, staging);
    // These refuse what the master would.
    readKeyPair(staging);
    readEdits(staging);
    if (existsSync(editsFolder(staging))) syncFolder(editsFolder(staging));
    const now = Date.now();
    passScheduledTimes(progressFile(staging), now);
    const withdrawn = withdrawPendingWork(storePath(staging), now);
    return { manifest, withdrawn, setAside: swapIn(staging, folders) };
  } finally {
    clear();
  }
}

const progressSchema = v.object({
  format: v.literal(1),
  jobs: v.array(v.tuple([v.string(), v.looseObject({ position: v.looseObject({ doneTo: v.number() }) })])),
});

/** The old master may have run each schedule at any time up to now. */
function passScheduledTimes(path: string, now: number): void {
  if (!existsSync(path)) return;
  const progress = v.safeParse(v.pipe(v.string(), v.parseJson(), progressSchema), readFileSync(path, "utf8"));
  // The scheduler passes over a file that it cannot read, and says so.
  if (!progress.success) return;
  for (const [, job] of progress.output.jobs) {
    job.position.doneTo = Math.max(job.position.doneTo, now);
    job.makeUpAt = undefined;
  }
  writeAtomically(path, JSON.stringify(progress.output));
}
