// A small file system that a test can fill. It lives in a mount namespace of its own, which ends with its processes.
import { mkdirSync, rmSync, statfsSync, writeFileSync } from "node:fs";
import { isRoot, runProcess } from "./binary.ts";
import { type Daemon, Running } from "./fleet.ts";

export const canMount =
  isRoot && (await runProcess(["unshare", "--mount", "mount", "-t", "tmpfs", "tmpfs", "/mnt"])).status === 0;

export class SmallDisk implements AsyncDisposable {
  private constructor(
    private readonly holder: Running,
    private readonly folder,
  ) {}

  /** From its next start, the daemon has its data folder on this disk. */
  static async under(daemon: Daemon, bytes) {
    const folder = daemon.dataDir;
    mkdirSync(folder, { recursive: true });
    const script = `mount -t tmpfs -o size=${bytes},mode=700 tmpfs "$0" && echo mounted >&2 && exec sleep 7200`;
    const holder = new Running(["unshare", "--mount", "sh", "-c", script, folder]);
    await holder.says("mounted");
    daemon.launcher = ["nsenter", `--mount=/proc/${holder.pid}/ns/mnt`];
    return new SmallDisk(holder, folder);
  }

  /** As the test sees it, from outside the namespace. */
  path(name) {
    return `/proc/${this.holder.pid}/root${this.folder}/${name}`;
  }

  get freeBytes() {
    const { bfree, bsize } = statfsSync(this.path(""));
    return bfree * bsize;
  }

  fill() {
    try {
      // More than fits, since a daemon may take or free some room meanwhile.
      writeFileSync(this.path("filler"), new Uint8Array(this.freeBytes + 2 ** 20), { flag: "a" });
    } catch (error) {
      if (error.code !== "ENOSPC") throw error;
    }
  }

  free() {
    rmSync(this.path("filler"));
  }

  async [Symbol.asyncDispose]() {
    await this.holder.stop("SIGKILL");
  }
}
