// Checks a role's folders: who may use them, and the room on their disks.
import { constants, type Stats } from "node:fs";
import { access, stat, statfs } from "node:fs/promises";
import { dirname } from "node:path";
import { limits } from "../../config/limits.ts";
import type { MasterConfig } from "../../config/master.ts";
import type { MinionConfig } from "../../config/minion.ts";
import { errorCode } from "../../value/failure.ts";
import { keyPairPath, pinnedKeyPath } from "../../wire/link-keys.ts";
import { type Finding, fault, faultFrom, inTime, ok, together, warning } from "./finding.ts";

type Config = MasterConfig | MinionConfig;

const AS_OWNER = "Run saltbox as root, or as the user that runs the daemon.";

/** The path itself, or the nearest above it that exists. */
async function nearest(path: string): Promise<{ path: string; stats: Stats }> {
  try {
    return { path, stats: await stat(path) };
  } catch (error) {
    if (path === "/" || !["ENOENT", "ENOTDIR", "EACCES"].includes(errorCode(error) ?? "")) throw error;
    return nearest(dirname(path));
  }
}

const each = (paths: readonly string[], check: (path: string) => Promise<Finding | undefined>) =>
  Promise.all(
    paths.map((path) =>
      inTime(path, check(path)).catch((error) => faultFrom(error, "Check that file system's mount and disk.")),
    ),
  );

export async function checkPermissions(config: Config, isRunning: boolean): Promise<Finding> {
  const { pki_dir, data_dir, sock_dir, cachedir, log_file } = config;
  const troubles = await Promise.all([
    each([pki_dir, data_dir, sock_dir, cachedir], (folder) => folderTrouble(folder, isRunning)),
    // Keys may be handed in on a read-only mount.
    each([keyPairPath(pki_dir), data_dir, sock_dir, cachedir, ...(log_file ? [log_file] : [])], writeTrouble(pki_dir)),
    each([keyPairPath(pki_dir)], (path) => fileTrouble(path, 0o077, "read or change")),
    each([pinnedKeyPath(pki_dir)], (path) => fileTrouble(path, 0o022, "change")),
  ]);
  return together(troubles.flat(), ok("Keys, data, cache and socket are closed to other users."));
}

async function folderTrouble(folder: string, isRunning: boolean): Promise<Finding | undefined> {
  const { path, stats } = await nearest(folder);
  if (!stats.isDirectory()) return fault(`${path} is a file, where a folder must be.`, "Move it away.");
  if (path !== folder) return undefined;
  const user = process.geteuid?.();
  if (stats.uid !== user && !isRunning)
    return fault(`${path} belongs to user ${stats.uid}.`, `Run saltbox as that user, or run: chown -R ${user} ${path}`);
  if (stats.mode & 0o022) return fault(`Other users can write to ${path}.`, `Run: chmod 700 ${path}`);
  return stats.mode & 0o077 ? warning(`Other users can look into ${path}.`, `Run: chmod 700 ${path}`) : undefined;
}

const writeTrouble = (pkiDir: string) => async (wanted: string) => {
  const { path } = await nearest(wanted);
  if (path === keyPairPath(pkiDir)) return undefined;
  const code = await access(path, constants.W_OK).catch(errorCode);
  if (!code) return undefined;
  return fault(`Cannot write to ${path} (${code}).`, code === "EROFS" ? "Mount it read-write." : AS_OWNER);
};

async function fileTrouble(file: string, bits: number, verb: string): Promise<Finding | undefined> {
  const { path, stats } = await nearest(file);
  return path === file && stats.mode & bits
    ? fault(`Other users can ${verb} ${file}.`, `Run: chmod 600 ${file}`)
    : undefined;
}

export async function checkDisk({ data_dir, cachedir }: Config, remedy: string): Promise<Finding> {
  let least = Infinity;
  const troubles = await each([data_dir, cachedir], async (folder) => {
    const { blocks, bfree, bavail, bsize, files, ffree } = await statfs((await nearest(folder)).path);
    // A file system with no fixed size reports no blocks, or no inodes, at all.
    const free = blocks === 0 ? Infinity : (process.geteuid?.() === 0 ? bfree : bavail) * bsize;
    least = Math.min(least, free);
    if (files > 0 && ffree === 0) return fault(`The disk of ${folder} has no inodes left.`, "Remove files from it.");
    if (free >= limits.doctorDiskBytesLow) return undefined;
    return (free < limits.doctorDiskBytesMin ? fault : warning)(
      `The disk of ${folder} has ${sizeText(free)} free.`,
      remedy,
    );
  });
  return together(troubles, ok(least === Infinity ? "The disk has no fixed size." : `${sizeText(least)} is free.`));
}

const sizeText = (bytes: number): string =>
  bytes < 2 ** 30 ? `${Math.floor(bytes / 2 ** 20)} MiB` : `${(bytes / 2 ** 30).toFixed(1)} GiB`;
