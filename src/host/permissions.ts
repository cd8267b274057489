// Setting the owner and mode of what already exists, without being led astray by a link.
import { chmodSync, chownSync, constants, fstatSync, lchownSync, lstatSync, mkdirSync, openSync } from "node:fs";
import { errorCode } from "../value/failure.ts";
import { type Permissions, withDescriptor } from "./atomic-file.ts";
import { O_PATH } from "./handle.ts";

const UNCHANGED = -1;

/** Never follows a link, even one that was put at `path` a moment ago. A link has an owner but no mode. */
export function setPermissions(path: string | Buffer, { mode, uid, gid }: Permissions): void {
  withDescriptor(openSync(path, O_PATH | constants.O_NOFOLLOW), (fd) => {
    const held = `/proc/self/fd/${fd}`;
    const isLink = fstatSync(fd).isSymbolicLink();
    if (uid !== undefined || gid !== undefined) {
      if (isLink) lchownSync(path, uid ?? UNCHANGED, gid ?? UNCHANGED);
      else chownSync(held, uid ?? UNCHANGED, gid ?? UNCHANGED);
    }
    if (mode !== undefined && !isLink) chmodSync(held, mode);
  });
}

/** The folder is never more open than `permissions.mode`. */
export function makeFolder(path: string, permissions: Permissions): void {
  try {
    mkdirSync(path, permissions.mode === undefined ? 0o777 : 0o700);
  } catch (error) {
    // A parallel state may have made the same parent a moment ago.
    if (errorCode(error) !== "EEXIST" || !lstatSync(path).isDirectory()) throw error;
    return;
  }
  setPermissions(path, permissions);
}
