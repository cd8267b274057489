// The state that keeps a directory, and the owner and modes of what is in it.
import { dirname } from "node:path";
import { blocked, change, defineState, type Plan, refuse, unchanged } from "../../declare/state.ts";
import type { Step } from "../../declare/steps.ts";
import { type Entry, entryAt, entryBehind, followLinks, missingParents } from "../../host/entry.ts";
import { type ArgValues, arg } from "../../value/arg.ts";
import { type Dict, dict, itemsOf } from "../../value/value.ts";
import { managedPath, octal } from "./arguments.ts";
import { findOwner, missingOwner, mkdirSteps, type Owner, ownerArgs, permissionChanges, permitStep } from "./owner.ts";
import { descendants } from "./tree.ts";

const RECURSE_WORDS = ["user", "group", "mode", "ignore_files", "ignore_dirs", "silent"] as const;

const directoryArgs = {
  name: managedPath("The directory."),
  ...ownerArgs,
  dir_mode: octal("The mode of the directory, and with `recurse` of those below it.").optional(),
  mode: octal("Another name for `dir_mode`.").optional(),
  file_mode: octal("With `recurse`, the mode of files; by default, `dir_mode`.").optional(),
  makedirs: arg.boolean("Create missing parents, with the same owner and mode.").default(false),
  recurse: arg
    .custom("What to apply to all that is below, and how.", `a list of ${RECURSE_WORDS.join(", ")}`, (value) => {
      const words = (value === false ? [] : itemsOf(value))?.map((item) => RECURSE_WORDS.find((word) => word === item));
      return words?.every((word) => word !== undefined) ? words : undefined;
    })
    .default([]),
  max_depth: arg.integer("How many levels `recurse` goes down.", 0).optional(),
  children_only: arg.boolean("Leave the owner and mode of the directory itself alone.").default(false),
  follow_symlinks: arg.boolean("Set the owner and mode of what a link leads to, instead of the link's.").default(false),
  allow_symlink: arg.boolean("Accept a link to a directory at `name`.").default(true),
  force: arg.boolean("Remove a file or link that is at `name`, or at `backupname`.").default(false),
  backupname: managedPath("Where to move a file or link that is at `name`.").optional(),
  clean: arg.unsupported("Remove what is unwanted with file.absent."),
  exclude_pat: arg.unsupported("It goes with `clean`."),
};

type DirectoryArgs = ArgValues<typeof directoryArgs>;

interface Found {
  /** The directory, or a link that is accepted in its place. */
  readonly directory: Entry | undefined;
  /** Anything else that is at `name`. */
  readonly intruder: Entry | undefined;
  readonly isBackupTaken: boolean;
  readonly missingFolders: readonly string[];
  readonly below: readonly Entry[];
  readonly owner: Owner;
}

export const directory = defineState({
  doc: "Keep a directory, with its owner and mode, and if asked those of all that is below it.",
  args: directoryArgs,
  observe(args): Found {
    const entry = entryAt(args.name);
    const acceptsLink = entry?.kind === "link" && args.allow_symlink && !args.force;
    const isDirectory = (acceptsLink ? entryBehind(args.name) : entry)?.kind === "directory";
    const resolved = (each: Entry) => (args.follow_symlinks && entryAt(followLinks(each.path))) || each;
    const depthMax = isDirectory && args.recurse.length > 0 ? (args.max_depth ?? Infinity) : 0;
    return {
      directory: entry && isDirectory ? resolved(entry) : undefined,
      intruder: isDirectory ? undefined : entry,
      isBackupTaken: args.backupname !== undefined && entryAt(args.backupname) !== undefined,
      missingFolders: missingParents(args.name),
      below: Array.from(descendants(args.name, depthMax), resolved),
      owner: findOwner(args),
    };
  },
  plan: (args, found) => (found.directory ? planExisting(args, found, found.directory) : planNew(args, found)),
});

const comments = (name: string) => ({
  pending: `The directory ${name} is set to be changed`,
  done: `Directory ${name} updated`,
});

function planNew(args: DirectoryArgs, { intruder, isBackupTaken, missingFolders, owner }: Found): Plan {
  const { name, backupname, force } = args;
  const changes: Dict = new Map([[name, dict({ directory: "new" })]]);
  const steps: Step[] = [];
  if (intruder && backupname !== undefined) {
    if (isBackupTaken && !force) return refuse(`${backupname} is taken. Set force: True to replace it.`);
    steps.push({ op: "remove", path: backupname }, { op: "rename", path: name, to: backupname });
  } else if (intruder) {
    if (!force) return refuse(`${name} is a ${intruder.kind}. Set force: True to remove it, or backupname to move it.`);
    steps.push({ op: "remove", path: name });
    changes.set("forced", `${intruder.kind === "link" ? "Symlink" : "File"} was forcibly replaced`);
  }
  const lacksFolder = missingFolders.length > 0 && !args.makedirs;
  const obstacle = lacksFolder
    ? `There is no ${dirname(name)} to create ${name} in. Set makedirs: True.`
    : missingOwner(owner);
  if (obstacle) return blocked(obstacle, changes);
  steps.push(...mkdirSteps([...missingFolders, name], owner, args.dir_mode ?? args.mode));
  return change(steps, changes, comments(name));
}

function planExisting(args: DirectoryArgs, { below, owner }: Found, top: Entry): Plan {
  const steps: Step[] = [];
  const byPath: Dict = new Map();
  const correct = (entry: Entry, wanted: Owner, mode: number | undefined): Dict => {
    const changes = permissionChanges(entry, wanted, entry.kind === "link" ? undefined : mode);
    if (changes.size === 0) return changes;
    steps.push(permitStep(entry, wanted, mode));
    byPath.set(entry === top ? args.name : entry.path, changes);
    return changes;
  };
  const recurses = (word: (typeof RECURSE_WORDS)[number]) => args.recurse.includes(word);
  const folderMode = args.dir_mode ?? args.mode;
  const ownerBelow: Owner = {
    ...owner,
    ...(recurses("user") ? {} : { user: undefined, uid: undefined }),
    ...(recurses("group") ? {} : { group: undefined, gid: undefined }),
  };
  for (const entry of below) {
    const isFolder = entry.kind === "directory";
    const mode = isFolder ? folderMode : (args.file_mode ?? folderMode);
    if (!recurses(isFolder ? "ignore_dirs" : "ignore_files"))
      correct(entry, ownerBelow, recurses("mode") ? mode : undefined);
  }
  const ownChanges = args.children_only ? dict() : correct(top, owner, folderMode);
  const obstacle = missingOwner(owner);
  if (obstacle) return blocked(obstacle, byPath);
  if (steps.length === 0) return unchanged(`The directory ${args.name} is in the correct state`);
  const { pending, done } = comments(args.name);
  const silenced = recurses("silent") ? dict({ recursion: "Changes silenced" }) : undefined;
  return {
    kind: "change",
    steps,
    predicted: { result: null, comment: pending, changes: silenced ?? byPath },
    // Salt repeats the directory's own changes at the top level.
    applied: () => ({ result: true, comment: done, changes: silenced ?? new Map([...byPath, ...ownChanges]) }),
  };
}
