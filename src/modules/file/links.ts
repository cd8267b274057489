// The states that keep symbolic and hard links.
import { dirname, resolve } from "node:path";
import { blocked, defineState, type Plan, refuse, unchanged } from "../../declare/state.ts";
import type { Step } from "../../declare/steps.ts";
import { groupName, userName } from "../../host/accounts.ts";
import { canonicalPath, type Entry, entryAt, missingParents, statOf } from "../../host/entry.ts";
import { type ArgValues, arg } from "../../value/arg.ts";
import { Missing } from "../../value/failure.ts";
import { dict } from "../../value/value.ts";
import { makedirs, managedPath, octal } from "./arguments.ts";
import { findFullOwner, missingOwner, mkdirSteps, type Owner, ownerArgs } from "./owner.ts";
import { changeReported, missingFolder } from "./plans.ts";
import { leadsTo } from "./tree.ts";

export const symlinkArgs = {
  name: managedPath("The link."),
  target: arg.string("What it leads to, which need not exist."),
  force: arg.boolean("Remove a file or directory that is at `name`, or at `backupname`.").default(false),
  backupname: arg
    .string("Where to move a file or directory that is at `name`: a path, or a name beside it.")
    .optional(),
  makedirs,
  ...ownerArgs,
  mode: octal("The mode of the folders that `makedirs` creates. A link has none.").optional(),
  atomic: arg.boolean("Replace a file at `name` too. A link is always replaced in one step.").default(false),
  disallow_copy_and_unlink: arg.boolean("Fail if `backupname` is on another file system.").default(false),
  inherit_user_and_group: arg.boolean("By default, keep the owner that the link has.").default(false),
};

export type SymlinkArgs = ArgValues<typeof symlinkArgs>;

export interface SymlinkFound {
  readonly path: string;
  readonly entry: Entry | undefined;
  /** Of a link that is there. */
  readonly link: { readonly isRight: boolean; readonly ownership: string } | undefined;
  readonly owner: Owner;
  readonly backup: { readonly path: string; readonly isTaken: boolean } | undefined;
  readonly missingFolders: readonly string[];
}

export const symlink = defineState({
  doc: "Keep a symbolic link. Unless it is given an owner, it belongs to the minion's user.",
  args: symlinkArgs,
  observe: (args) => observeSymlink(args, args.name, entryAt(args.name)),
  plan: planSymlink,
});

export function observeSymlink(args: SymlinkArgs, path: string, entry: Entry | undefined): SymlinkFound {
  const present = entry?.kind === "link" ? { user: userName(entry.uid), group: groupName(entry.gid) } : undefined;
  const backupPath = args.backupname && resolve(dirname(path), args.backupname);
  return {
    path,
    entry,
    link: present && { isRight: leadsTo(path, args.target), ownership: `${present.user}:${present.group}` },
    owner: findFullOwner(args, args.inherit_user_and_group ? present : undefined),
    backup: backupPath ? { path: backupPath, isTaken: entryAt(backupPath) !== undefined } : undefined,
    missingFolders: missingParents(path),
  };
}

export function planSymlink(args: SymlinkArgs, found: SymlinkFound): Plan {
  const { name, target } = args;
  const { path, entry, link, owner, missingFolders } = found;
  const { uid, gid } = owner;
  if (target === "") return refuse(`The link ${name} needs a target.`);
  const predicted = dict(link ? { change: name } : entry ? {} : { new: name });
  const obstacle = missingOwner(owner) ?? missingFolder(missingFolders, args.makedirs);
  if (obstacle) return blocked(obstacle, predicted);
  if (entry && link?.isRight) {
    const ownership = `${owner.user}:${owner.group}`;
    if (entry.uid === uid && entry.gid === gid)
      return unchanged(`Symlink ${name} is present and owned by ${ownership}`);
    return changeReported(
      [{ op: "permit", path, uid, gid }],
      [`The owner of ${name} is set to become ${ownership}`, dict({ ownership: link.ownership })],
      [`Set the owner of ${name} to ${ownership}`, dict({ ownership })],
    );
  }
  const clearing = entry && !link ? clearTheWay(args, found, entry) : [];
  if (typeof clearing === "string") return refuse(clearing);
  return changeReported(
    [...mkdirSteps(missingFolders, owner, args.mode), ...clearing, { op: "symlink", path, target, uid, gid }],
    [`Symlink ${name} is set to lead to ${target}`, predicted],
    [`Created symlink ${name} -> ${target}`, dict({ new: name })],
  );
}

/** The steps, or why there are none. */
function clearTheWay(args: SymlinkArgs, { path, backup }: SymlinkFound, { kind }: Entry): Step[] | string {
  if (backup) {
    if (/^[^/]+\//.test(args.backupname ?? "")) {
      return "backupname must be an absolute path, or a name with no slash.";
    }
    if (`${path}/`.startsWith(`${backup.path}/`)) return `${path} cannot be moved to ${backup.path}, which holds it.`;
    if (backup.isTaken && !args.force) return `${backup.path} is taken. Set force: True to replace it.`;
    const op = args.disallow_copy_and_unlink ? "rename" : "move";
    return [
      { op: "remove", path: backup.path },
      { op, path, to: backup.path },
    ];
  }
  if (kind !== "directory" && (args.force || args.atomic)) return [];
  if (args.force) return [{ op: "remove", path }];
  return `${args.name} is a ${kind}. Set force: True to remove it, or backupname to move it.`;
}

export const hardlink = defineState({
  doc: "Keep a hard link to a file.",
  args: {
    name: managedPath("The link."),
    target: managedPath("The file."),
    force: arg.boolean("Replace a file at `name` that has no other name.").default(false),
    makedirs,
    ...ownerArgs,
    dir_mode: octal("The mode of the folders that `makedirs` creates. The owner, too, is for them alone.").optional(),
  },
  observe(args) {
    const file = statOf(args.target, true);
    if (!file) throw new Missing(`The target ${args.target} does not exist.`);
    return {
      file,
      target: canonicalPath(args.target),
      present: statOf(args.name, false),
      owner: findFullOwner(args),
      missingFolders: missingParents(args.name),
    };
  },
  plan({ name, force, makedirs, dir_mode }, { file, target, present, owner, missingFolders }) {
    if (file.isDirectory()) return refuse(`${target} is a directory, which cannot have a hard link.`);
    if (present?.isDirectory()) return refuse(`${name} is a directory. Remove it first, with file.absent.`);
    if (present?.ino === file.ino && present.dev === file.dev) return unchanged(`${name} is a hard link to ${target}`);
    const isOnlyName = present?.nlink === 1;
    if (isOnlyName && !force) return refuse(`${name} is another file. Set force: True to replace it.`);
    const predicted = dict(isOnlyName ? {} : present ? { change: name } : { new: name });
    const obstacle = missingOwner(owner) ?? missingFolder(missingFolders, makedirs);
    if (obstacle) return blocked(obstacle, predicted);
    const forced = isOnlyName ? "File for hard link was forcibly replaced" : undefined;
    return changeReported(
      [...mkdirSteps(missingFolders, owner, dir_mode), { op: "link", path: name, target }],
      [`${name} is set to become a hard link to ${target}`, predicted],
      [`Created hard link ${name} -> ${target}`, dict({ forced, new: name })],
    );
  },
});
