// Waits for the kernel's lock on a file or folder that jobs change one at a time.
import { openSync } from "node:fs";
import { limits } from "../config/limits.ts";
import { Failure } from "../value/failure.ts";
import { withDescriptor } from "./atomic-file.ts";
import { addon } from "./native/load.ts";

const RETRY_MS = 10;

/** The lock is held until `fd` is closed. `path` is what it guards. */
export function waitForLock(fd: number, path: string): void {
  for (const pauseMs of pausesUntilLocked(fd, path)) Bun.sleepSync(pauseMs);
}

/** For a file that is replaced at each change, and so cannot bear the lock itself. `path` is what the lock guards. */
export const withFolderLocked = <T>(folder: string, path: string, change: () => T): T =>
  withDescriptor(openSync(folder, "r"), (fd) => {
    waitForLock(fd, path);
    return change();
  });

export async function whenLocked(fd: number, path: string): Promise<void> {
  for (const pauseMs of pausesUntilLocked(fd, path)) await Bun.sleep(pauseMs);
}

function* pausesUntilLocked(fd: number, path: string): Generator<number> {
  const deadline = performance.now() + limits.changeLockMsMax;
  while (!addon().tryLock(fd)) {
    if (performance.now() > deadline) throw new Failure(`Another job is still changing ${path}. Try again.`);
    yield RETRY_MS;
  }
}
