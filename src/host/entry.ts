// What is at a path, as plain data for a plan to decide on.
import {
  constants,
  lstatSync,
  openSync,
  readlinkSync,
  realpathSync,
  type Stats,
  type StatsBase,
  statSync,
} from "node:fs";
import { basename, dirname, isAbsolute, join } from "node:path";
import { errorCode, Failure } from "../value/failure.ts";
import { MODE_BITS, withDescriptor } from "./atomic-file.ts";
import { unlessRefused } from "./system-file.ts";

export type EntryKind = "file" | "directory" | "link" | "pipe" | "socket" | "block device" | "character device";

export interface Entry {
  readonly path: string;
  readonly kind: EntryKind;
  readonly mode: number;
  readonly uid: number;
  readonly gid: number;
  readonly size: number;
  readonly modifiedMs: number;
}

/** The kernel gives up after as many. */
const LINKS_MAX = 40;

/** Undefined if nothing is there. Any other refusal throws, since "absent" would then be a guess. */
export function statOf(path: string, followsLinks: boolean): Stats | undefined {
  try {
    return (followsLinks ? statSync : lstatSync)(path, { throwIfNoEntry: false });
  } catch (error) {
    if (errorCode(error) === "ENOTDIR" || errorCode(error) === "ELOOP") return undefined;
    throw error;
  }
}

export function kindOf(stat: StatsBase<unknown>): EntryKind {
  if (stat.isFile()) return "file";
  if (stat.isDirectory()) return "directory";
  if (stat.isSymbolicLink()) return "link";
  if (stat.isFIFO()) return "pipe";
  if (stat.isSocket()) return "socket";
  return stat.isBlockDevice() ? "block device" : "character device";
}

const toEntry = (path: string, stat: Stats | undefined): Entry | undefined =>
  stat && {
    path,
    kind: kindOf(stat),
    mode: stat.mode & MODE_BITS,
    uid: stat.uid,
    gid: stat.gid,
    size: stat.size,
    modifiedMs: stat.mtimeMs,
  };

/** A link is seen as a link. */
export const entryAt = (path: string): Entry | undefined => toEntry(path, statOf(path, false));

/** A link is seen as what it leads to. */
export const entryBehind = (path: string): Entry | undefined => toEntry(path, statOf(path, true));

/** Where a chain of links ends, even if nothing is there yet. Any other path is returned as it is. */
export function followLinks(path: string): string {
  let current = path;
  for (let hops = 0; entryAt(current)?.kind === "link"; hops++) {
    if (hops === LINKS_MAX) throw new Failure(`${path} is a loop of symbolic links.`);
    const text = readlinkSync(current);
    current = canonicalFolder(isAbsolute(text) ? text : `${dirname(current)}/${text}`);
  }
  return current;
}

/** The path with no link among its folders, which need not all exist. */
export function canonicalFolder(path: string): string {
  const folder = dirname(path);
  if (folder === path) return path;
  return join(unlessRefused(() => realpathSync.native(folder)) ?? canonicalFolder(folder), basename(path));
}

/** The path with no link in any part of it. */
export const canonicalPath = (path: string): string =>
  unlessRefused(() => realpathSync.native(path)) ?? canonicalFolder(followLinks(path));

/** The folders above `path` that do not exist, outermost first. */
export function missingParents(path: string): string[] {
  const missing: string[] = [];
  for (let folder = dirname(path); !entryBehind(folder); folder = dirname(folder)) missing.unshift(folder);
  return missing;
}

/** Lends `use` a descriptor for reading. A pipe put in the file's place cannot make it wait. */
export const reading = <T>(path: string, use: (fd: number) => T): T =>
  withDescriptor(openSync(path, constants.O_RDONLY | constants.O_NONBLOCK), use);
