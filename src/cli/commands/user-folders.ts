// Lets any user run `saltbox call --local`, though the default folders for locks and caches are root's.
import { lstatSync, mkdirSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { type MinionConfig, minionKeys, withOptions } from "../../config/minion.ts";
import { isWritable } from "../../host/system-file.ts";
import { Failure } from "../../value/failure.ts";

const FOLDER_KEYS = ["data_dir", "cachedir"] as const;

/** Each of these folders that is still the default, and closed to this user, moves into one of the user's own. */
export function withUserFolders(config: MinionConfig, uid: number): MinionConfig {
  const closed = FOLDER_KEYS.filter(
    (key) => config[key] === minionKeys[key].parts.fallback?.value && !isWritable(config[key]),
  );
  if (closed.length === 0) return config;
  const own = privateFolder(uid);
  return withOptions(config, new Map(closed.map((key) => [key, join(own, key)])));
}

/** In the temp folder, since a system account may have no home. Its name is fixed so that runs share one lock. */
function privateFolder(uid: number): string {
  const path = join(tmpdir(), `saltbox-user-${uid}`);
  mkdirSync(path, { recursive: true, mode: 0o700 });
  const found = lstatSync(path);
  if (!found.isDirectory() || found.uid !== uid || found.mode & 0o077) {
    throw new Failure(`${path} is not a folder of yours alone. Remove it, or name another with --root-dir.`);
  }
  return path;
}
