// Opens the state tree or the pillar tree as the settings describe it.
import type { MinionConfig } from "../config/minion.ts";
import type { Logger } from "../host/log.ts";
import type { HashCache } from "./hash.ts";
import { RootsSource } from "./roots.ts";

type Settings = Pick<
  MinionConfig,
  | "file_roots"
  | "pillar_roots"
  | "file_ignore_glob"
  | "file_ignore_regex"
  | "fileserver_followsymlinks"
  | "fileserver_ignoresymlinks"
  | "fileserver_link_folders"
>;

export function openFileRoots(config: Settings, log: Pick<Logger, "warning">, hashes?: HashCache): RootsSource {
  let isReported = false;
  const onEscape = (path: string) => {
    if (isReported) return;
    isReported = true;
    log.warning(`${path} leads out of file_roots, so it is not served. Add its folder to fileserver_link_folders.`);
  };
  const mode = config.fileserver_ignoresymlinks ? "ignore" : config.fileserver_followsymlinks ? "follow" : "keep";
  return new RootsSource(
    config.file_roots,
    { globs: config.file_ignore_glob, regexes: config.file_ignore_regex },
    { links: { mode, outside: config.fileserver_link_folders, onEscape }, hashes },
  );
}

/** Pillar files are not served, so nothing in them is ignored and their links may lead anywhere. */
export const openPillarRoots = (config: Settings, hashes?: HashCache): RootsSource =>
  new RootsSource(
    config.pillar_roots,
    { globs: [], regexes: [] },
    { links: { mode: "follow", outside: ["/"] }, hashes },
  );
