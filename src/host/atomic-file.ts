// Writing files so that a reader, or a crash, finds the old content or the new and nothing between.
import {
  closeSync,
  constants,
  fchmodSync,
  fchownSync,
  fstatSync,
  fsyncSync,
  lstatSync,
  openSync,
  readSync,
  renameSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { limits } from "../config/limits.ts";
import { errorCode } from "../value/failure.ts";
import { inheritAttributes } from "./extended-attributes.ts";
import { syncFolder } from "./private-files.ts";
import { unlessRefused } from "./system-file.ts";

/** A large file is named instead of held, and is copied in pieces. */
export type Content = string | Uint8Array | { readonly copyOf: string };

/** What is left out stays as it is, or for a new file follows the umask and the process. */
export interface Permissions {
  readonly mode?: number | undefined;
  readonly uid?: number | undefined;
  readonly gid?: number | undefined;
}

export const MODE_BITS = 0o7777;
const PRIVATE = 0o600;

export const defaultFileMode = (): number => 0o666 & ~process.umask();

export const temporaryPath = (folder: string, suffix = ""): string =>
  join(folder, `.saltbox-${crypto.randomUUID()}${suffix}`);

/** How a file is finished once its content is written. */
interface Finish extends Permissions {
  /** The file whose ACL and other extended attributes it takes over. */
  readonly heirOf?: string | undefined;
  readonly isDurable?: boolean;
}

/**
 * Replaces `path` itself, even if it is a symbolic link. A file that was there hands on its owner, mode, ACL and
 * extended attributes. The content is on disk when this returns.
 */
export function writeAtomically(path: string, content: Content, permissions: Permissions = {}): void {
  const present = lstatSync(path, { throwIfNoEntry: false });
  const old = present?.isFile() ? present : undefined;
  const { mode = old ? old.mode & MODE_BITS : defaultFileMode(), uid = old?.uid, gid = old?.gid } = permissions;
  const folder = dirname(path);
  const finish = { mode, uid, gid, isDurable: true };
  using temporary = new TemporaryFile(folder, "", content, { ...finish, heirOf: old && path });
  try {
    renameSync(temporary.path, path);
  } catch (error) {
    if (errorCode(error) !== "EBUSY") throw error;
    // A mount point, such as a container's /etc/hosts, can only be rewritten in place.
    const flags = constants.O_WRONLY | constants.O_TRUNC | constants.O_NOFOLLOW;
    withDescriptor(openSync(path, flags), (fd) => fill(fd, { copyOf: temporary.path }, finish));
  }
  // Some file systems cannot sync a folder, and some folders can be written but not read.
  unlessRefused(() => syncFolder(folder));
}

/** A new file with a random name. It is private until it is complete, and is removed at the end of its scope. */
export class TemporaryFile implements Disposable {
  readonly path: string;

  constructor(folder: string, suffix: string, content: Content, finish: Finish) {
    this.path = temporaryPath(folder, suffix);
    writeNewFile(this.path, content, finish);
  }

  [Symbol.dispose](): void {
    rmSync(this.path, { force: true });
  }
}

/** The file is private until it is complete, and is removed if it cannot be completed. */
export function writeNewFile(path: string, content: Content, finish: Finish): void {
  const fd = openSync(path, "wx", PRIVATE);
  try {
    withDescriptor(fd, () => fill(fd, content, finish));
  } catch (error) {
    rmSync(path, { force: true });
    throw error;
  }
}

export function withDescriptor<T>(fd: number, use: (fd: number) => T): T {
  try {
    return use(fd);
  } finally {
    closeSync(fd);
  }
}

function fill(fd: number, content: Content, { mode, uid, gid, heirOf, isDurable }: Finish): void {
  if (typeof content === "string" || content instanceof Uint8Array) writeFileSync(fd, content);
  else withDescriptor(openSync(content.copyOf, "r"), (source) => copy(source, fd));
  const own = fstatSync(fd);
  // The owner goes first, since changing it clears the set-ID bits and the capabilities.
  if ((uid ?? own.uid) !== own.uid || (gid ?? own.gid) !== own.gid) fchownSync(fd, uid ?? own.uid, gid ?? own.gid);
  if (heirOf !== undefined) inheritAttributes(heirOf, `/proc/self/fd/${fd}`, mode ?? PRIVATE);
  if (mode !== undefined) fchmodSync(fd, mode);
  if (isDurable) fsyncSync(fd);
}

function copy(source: number, destination: number): void {
  const piece = Buffer.allocUnsafe(limits.chunkBytes);
  for (let count = readSync(source, piece); count > 0; count = readSync(source, piece)) {
    writeFileSync(destination, piece.subarray(0, count));
  }
}
