// A store in a SQLite file, as one end of a copy.
import { Database } from "bun:sqlite";
import { closeSync, existsSync, openSync, renameSync, rmSync, statSync } from "node:fs";
import { basename, dirname } from "node:path";
import { limits } from "../../config/limits.ts";
import { canonicalPath, followLinks } from "../../host/entry.ts";
import { ensurePrivateFolder, syncFolder } from "../../host/private-files.ts";
import { lockStore, storePath } from "../../store/open.ts";
import { MIGRATIONS, migrate } from "../../store/sqlite/schema.ts";
import { sqliteTransfer } from "../../store/sqlite/transfer.ts";
import { firstContent, type Target } from "../../store/transfer.ts";
import { errorCode, Failure } from "../../value/failure.ts";
import { checkFormat } from "../backup/archive.ts";
import { checkSound, formatOf } from "../backup/store-file.ts";
import { inWorkFolder } from "../work-folder.ts";
import type { Place } from "./copy.ts";

/** A file of another name is no master's. */
async function claim(path: string): Promise<Disposable | undefined> {
  if (basename(path) !== storePath("")) return undefined;
  const lock = await lockStore(dirname(path), limits.restoreLockMsMax);
  if (!lock) throw new Failure(`A master or another command is using ${path}. Stop it first.`);
  return lock;
}

/** An older format is brought up to date, as by any command. */
function openExisting(path: string): Database {
  const notStore = new Failure(`${path} is not a saltbox store.`);
  if (!statSync(path).isFile()) throw notStore;
  const database = new Database(path);
  try {
    if (!database.query("SELECT 1 FROM sqlite_schema WHERE name = 'open_hosts'").get()) throw notStore;
    checkFormat(path, formatOf(database), MIGRATIONS.length);
    if (formatOf(database) < MIGRATIONS.length) migrate(database);
    return database;
  } catch (error) {
    database.close();
    throw errorCode(error) === "SQLITE_NOTADB" ? notStore : error;
  }
}

async function checkEmpty(path: string): Promise<void> {
  const present = statSync(path, { throwIfNoEntry: false });
  if (!present || (present.isFile() && present.size === 0)) return;
  using database = openExisting(path);
  const content = await firstContent(({ name }) => database.query(`SELECT 1 FROM ${name}`).get() !== null);
  if (content) throw new Failure(`${path} is not empty: it has ${content}. Move it away first.`);
}

/** Nobody else may see the file until this has succeeded. */
export async function makeStoreFile<Result>(path: string, work: (target: Target) => Promise<Result>): Promise<Result> {
  closeSync(openSync(path, "wx", 0o600));
  using database = new Database(path);
  migrate(database);
  // A draft that is cut short is thrown away, so it needs no log.
  database.run("PRAGMA journal_mode = OFF; BEGIN");
  const result = await work(sqliteTransfer(database));
  database.run("COMMIT");
  checkSound(database);
  return result;
}

/** `fingerprint` is that of the master whose store it is. */
export function filePlace(given: string, fingerprint?: string): Place {
  const path = canonicalPath(followLinks(given));
  return {
    name: path,
    async read(work) {
      if (!existsSync(path)) throw new Failure(`There is no ${path}.`);
      using _lock = await claim(path);
      using database = openExisting(path);
      database.run("BEGIN");
      checkSound(database);
      return await work(sqliteTransfer(database, fingerprint));
    },
    async fill(work) {
      if (basename(path) === storePath("")) ensurePrivateFolder(dirname(path));
      else if (!existsSync(dirname(path))) throw new Failure(`There is no folder ${dirname(path)}.`);
      using _lock = await claim(path);
      return await inWorkFolder(path, "copy", async (folder) => {
        await checkEmpty(path);
        const result = await makeStoreFile(storePath(folder), work);
        // A log that another store left would be played into this one.
        for (const suffix of ["-wal", "-shm", "-journal"]) rmSync(path + suffix, { force: true });
        renameSync(storePath(folder), path);
        syncFolder(dirname(path));
        return result;
      });
    },
  };
}
