// What the kernel has mounted, and what it swaps to.
import { basename } from "node:path";
import { addon } from "./native/load.ts";
import { systemText } from "./system-file.ts";

/** The kernel and fstab write white space and backslashes in octal. */
export const unescapeField = (text: string): string =>
  text.replace(/\\([0-7]{3})/g, (_, octal: string) => String.fromCharCode(Number.parseInt(octal, 8)));

export const escapeField = (text: string): string =>
  text.replace(/[ \t\n\\]/g, (mark) => `\\${mark.charCodeAt(0).toString(8).padStart(3, "0")}`);

const rowsOf = (path: string): string[][] =>
  (systemText(path)?.split("\n") ?? []).map((line) => line.split(/[ \t]+/).map(unescapeField));

export type Mount = ReturnType<typeof activeMounts>[number];

/** In the order of mounting, so the last one at a path is the one that is seen. */
export const activeMounts = () =>
  rowsOf("/proc/self/mountinfo").map((row) => {
    const [mountid = "", parentid = "", numbers = "", root = "", path = "", opts = ""] = row;
    const [major = "", minor = ""] = numbers.split(":");
    const described = row.slice(row.indexOf("-", 6) + 1);
    const [fstype = "", device = ""] = described;
    const superopts = described.at(-1)?.split(",") ?? [];
    return { path, mountid, parentid, major, minor, root, opts: opts.split(","), fstype, device, superopts };
  });

/** Other names for what is mounted: the device that its number stands for, and the file behind a loop device. */
export function deviceAliases({ major, minor, device }: Mount): string[] {
  const node = /^DEVNAME=(.+)/m.exec(systemText(`/sys/dev/block/${major}:${minor}/uevent`) ?? "")?.[1];
  const image = systemText(`/sys/block/${basename(device)}/loop/backing_file`);
  return [...(node ? [`/dev/${node}`] : []), ...(image ? [image] : [])];
}

export const activeSwaps = () =>
  new Map(
    rowsOf("/proc/swaps")
      .slice(1)
      .map(([path = "", type, size, used, priority]) => [path, { type, size, used, priority }]),
  );

/** In bytes, for the file system that holds a path. `available` leaves out what is reserved for root. */
export function spaceAt(path: string): { total: number; used: number; available: number } {
  const { f_frsize: unit = 0, f_blocks: total = 0, f_bfree: free = 0, f_bavail: available = 0 } = addon().statvfs(path);
  return { total: total * unit, used: (total - free) * unit, available: available * unit };
}
