// Functions that make, move and remove paths. They take the same steps as the states.

import { rmdirSync, truncateSync } from "node:fs";
import { basename, join, normalize } from "node:path";
import type { Context } from "../../declare/context.ts";
import { defineFunction } from "../../declare/function.ts";
import { perform } from "../../declare/perform.ts";
import { applySteps } from "../../declare/steps.ts";
import { canonicalPath, entryAt, entryBehind, followLinks, missingParents } from "../../host/entry.ts";
import { pinned } from "../../host/trees.ts";
import { type ArgValues, arg } from "../../value/arg.ts";
import { errorCode, Failure, messageOf } from "../../value/failure.ts";
import { dict } from "../../value/value.ts";
import { anyPath, managedPath, octal } from "./arguments.ts";
import { existingOwner, mkdirSteps, nameOrId } from "./owner.ts";
import { descendants, leadsTo, Tree } from "./tree.ts";

const DAY_MS = 86_400_000;

export const remove = defineFunction({
  doc: "Remove a file, a link, or a directory with all that is in it. Return whether there was one.",
  example: "/tmp/build",
  args: { path: managedPath("The path. It is not a glob."), force: arg.boolean("It goes either way.").default(false) },
  run: ({ path }, context) => entryAt(path) !== undefined && perform(context, { op: "remove", path }),
});

const folderArgs = { user: nameOrId("The owner of each new folder."), group: nameOrId("Its group.") };
const mode = octal("Its mode.").optional();

function makeFolders(
  folder: string,
  args: ArgValues<typeof folderArgs> & { mode?: number | undefined },
  context: Context,
) {
  const kind = entryBehind(folder)?.kind ?? "directory";
  if (kind !== "directory") throw new Failure(`${folder} is a ${kind}, not a directory.`);
  applySteps(mkdirSteps(missingParents(join(folder, "_")), existingOwner(args), args.mode), context);
}

export const mkdir = defineFunction({
  doc: "Make a directory and those above it, unless it exists.",
  example: "/srv/app/logs user=app mode=750",
  args: { dir_path: anyPath("The directory."), ...folderArgs, mode },
  run(args, context) {
    makeFolders(args.dir_path, args, context);
    return true;
  },
});

export const makedirs = defineFunction({
  doc: "Make the directory that is to hold a path. To make the path itself, end it with a slash.",
  example: "/srv/app/logs/",
  args: { path: anyPath("The path."), ...folderArgs, mode },
  run(args, context) {
    const folder = normalize(args.path.replace(/[^/]*$/, "")).replace(/(?<=.)\/$/, "");
    if (entryBehind(folder)?.kind === "directory") return `Directory '${folder}' already exists`;
    makeFolders(folder, args, context);
    return null;
  },
});

export const makedirs_perms = defineFunction({
  doc: "Like `file.mkdir`, with a mode that by default does not depend on the umask.",
  example: "/srv/app/logs app app",
  args: { name: anyPath("The directory."), ...folderArgs, mode: octal("Its mode.").default("0755") },
  run(args, context) {
    makeFolders(args.name, args, context);
    return null;
  },
});

export const rmdir = defineFunction({
  doc: "Remove an empty directory, and return whether that worked.",
  example: "/srv/old",
  args: {
    path: managedPath("The directory."),
    recurse: arg.boolean("First remove the empty directories below it.").default(false),
    verbose: arg.boolean("Return `deleted`, `errors` and `result`.").default(false),
    older_than: arg.number("Remove only those that have not changed for this many days.").default(0),
  },
  run({ path, recurse, verbose, older_than }) {
    if (entryAt(path)?.kind !== "directory") throw new Failure(`${path} is not a directory.`);
    const tree = new Tree(path);
    const below = [...descendants(tree.real, recurse ? Infinity : 0)].filter(({ kind }) => kind === "directory");
    const deleted: string[] = [];
    const errors: string[][] = [];
    for (const real of [...below.map((entry) => entry.path).reverse(), tree.real]) {
      if (older_than > 0 && (entryAt(real)?.modifiedMs ?? 0) >= Date.now() - older_than * DAY_MS) continue;
      const name = tree.nameOf(tree.relativeOf(real) ?? ".");
      try {
        pinned(real, (held) => rmdirSync(held));
        deleted.push(name);
      } catch (error) {
        errors.push([name, errorCode(error) ?? messageOf(error)]);
      }
    }
    const result = errors.length === 0 && (recurse || deleted.length > 0);
    return verbose ? dict({ deleted, errors, result }) : result;
  },
});

