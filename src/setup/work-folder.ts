// A folder beside a file that is being made, from which one rename puts it in place.
import { closeSync, lstatSync, mkdirSync, openSync, readdirSync, rmSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { addon } from "../host/native/load.ts";
import { ensurePrivateFolder } from "../host/private-files.ts";
import { Failure } from "../value/failure.ts";

/** Its name is fixed, so that the next attempt clears what a killed one left. `what` names such an attempt. */
export async function inWorkFolder<T>(path: string, what: string, work: (folder: string) => Promise<T>): Promise<T> {
  const folder = join(dirname(path), `.${basename(path)}.part`);
  const present = lstatSync(folder, { throwIfNoEntry: false });
  if (!present) mkdirSync(folder, { mode: 0o700 });
  else if (!present.isDirectory()) throw new Failure(`${folder} is in the way.`);
  ensurePrivateFolder(folder);
  using held = new DisposableStack();
  const fd = held.adopt(openSync(folder, "r"), closeSync);
  if (!addon().tryLock(fd)) throw new Failure(`Another ${what} to this file is under way.`);
  held.defer(() => rmSync(folder, { recursive: true, force: true }));
  for (const name of readdirSync(folder)) rmSync(join(folder, name));
  return await work(folder);
}
