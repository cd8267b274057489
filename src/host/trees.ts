// Changes to whole trees. Each folder is held open while it is worked in, so a link put in its place leads nowhere.
import { lstatSync, lutimesSync, readdirSync, readlinkSync, renameSync, rmdirSync, unlinkSync } from "node:fs";
import { basename, dirname } from "node:path";
import { errorCode, Failure } from "../value/failure.ts";
import { MODE_BITS, type Permissions, writeAtomically } from "./atomic-file.ts";
import { canonicalFolder, kindOf, statOf } from "./entry.ts";
import { Handle } from "./handle.ts";
import { deviceNumbers, makeSpecialFile, placeSymlink } from "./nodes.ts";
import { makeFolder, setPermissions } from "./permissions.ts";

const swapped = (path: string) => new Failure(`${path} was moved or replaced by a link while it was being changed.`);

/** For a path that had no link among its folders when it was observed: lends `use` a name that still has none. */
export function pinned<T>(path: string, use: (held: string) => T): T {
  using folder = Handle.open(dirname(path));
  if (folder?.realPath() !== dirname(path)) throw swapped(dirname(path));
  return use(`${folder.path}/${basename(path)}`);
}

/** Names are bytes, since not every one is UTF-8. */
function forEachIn(path: string | Buffer, visit: (child: Buffer) => void): void {
  using folder = Handle.folder(path);
  const prefix = Buffer.from(`${folder.path}/`);
  for (const name of readdirSync(folder.path, "buffer")) visit(Buffer.concat([prefix, name]));
}

/** Removes a file, a link, or a folder with all that is in it. */
export function removeTree(path: string | Buffer): void {
  try {
    if (lstatSync(path).isDirectory()) {
      forEachIn(path, removeTree);
      rmdirSync(path);
    } else unlinkSync(path);
  } catch (error) {
    if (errorCode(error) !== "ENOENT") throw error;
  }
}

/** Gives `path` and all below it an owner, keeping the modes. Says whether anything changed. */
export function ownTree(path: string | Buffer, { uid, gid }: Permissions): boolean {
  const stat = lstatSync(path, { throwIfNoEntry: false });
  if (!stat) return false;
  let hasChanged = (uid ?? stat.uid) !== stat.uid || (gid ?? stat.gid) !== stat.gid;
  if (hasChanged) setPermissions(path, { uid, gid, mode: stat.mode & MODE_BITS });
  if (stat.isDirectory()) {
    forEachIn(path, (child) => {
      hasChanged = ownTree(child, { uid, gid }) || hasChanged;
    });
  }
  return hasChanged;
}

function refuseNesting(from: string, to: string): void {
  if (`${canonicalFolder(to)}/`.startsWith(`${canonicalFolder(from)}/`.replace("//", "/"))) {
    throw new Failure(`${from} cannot be put at ${to}, which is within it.`);
  }
}

/**
 * Copies with modes and times, links as links, into folders that may exist already. What `permissions` leaves out is
 * the original's; its mode is for the top alone.
 */
export function copyTree(from: string, to: string, permissions: Permissions): void {
  refuseNesting(from, to);
  copyEntry(from, to, permissions);
}

function copyEntry(from: string, to: string, asked: Permissions): void {
  using original = Handle.itself(from);
  const stat = original.stat();
  const { uid = Number(stat.uid), gid = Number(stat.gid), mode = Number(stat.mode) & MODE_BITS } = asked;
  const kind = kindOf(stat);
  if (kind === "socket") return;
  if (kind === "directory") {
    makeFolder(to, { mode: 0o700 });
    using copy = Handle.folder(to);
    for (const name of readdirSync(original.path)) {
      copyEntry(`${original.path}/${name}`, `${copy.path}/${name}`, { uid: asked.uid, gid: asked.gid });
    }
    setPermissions(to, { uid, gid, mode });
  } else if (kind === "file") writeAtomically(to, { copyOf: original.path }, { uid, gid, mode });
  else if (kind === "link") placeSymlink(to, readlinkSync(from), { uid, gid });
  else {
    const [major, minor] = deviceNumbers(Number(stat.rdev));
    makeSpecialFile(to, { kind, major, minor, uid, gid, mode });
  }
  lutimesSync(to, stat.atime, stat.mtime);
}

/** A rename, or between file systems a copy and then a removal. */
export function moveTree(from: string, to: string): void {
  try {
    renameSync(from, to);
  } catch (error) {
    if (errorCode(error) !== "EXDEV") throw error;
    copyTree(from, to, {});
    removeTree(from);
  }
}

/**
 * Moves what is in the folder `from` into the folder `to`, merging folders and replacing the rest. A folder that exists
 * takes its twin's owner, mode and times if `adopts` says so of its relative path.
 */
export function mergeTree(from: string, to: string, adopts: (relative: string) => boolean, relative = ""): void {
  const { uid, gid, mode, atime, mtime } = lstatSync(from);
  using folder = Handle.folder(to);
  for (const entry of readdirSync(from, { withFileTypes: true })) {
    const [source, destination] = [`${from}/${entry.name}`, `${folder.path}/${entry.name}`];
    const below = relative === "" ? entry.name : `${relative}/${entry.name}`;
    const present = statOf(destination, false);
    if (present && present.isDirectory() !== entry.isDirectory()) {
      throw new Failure(`${folder.realPath()}/${entry.name} is a ${kindOf(present)}, and is in the way.`);
    }
    if (present?.isDirectory()) mergeTree(source, destination, adopts, below);
    else moveTree(source, destination);
  }
  if (!adopts(relative)) return;
  setPermissions(to, { uid, gid, mode: mode & MODE_BITS });
  lutimesSync(to, atime, mtime);
}
