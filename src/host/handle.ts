// A hold on a file or folder that follows it through renames. It rests on Linux's O_PATH and /proc.
import { type BigIntStats, closeSync, constants, fstatSync, openSync, readlinkSync } from "node:fs";
import { errorCode } from "../value/failure.ts";

/** Opens without reading, so a FIFO cannot block and a device is not disturbed. */
export const O_PATH = 0o10000000;
const LEADS_NOWHERE = new Set(["ENOENT", "ENOTDIR", "ELOOP", "ENAMETOOLONG"]);

export class Handle implements Disposable {
  /** Names this very object, for this process only, wherever it has been moved. */
  readonly path: string;

  private constructor(private readonly fd: number) {
    this.path = `/proc/self/fd/${fd}`;
  }

  /** Follows symbolic links. Undefined if the path leads nowhere. */
  static open(path: string): Handle | undefined {
    try {
      return new Handle(openSync(path, O_PATH));
    } catch (error) {
      if (LEADS_NOWHERE.has(errorCode(error) ?? "")) return undefined;
      throw error;
    }
  }

  /** A symbolic link is held itself. */
  static itself(path: string): Handle {
    return new Handle(openSync(path, O_PATH | constants.O_NOFOLLOW));
  }

  /** Fails if a symbolic link, or anything else, is in the folder's place. */
  static folder(path: string | Buffer): Handle {
    return new Handle(openSync(path, O_PATH | constants.O_NOFOLLOW | constants.O_DIRECTORY));
  }

  stat(): BigIntStats {
    return fstatSync(this.fd, { bigint: true });
  }

  /** Where the object is now, with no symbolic link in the way. */
  realPath(): string {
    return readlinkSync(this.path);
  }

  /** Lends `use` a descriptor for reading. */
  reading<T>(use: (fd: number) => T): T {
    const fd = openSync(this.path, constants.O_RDONLY | constants.O_NONBLOCK);
    try {
      return use(fd);
    } finally {
      closeSync(fd);
    }
  }

  [Symbol.dispose](): void {
    closeSync(this.fd);
  }
}
