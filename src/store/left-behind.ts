// Notices a master that was given a database, but not the contents of its embedded store.
import { Database } from "bun:sqlite";
import { existsSync } from "node:fs";
import type { Logger } from "../host/log.ts";
import { storePath } from "./open.ts";

/** For a database that has no accepted key. Undefined unless the embedded store has some. */
export function leftBehind(dataDir: string): string | undefined {
  const path = storePath(dataDir);
  if (!existsSync(path)) return undefined;
  try {
    using database = new Database(path, { readonly: true });
    if (!database.query("SELECT 1 FROM keys WHERE state = 'accepted'").get()) return undefined;
  } catch {
    // Nothing needs this store, so nothing may fail for it.
    return undefined;
  }
  return `The database has no accepted keys, but ${path} has. To bring them over, stop the masters and run: saltbox store copy --from embedded`;
}

export function warnIfLeftBehind(dataDir: string, log: Logger): void {
  const warning = leftBehind(dataDir);
  if (warning) log.warning(warning);
}