export const copy = defineFunction({
  doc: "Copy a file or directory, with its owner and mode.",
  example: "/etc/hosts /root/hosts.old",
  args: {
    src: managedPath("The original."),
    dst: anyPath("The path of the copy."),
    recurse: arg.boolean("Allow a directory. It is merged into one that exists.").default(false),
    remove_existing: arg.boolean("First remove the directory that exists.").default(false),
  },
  run({ src, dst, recurse, remove_existing }, context) {
    const [original, path] = [entryBehind(canonicalPath(src)), canonicalPath(dst)];
    if (!original) throw new Failure(`No such file or directory: ${src}`);
    if (`${original.path}/`.startsWith(join(path, "/")) && (remove_existing || original.path === path)) {
      throw new Failure(`Copying to ${dst} would destroy ${src}.`);
    }
    if (original.kind !== "directory") {
      if (entryAt(path)?.kind === "directory") throw new Failure(`${dst} is a directory. Give the copy's whole path.`);
      const { uid, gid, mode } = original;
      if (original.kind !== "file") throw new Failure(`${src} is a ${original.kind}, not a file.`);
      return perform(context, { op: "write", path, content: { copyOf: original.path }, uid, gid, mode });
    }
    if (!recurse) throw new Failure(`${src} is a directory. Set recurse=True to copy it.`);
    if (path.startsWith(join(original.path, "/"))) throw new Failure(`${dst} is within ${src}.`);
    if (remove_existing) perform(context, { op: "remove", path });
    return perform(context, ...mkdirSteps(missingParents(path), {}, undefined), {
      op: "copy",
      from: original.path,
      path,
    });
  },
});

const src = managedPath("Where it is.");

export const rename = defineFunction({
  doc: "Rename a file or directory within its file system.",
  example: "/srv/new /srv/current",
  args: { src, dst: anyPath("Its new path.") },
  run: (args, context) => perform(context, { op: "rename", path: args.src, to: args.dst }),
});

export const move = defineFunction({
  doc: "Move a file or directory, to another file system if need be.",
  example: "/tmp/dump.sql /srv/backups",
  args: {
    src,
    dst: managedPath("Its new path, or a directory to move it into."),
    disallow_copy_and_unlink: arg.boolean("Act as `file.rename`.").default(false),
  },
  run({ src: path, dst, disallow_copy_and_unlink }, context) {
    if (disallow_copy_and_unlink) return perform(context, { op: "rename", path, to: dst });
    const to = entryBehind(dst)?.kind === "directory" ? join(dst, basename(path)) : dst;
    if (to !== dst && entryAt(to)) throw new Failure(`${to} exists already.`);
    return dict({ result: perform(context, { op: "move", path, to }), comment: `'${path}' moved to '${dst}'` });
  },
});

export const symlink = defineFunction({
  doc: "Make a symbolic link.",
  example: "/srv/releases/7 /srv/current",
  args: {
    src: arg.string("What it leads to."),
    path: managedPath("The link."),
    force: arg.boolean("Replace a file or another link, in one step.").default(false),
    atomic: arg.boolean("The same.").default(false),
  },
  run({ src: target, path, force, atomic }, context) {
    const present = entryAt(path);
    if (present?.kind === "link" && leadsTo(path, target)) return true;
    if (present && !force && !atomic) throw new Failure(`${path} is a ${present.kind} already. Set force=True.`);
    return perform(context, { op: "symlink", path, target });
  },
});

export const link = defineFunction({
  doc: "Make a hard link.",
  example: "/srv/data /srv/data.link",
  args: { src: managedPath("The file."), path: anyPath("Its further name.") },
  run({ src: target, path }, context) {
    if (entryAt(path)) throw new Failure(`${path} exists already.`);
    return perform(context, { op: "link", path, target });
  },
});

export const touch = defineFunction({
  doc: "Create an empty file if there is none, and set its times.",
  example: "/var/run/reboot-required",
  args: {
    name: anyPath("The path."),
    atime: arg.number("The time of access, in seconds since 1970; by default, now.").optional(),
    mtime: arg.number("The time of modification, likewise.").optional(),
  },
  run: ({ name, atime, mtime }, context) => perform(context, { op: "touch", path: followLinks(name), atime, mtime }),
});

export const truncate = defineFunction({
  doc: "Cut a file short, or pad it with zeros.",
  example: "/var/log/app.log 0",
  args: { path: anyPath("The file."), length: arg.integer("Its new size in bytes.", 0) },
  run({ path, length }) {
    if (entryBehind(path)?.kind !== "file") throw new Failure(`There is no file ${path}.`);
    truncateSync(path, length);
    return null;
  },
});
