// The id of a minion whose settings give none. The daemon notes its id beside the key that was accepted for it, so
// that `saltbox call` knows an id that came from `--id`, and a host that is renamed stays the same minion.
import { renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { readText } from "../host/text-file.ts";
import { errorCode } from "../value/failure.ts";
import type { MinionConfig } from "./minion.ts";

/** Salt keeps a file of this name in the configuration folder. */
const ID_FILE = "minion_id";

export function defaultId({ config_dir, pki_dir, minion_id_caching }: MinionConfig): string {
  const noted = minion_id_caching && (idIn(config_dir) || idIn(pki_dir));
  return noted || (require("../host/grains/names.ts") as typeof import("../host/grains/names.ts")).defaultMinionId();
}

export function noteId({ id, pki_dir, minion_id_caching }: MinionConfig): void {
  if (!minion_id_caching || idIn(pki_dir) === id) return;
  const path = join(pki_dir, ID_FILE);
  writeFileSync(`${path}.new`, `${id}\n`, { mode: 0o600, flush: true });
  renameSync(`${path}.new`, path);
}

function idIn(folder: string): string | undefined {
  try {
    return readText(join(folder, ID_FILE)).trim();
  } catch (error) {
    // Any user may run `saltbox call --local`, though the key's folder is closed to them.
    if (["ENOENT", "ENOTDIR", "EACCES"].includes(errorCode(error) ?? "")) return undefined;
    throw error;
  }
}
