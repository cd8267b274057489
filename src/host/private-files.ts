// Folders, files and socket paths that only their owner can use.
import {
  closeSync,
  constants,
  fsyncSync,
  linkSync,
  mkdirSync,
  openSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { basename, dirname } from "node:path";
import { errorCode, Failure } from "../value/failure.ts";

/** Refuses a folder in which another user could have planted files. */
export function ensurePrivateFolder(path: string): void {
  try {
    mkdirSync(dirname(path), { recursive: true, mode: 0o755 });
    mkdirSync(path, { recursive: true, mode: 0o700 });
  } catch (error) {
    throw new Failure(
      `Cannot create ${path} (${errorCode(error)}). Run as root, or give --root-dir a folder of your own.`,
    );
  }
  const { uid, mode } = statSync(path);
  if (uid !== process.geteuid?.()) {
    throw new Failure(`${path} belongs to user ${uid}. Run as that user, or give --root-dir a folder of your own.`);
  }
  if (mode & 0o022) throw new Failure(`Other users can write to ${path}. Run: chmod 700 ${path}`);
}

/** Durably and atomically. A file that already exists is left as it is. */
export function createPrivateFile(path: string, content: string): void {
  const temporary = `${path}.${crypto.randomUUID()}`;
  try {
    writeFileSync(temporary, content, { mode: 0o600, flag: "wx", flush: true });
    linkSync(temporary, path);
    syncFolder(dirname(path));
  } catch (error) {
    if (errorCode(error) !== "EEXIST") throw error;
  } finally {
    rmSync(temporary, { force: true });
  }
}

export function syncFolder(path: string): void {
  const fd = openSync(path, constants.O_RDONLY | constants.O_DIRECTORY);
  try {
    fsyncSync(fd);
  } finally {
    closeSync(fd);
  }
}

/** The kernel takes 107 bytes of a socket's path. */
const SOCKET_PATH_BYTES_MAX = 100;

/** A name for the socket that is short enough to bind or connect to, for as long as it is held. */
export function shortSocketPath(path: string): { readonly path: string } & Disposable {
  if (Buffer.byteLength(path) <= SOCKET_PATH_BYTES_MAX) return { path, [Symbol.dispose]() {} };
  const fd = openSync(dirname(path), constants.O_RDONLY | constants.O_DIRECTORY);
  return { path: `/proc/self/fd/${fd}/${basename(path)}`, [Symbol.dispose]: () => closeSync(fd) };
}
