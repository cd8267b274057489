// Files in folders that a user controls. Root must not be led by that user's links to read or write anything else.
import { closeSync, constants, fstatSync, lstatSync, openSync, readFileSync, readlinkSync } from "node:fs";
import { limits } from "../config/limits.ts";
import { Failure } from "../value/failure.ts";
import { ownIds } from "./accounts.ts";
import { type Permissions, withDescriptor, writeAtomically } from "./atomic-file.ts";
import { O_PATH } from "./handle.ts";
import { makeFolder } from "./permissions.ts";

/** The kernel gives up after as many. */
const LINKS_MAX = 40;
const FOLDER_FLAGS = O_PATH | constants.O_DIRECTORY | constants.O_NOFOLLOW;

/** For what does not exist yet. What does keeps its owner and mode. */
export interface Newcomers {
  readonly file: Permissions;
  readonly folder: Permissions;
}

const partsOf = (path: string): string[] => path.split("/").filter(Boolean);

/**
 * Walks to the file one held folder at a time, so that nothing can be swapped on the way, and lends `use` a path to it
 * that is not a link. A user's link may only end in a folder of that user's. Missing folders are made if `folder` is
 * given; otherwise they end the walk.
 */
function reach<T>(
  path: string,
  folder: Permissions | undefined,
  use: (held: string) => T,
  trustsUsers = true,
): T | undefined {
  const ahead = partsOf(path);
  const linkOwners: number[] = [];
  let fd = openSync("/", FOLDER_FLAGS);
  const enter = (next: string) => {
    const left = fd;
    fd = openSync(next, FOLDER_FLAGS);
    closeSync(left);
  };
  const checkLinks = () => {
    const trusted = [0, ownIds().uid, fstatSync(fd).uid];
    if (linkOwners.every((owner) => trusted.includes(owner))) return;
    throw new Failure(`${path} leads through a user's symbolic link to a folder that is not that user's.`);
  };
  try {
    for (let name = ahead.shift(); name !== undefined; name = ahead.shift()) {
      const held = `/proc/self/fd/${fd}/${name}`;
      const stat = lstatSync(held, { throwIfNoEntry: false });
      if (stat?.isSymbolicLink()) {
        if (linkOwners.push(stat.uid) > LINKS_MAX) throw new Failure(`${path} is a loop of symbolic links.`);
        if (!trustsUsers && stat.uid !== 0 && stat.uid !== ownIds().uid)
          throw new Failure(`${path} leads through a symbolic link of user ${stat.uid}.`);
        const target = readlinkSync(held);
        if (target.startsWith("/")) enter("/");
        ahead.unshift(...partsOf(target));
        continue;
      }
      if (!stat || ahead.length === 0) checkLinks();
      if (ahead.length === 0) return use(held);
      if (!stat?.isDirectory() && !folder) return undefined;
      if (!stat && folder) makeFolder(held, ahead.length === 1 ? folder : { mode: 0o755 });
      else if (!stat?.isDirectory()) throw new Failure(`${path} cannot exist, since ${name} is not a folder.`);
      enter(held);
    }
    throw new Failure(`${path} is not a regular file.`);
  } catch (error) {
    // A held folder's name in /proc would mean nothing to the reader.
    if (error instanceof Error) error.message = error.message.replace(/\/proc\/self\/fd\/[^']*/g, () => path);
    throw error;
  } finally {
    closeSync(fd);
  }
}

/** For a file that is not a user's, so that only root's links and our own are followed. */
export const reachByOwnLinks = (path: string, folder: Permissions, use: (held: string) => void): void =>
  reach(path, folder, use, false);

/** Undefined if there is no file. Bytes that are not UTF-8 are replaced, so that they cannot hold up a change. */
export const readUserFile = (path: string): string | undefined =>
  reach(path, undefined, (held) => {
    if (!lstatSync(held, { throwIfNoEntry: false })) return undefined;
    return withDescriptor(openSync(held, constants.O_RDONLY | constants.O_NONBLOCK | constants.O_NOFOLLOW), (fd) => {
      const stat = fstatSync(fd);
      if (!stat.isFile()) throw new Failure(`${path} is not a regular file.`);
      if (stat.size > limits.sourceBytesMax) throw new Failure(`${path} has more than ${limits.sourceBytesMax} bytes.`);
      return new TextDecoder().decode(readFileSync(fd));
    });
  });

export function writeUserFile(path: string, content: string, { file, folder }: Newcomers): void {
  reach(path, folder, (held) => {
    writeAtomically(held, content, lstatSync(held, { throwIfNoEntry: false })?.isFile() ? {} : file);
  });
}
