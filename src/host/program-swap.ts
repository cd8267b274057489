// The files of one minion's upgrade. The new program waits beside the installed one, which it replaces only at the end.
import { copyFileSync, existsSync, linkSync, mkdirSync, renameSync, rmSync, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { hashBytes } from "../files/hash.ts";
import { MODE_BITS, TemporaryFile } from "./atomic-file.ts";
import { tryLockFile } from "./daemon.ts";
import { syncFolder } from "./private-files.ts";

export function isSameFile(a: string, b: string): boolean {
  const [first, second] = [a, b].map((path) => statSync(path, { bigint: true, throwIfNoEntry: false }));
  return first !== undefined && first.ino === second?.ino && first.dev === second.dev;
}

export class ProgramSwap {
  readonly staged: string;
  readonly previous: string;
  private readonly folder: string;

  constructor(
    readonly program: string,
    private readonly dataDir: string,
  ) {
    // Several minions may run from one file.
    this.folder = join(dirname(program), `.saltbox-upgrade-${hashBytes(Buffer.from(dataDir)).slice(0, 12)}`);
    this.staged = join(this.folder, basename(program));
    this.previous = `${program}.previous`;
  }

  /** The job holds it from before it stages until it knows the outcome. */
  tryLock(): Disposable | undefined {
    return tryLockFile(join(this.dataDir, "upgrade.lock"));
  }

  /** The copy is on disk, with the owner, mode and extended attributes of `model`. */
  stage(source: string, model: string): void {
    this.discard();
    mkdirSync(this.folder);
    const { mode, uid, gid } = statSync(model);
    const finish = { mode: mode & MODE_BITS, uid, gid, heirOf: model, isDurable: true };
    using copy = new TemporaryFile(this.folder, "", { copyOf: source }, finish);
    renameSync(copy.path, this.staged);
  }

  /** If it throws, the installed program is as it was. */
  commit(keepsPrevious: boolean): void {
    if (keepsPrevious) {
      const kept = `${this.staged}.previous`;
      try {
        linkSync(this.program, kept);
      } catch {
        copyFileSync(this.program, kept);
      }
      renameSync(kept, this.previous);
    }
    renameSync(this.staged, this.program);
    this.sync();
  }

  restore(): void {
    renameSync(this.previous, this.program);
    this.sync();
  }

  /** Says whether there was anything. */
  discard(): boolean {
    if (!existsSync(this.folder)) return false;
    rmSync(this.folder, { recursive: true, force: true });
    return true;
  }

  private sync(): void {
    try {
      syncFolder(dirname(this.program));
    } catch {
      // The rename has happened. At worst a power cut brings back the file from before it, which is whole.
    }
  }
}
