// What returners write: JSON, and files that no other user can redirect or, by default, read.
import { constants, fstatSync, ftruncateSync, lstatSync, openSync, readSync, statSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { dumpJson } from "../formats/json.ts";
import { withDescriptor, writeAtomically } from "../host/atomic-file.ts";
import { waitForLock } from "../host/lock.ts";
import { reachByOwnLinks } from "../host/user-file.ts";
import { Failure } from "../value/failure.ts";
import type { Value } from "../value/value.ts";

const FILE_MODE = 0o600;
const FOLDER_MODE = 0o700;
const NEWLINE = 0x0a;
const { O_APPEND, O_CREAT, O_NOFOLLOW, O_NONBLOCK, O_RDWR } = constants;

/** One line of ASCII. */
export const jsonText = (value: Value): string => dumpJson(value, { alwaysValid: true });

/** A file that is there keeps its owner and mode, so it must not be one that anybody could have put there. */
function checkFile(path: string, held: string, stat = lstatSync(held, { throwIfNoEntry: false })): boolean {
  if (!stat) return false;
  if (!stat.isFile()) throw new Failure(`${path} is not a regular file.`);
  if (stat.nlink > 1) throw new Failure(`${path} is a hard link.`);
  if (stat.uid !== process.geteuid?.() && statSync(dirname(held)).mode & 0o002)
    throw new Failure(`${path} belongs to user ${stat.uid}, and any user can add files there.`);
  return true;
}

export function replaceFile(path: string, text: string): void {
  reachByOwnLinks(path, { mode: FOLDER_MODE }, (held) => {
    writeAtomically(held, text, checkFile(path, held) ? {} : { mode: FILE_MODE });
  });
}

/** Whole or not at all, however many processes add lines at once. */
export function appendLine(path: string, line: string): void {
  reachByOwnLinks(path, { mode: FOLDER_MODE }, (held) => {
    // Before it is opened too, since opening a device can have effects.
    checkFile(path, held);
    withDescriptor(openSync(held, O_RDWR | O_APPEND | O_CREAT | O_NOFOLLOW | O_NONBLOCK, FILE_MODE), (fd) => {
      checkFile(path, held, fstatSync(fd));
      waitForLock(fd, path);
      const { size } = fstatSync(fd);
      // A writer that was killed may have left half a line.
      const last = Buffer.of(NEWLINE);
      if (size > 0) readSync(fd, last, 0, 1, size - 1);
      try {
        writeFileSync(fd, `${last[0] === NEWLINE ? "" : "\n"}${line}\n`);
      } catch (error) {
        ftruncateSync(fd, size);
        throw error;
      }
    });
  });
}
