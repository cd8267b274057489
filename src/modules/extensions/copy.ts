// Reads and replaces the minion's copy of its extensions.
import {
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  symlinkSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { limits } from "../../config/limits.ts";
import type { MinionConfig } from "../../config/minion.ts";
import { API_FILE, currentCopy, currentLink, extensionsFolder } from "./folder.ts";

/** Contents by path on the file server. */
export type Files = Map<string, Uint8Array>;

const COPY_PREFIX = "copy-";

export function readCopy(config: MinionConfig): Files {
  const copy = currentCopy(config);
  if (!copy) return new Map();
  const paths = readdirSync(copy, { recursive: true, encoding: "utf8" }).filter(
    (path) => path.startsWith("_") && lstatSync(join(copy, path)).isFile(),
  );
  return new Map(paths.sort().map((path) => [path, readFileSync(join(copy, path))]));
}

/** A job sees the old copy or the new one, never a mixture. */
export function replaceCopy(config: MinionConfig, files: Files): void {
  const folder = extensionsFolder(config);
  const name = COPY_PREFIX + crypto.randomUUID();
  for (const [path, content] of [...files, [API_FILE, "module.exports = {};\n"] as const]) {
    const target = join(folder, name, path);
    mkdirSync(dirname(target), { recursive: true, mode: 0o700 });
    writeFileSync(target, content, { mode: 0o600, flush: true });
  }
  // Other jobs may still be loading from the old copy, so it is dated and left for a later sync to remove.
  const old = currentCopy(config);
  if (old) utimesSync(old, new Date(), new Date());
  const link = join(folder, `${name}.link`);
  symlinkSync(name, link);
  renameSync(link, currentLink(config));
  for (const other of readdirSync(folder).filter((each) => each.startsWith(COPY_PREFIX) && each !== name)) {
    const path = join(folder, other);
    if (Date.now() - lstatSync(path).mtimeMs > limits.fileCacheGraceMs) rmSync(path, { recursive: true, force: true });
  }
}
