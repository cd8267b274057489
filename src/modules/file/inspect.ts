// Functions that say what is at a path.
import { readdirSync, readlinkSync, type Stats } from "node:fs";
import { defineFunction } from "../../declare/function.ts";
import { groupName, userName } from "../../host/accounts.ts";
import { MODE_BITS } from "../../host/atomic-file.ts";
import { canonicalPath, type EntryKind, kindOf, statOf } from "../../host/entry.ts";
import { unlessRefused } from "../../host/system-file.ts";
import { arg } from "../../value/arg.ts";
import { Failure } from "../../value/failure.ts";
import { dict, Float, type Value } from "../../value/value.ts";
import { anyPath, managedPath, modeText } from "./arguments.ts";
import { ALGORITHMS, hasDigest, hashFile, parseDigest } from "./digest.ts";

const example = "/etc/hosts";
const path = anyPath("The path.");
const form = arg.oneOf("The algorithm.", ALGORITHMS).default("sha256");
const follow_symlinks = arg.boolean("Describe what a link leads to, instead of the link.").default(true);

const kindTest = (doc: string, kind: EntryKind) =>
  defineFunction({
    doc,
    example,
    args: { path },
    run(args) {
      const stat = unlessRefused(() => statOf(args.path, kind !== "link"));
      return stat !== undefined && kindOf(stat) === kind;
    },
  });

export const file_exists = kindTest("Return whether a path leads to a regular file.", "file");
export const directory_exists = kindTest("Return whether a path leads to a directory.", "directory");
export const is_link = kindTest("Return whether a path is a symbolic link.", "link");
export const is_fifo = kindTest("Return whether a path leads to a named pipe.", "pipe");
export const is_chrdev = kindTest("Return whether a path leads to a character device.", "character device");
export const is_blkdev = kindTest("Return whether a path leads to a block device.", "block device");

/** A link that leads nowhere is described itself. */
function existing(at: string, followsLinks: boolean): Stats {
  const stat = statOf(at, followsLinks) ?? statOf(at, false);
  if (!stat) throw new Failure(`Path not found: ${at}`);
  return stat;
}

const attribute = (doc: string, pick: (stat: Stats) => Value) =>
  defineFunction({
    doc,
    example,
    args: { path, follow_symlinks },
    run: (args) => pick(existing(args.path, args.follow_symlinks)),
  });

export const get_user = attribute("Return the name of a path's owner.", ({ uid }) => userName(uid));
export const get_group = attribute("Return the name of a path's group.", ({ gid }) => groupName(gid));
export const get_uid = attribute("Return the number of a path's owner.", ({ uid }) => uid);
export const get_gid = attribute("Return the number of a path's group.", ({ gid }) => gid);
export const get_mode = attribute("Return a path's mode, as four octal digits.", ({ mode }) =>
  modeText(mode & MODE_BITS),
);

const SALT_TYPES: Readonly<Record<EntryKind, string>> = {
  "block device": "block",
  "character device": "char",
  directory: "dir",
  file: "file",
  link: "link",
  pipe: "pipe",
  socket: "socket",
};

export const stats = defineFunction({
  doc: "Return a path's type, owner, mode, size and times.",
  example,
  args: {
    path,
    hash_type: arg.oneOf("Add this hash of the content, as `sum`.", ALGORITHMS).optional(),
    follow_symlinks,
  },
  run(args) {
    const stat = existing(args.path, args.follow_symlinks);
    return dict({
      inode: stat.ino,
      uid: stat.uid,
      gid: stat.gid,
      group: groupName(stat.gid),
      user: userName(stat.uid),
      atime: new Float(stat.atimeMs / 1000),
      mtime: new Float(stat.mtimeMs / 1000),
      ctime: new Float(stat.ctimeMs / 1000),
      size: stat.size,
      mode: modeText(stat.mode & MODE_BITS),
      sum: args.hash_type && hashFile(args.path, args.hash_type),
      type: SALT_TYPES[kindOf(stat)],
      target: canonicalPath(args.path),
    });
  },
});

export const get_hash = defineFunction({
  doc: "Return the hash of a file's content.",
  example,
  args: { path, form },
  run: (args) => hashFile(args.path, args.form),
});

export const get_sum = defineFunction({
  doc: "Like `file.get_hash`, but return `File not found` for what is not a file.",
  example,
  args: { path, form },
  run: (args) => (statOf(args.path, true)?.isFile() ? hashFile(args.path, args.form) : "File not found"),
});

export const check_hash = defineFunction({
  doc: "Return whether a file's content has a given hash.",
  example: "/etc/hosts md5:d41d8cd98f00b204e9800998ecf8427e",
  args: { path, file_hash: arg.string("The hash, as HEX or ALGORITHM=HEX.") },
  run: (args) => hasDigest(args.path, parseDigest(args.file_hash)),
});

export const readlink = defineFunction({
  doc: "Return the text of a symbolic link.",
  example: "/etc/localtime",
  args: { path: managedPath("The link."), canonicalize: arg.boolean("Return where it finally leads.").default(false) },
  run(args) {
    if (!statOf(args.path, false)?.isSymbolicLink()) throw new Failure(`${args.path} is not a symbolic link.`);
    return args.canonicalize ? canonicalPath(args.path) : readlinkSync(args.path);
  },
});

export const readdir = defineFunction({
  doc: "Return `.`, `..` and the names in a directory.",
  example: "/etc",
  args: { path: managedPath("The directory.") },
  run(args) {
    if (!statOf(args.path, true)?.isDirectory()) throw new Failure(`${args.path} is not a directory.`);
    return [".", "..", ...readdirSync(args.path).sort()];
  },
});
