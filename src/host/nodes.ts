// Makes links, pipes and devices.
import { constants, linkSync, renameSync, rmSync, symlinkSync } from "node:fs";
import { dirname } from "node:path";
import { type Permissions, temporaryPath } from "./atomic-file.ts";
import { addon } from "./native/load.ts";
import { setPermissions } from "./permissions.ts";

const TYPE_BITS = {
  pipe: constants.S_IFIFO,
  "character device": constants.S_IFCHR,
  "block device": constants.S_IFBLK,
} as const;

export interface SpecialFile extends Permissions {
  readonly kind: keyof typeof TYPE_BITS;
  readonly major: number;
  readonly minor: number;
}

/** It is closed to all until it has its owner. */
export function makeSpecialFile(path: string, file: SpecialFile): void {
  addon().mknod(path, TYPE_BITS[file.kind], file.major, file.minor);
  setPermissions(path, file);
}

/** Linux packs a device's two numbers into one, with the low byte of the minor lowest. */
export const deviceNumbers = (device: number): [major: number, minor: number] => [
  (device >>> 8) & 0xfff,
  (device & 0xff) | ((device >>> 12) & 0xfff00),
];

/** Whatever `make` makes takes the place of a file or link at `path` in one step. */
function replaceWith(path: string, make: (draft: string) => void): void {
  const draft = temporaryPath(dirname(path));
  try {
    make(draft);
    renameSync(draft, path);
  } finally {
    rmSync(draft, { force: true });
  }
}

export const placeSymlink = (path: string, target: string, { uid, gid }: Permissions): void =>
  replaceWith(path, (draft) => {
    symlinkSync(target, draft);
    setPermissions(draft, { uid, gid });
  });

export const placeHardLink = (path: string, target: string): void =>
  replaceWith(path, (draft) => linkSync(target, draft));
