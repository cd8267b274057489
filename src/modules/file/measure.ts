// Functions that give the system's raw figures for a path.
import { accessSync, constants } from "node:fs";
import { defineFunction } from "../../declare/function.ts";
import { statOf } from "../../host/entry.ts";
import { addon } from "../../host/native/load.ts";
import { deviceNumbers } from "../../host/nodes.ts";
import { systemFolder, unlessRefused } from "../../host/system-file.ts";
import { arg } from "../../value/arg.ts";
import { dict, Float } from "../../value/value.ts";
import { anyPath, managedPath } from "./arguments.ts";
import { descendants, expandGlob } from "./tree.ts";

const example = "/var/log";
const path = managedPath("The path.");
const RIGHTS = { f: constants.F_OK, r: constants.R_OK, w: constants.W_OK, x: constants.X_OK };

export const access = defineFunction({
  doc: "Return whether the minion may use a path in some way.",
  example: "/etc/shadow r",
  args: { path, mode: arg.oneOf("To find, read, write or execute it.", ["f", "r", "w", "x"]) },
  run: (args) =>
    unlessRefused(() => {
      accessSync(args.path, RIGHTS[args.mode]);
      return true;
    }) ?? false,
});

export const lstat = defineFunction({
  doc: "Return what lstat(2) says of a path, or an empty mapping if it is not there.",
  example,
  args: { path },
  run(args) {
    const stat = unlessRefused(() => statOf(args.path, false));
    if (!stat) return dict();
    return dict({
      st_atime: new Float(stat.atimeMs / 1000),
      st_ctime: new Float(stat.ctimeMs / 1000),
      st_gid: stat.gid,
      st_mode: stat.mode,
      st_mtime: new Float(stat.mtimeMs / 1000),
      st_nlink: stat.nlink,
      st_size: stat.size,
      st_uid: stat.uid,
    });
  },
});

export const statvfs = defineFunction({
  doc: "Return what statvfs(3) says of the file system that holds a path.",
  example,
  args: { path },
  run: (args) => dict(addon().statvfs(args.path)),
});

export const diskusage = defineFunction({
  doc: "Return the bytes in a file, or in all the files below a directory. A file with several names counts once.",
  example,
  args: { path: anyPath("The path.") },
  run(args) {
    const sizes = new Map<string, number>();
    for (const each of [args, ...descendants(args.path, Infinity, systemFolder)]) {
      const stat = unlessRefused(() => statOf(each.path, true));
      if (stat?.isFile()) sizes.set(`${stat.dev}:${stat.ino}`, stat.size);
    }
    return [...sizes.values()].reduce((sum, size) => sum + size, 0);
  },
});

export const is_hardlink = defineFunction({
  doc: "Return whether a file has more than one name.",
  example: "/usr/bin/perl",
  args: { path },
  run: (args) => (statOf(args.path, false)?.nlink ?? 0) > 1,
});

export const get_devmm = defineFunction({
  doc: "Return a device's major and minor numbers, or two zeros for anything else.",
  example: "/dev/null",
  args: { name: anyPath("The path.") },
  run: ({ name }) => deviceNumbers(statOf(name, true)?.rdev ?? 0),
});

export const path_exists_glob = defineFunction({
  doc: "Return whether any path fits a glob.",
  example: "'/etc/nginx/conf.d/*.conf'",
  args: { path: anyPath("The glob.") },
  run: (args) => expandGlob(args.path).length > 0,
});
