// The state that keeps a directory, and the owner and modes of what is in it.
import { dirname } from "node:path";
import { blocked, defineState, type Plan, refuse, unchanged } from "../../declare/state.ts";
import type { Step } from "../../declare/steps.ts";
import { canonicalFolder, type Entry, entryAt, entryBehind, followLinks, missingParents } from "../../host/entry.ts";
import { type ArgValues, arg } from "../../value/arg.ts";
import { Failure } from "../../value/failure.ts";
import { type Dict, dict, itemsOf } from "../../value/value.ts";
import { managedPath, octal, patterns } from "./arguments.ts";
import { findStrays, outermostOf, removalStep, type Stray } from "./clean.ts";
import { findOwner, missingOwner, mkdirSteps, type Owner, ownerArgs, permissionChanges, permitStep } from "./owner.ts";
import { changeReported, missingFolder } from "./plans.ts";
import { descendants, Tree } from "./tree.ts";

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
  clean: arg.boolean("Remove all that is in it, but for what the file states under `require` manage.").default(false),
  exclude_pat: patterns("With `clean`, spare the paths below the directory that fit one of these."),
};

type DirectoryArgs = ArgValues<typeof directoryArgs>;

/** Its `path` has no link among its folders. `name` is what the report calls it. */
interface Member extends Entry {
  readonly name: string;
}

interface Found {
  readonly tree: Tree;
  /** The directory, or a link that is accepted in its place. */
  readonly directory: Member | undefined;
  /** Anything else that is at `name`. */
  readonly intruder: Entry | undefined;
  readonly isBackupTaken: boolean;
  readonly missingFolders: readonly string[];
  readonly below: readonly Member[];
  readonly strays: readonly Stray[];
  readonly owner: Owner;
}

export const directory = defineState({
  doc: "Keep a directory, with its owner and mode, and if asked those of all that is below it.",
  args: directoryArgs,
  observe(args, context): Found {
    if (args.clean && args.max_depth !== undefined) throw new Failure("Give only one of clean and max_depth.");
    if (args.recurse.includes("ignore_files") && args.recurse.includes("ignore_dirs")) {
      throw new Failure("With both ignore_files and ignore_dirs, recurse has nothing left to do. Give only one.");
    }
    const entry = entryAt(canonicalFolder(args.name));
    const acceptsLink = entry?.kind === "link" && args.allow_symlink && !args.force;
    const isDirectory = (acceptsLink ? entryBehind(args.name) : entry)?.kind === "directory";
    const tree = new Tree(isDirectory ? args.name : dirname(args.name));
    const member = (each: Entry, name = tree.nameOf(tree.relativeOf(each.path) ?? ".")): Member => ({
      ...((args.follow_symlinks && entryAt(followLinks(each.path))) || each),
      name,
    });
    const depthMax = isDirectory && args.recurse.length > 0 ? (args.max_depth ?? Infinity) : 0;
    return {
      tree,
      directory: entry && isDirectory ? member(entry, args.name) : undefined,
      intruder: isDirectory ? undefined : entry,
      isBackupTaken: args.backupname !== undefined && entryAt(args.backupname) !== undefined,
      missingFolders: missingParents(args.name),
      below: Array.from(descendants(tree.real, depthMax), (each) => member(each)),
      strays: args.clean && isDirectory ? findStrays(tree, [], args.exclude_pat, context) : [],
      owner: findOwner(args),
    };
  },
  plan: (args, found) => (found.directory ? planExisting(args, found, found.directory) : planNew(args, found)),
});

const report = (name: string, steps: readonly Step[], predicted: Dict, applied: Dict): Plan =>
  changeReported(
    steps,
    [`The directory ${name} is set to be changed`, predicted],
    [`Directory ${name} updated`, applied],
  );

function planNew(args: DirectoryArgs, { intruder, isBackupTaken, missingFolders, owner }: Found): Plan {
  const { name, backupname, force } = args;
  const predicted: Dict = new Map([[name, dict({ directory: "new" })]]);
  const applied = new Map(predicted);
  const steps: Step[] = [];
  if (intruder && backupname !== undefined) {
    if (isBackupTaken && !force) return refuse(`${backupname} is taken. Set force: True to replace it.`);
    if (`${name}/`.startsWith(`${backupname}/`))
      return refuse(`${name} cannot be moved to ${backupname}, which holds it.`);
    steps.push({ op: "remove", path: backupname }, { op: "move", path: name, to: backupname });
    if (isBackupTaken) predicted.set("forced", `Existing file at backup path ${backupname} would be removed`);
    predicted.set("backup", `${name} would be renamed to ${backupname}`);
  } else if (intruder) {
    if (!force) return refuse(`${name} is a ${intruder.kind}. Set force: True to remove it, or backupname to move it.`);
    steps.push({ op: "remove", path: name });
    const what = intruder.kind === "link" ? "Symlink" : "File";
    predicted.set("forced", `${what} would be forcibly replaced`);
    applied.set("forced", `${what} was forcibly replaced`);
  }
  const obstacle = missingFolder(missingFolders, args.makedirs) ?? missingOwner(owner);
  if (obstacle) return blocked(obstacle, predicted);
  steps.push(...mkdirSteps([...missingFolders, name], owner, args.dir_mode ?? args.mode));
  return report(name, steps, predicted, applied);
}

/** A folder at a time, its files first. It decides which mode the summary shows. */
const inSaltOrder = (members: readonly Member[]): Member[] =>
  [...Map.groupBy(members, ({ name }) => dirname(name)).values()].flatMap((siblings) =>
    siblings.sort((a, b) => Number(a.kind === "directory") - Number(b.kind === "directory")),
  );

function planExisting(args: DirectoryArgs, { tree, below, strays, owner }: Found, top: Member): Plan {
  const steps: Step[] = [];
  const byPath: Dict = new Map();
  // Salt's real run also repeats each kind of change at the top level, with the last value that it set.
  const summary: Dict = new Map();
  const correct = (entry: Member, wanted: Owner, mode: number | undefined) => {
    const changes = permissionChanges(entry, wanted, entry.kind === "link" ? undefined : mode);
    if (changes.size === 0) return;
    steps.push({ ...permitStep(entry, wanted, mode), isPinned: true });
    byPath.set(entry.name, changes);
    for (const [kind, value] of changes) summary.set(kind, value);
  };
  const recurses = (word: (typeof RECURSE_WORDS)[number]) => args.recurse.includes(word);
  const folderMode = args.dir_mode ?? args.mode;
  const ownerBelow: Owner = {
    ...owner,
    ...(recurses("user") ? {} : { user: undefined, uid: undefined }),
    ...(recurses("group") ? {} : { group: undefined, gid: undefined }),
  };
  if (!args.children_only) correct(top, owner, folderMode);
  for (const entry of inSaltOrder(below)) {
    const isFolder = entry.kind === "directory";
    const mode = isFolder ? folderMode : (args.file_mode ?? folderMode);
    if (!recurses(isFolder ? "ignore_dirs" : "ignore_files"))
      correct(entry, ownerBelow, recurses("mode") ? mode : undefined);
  }
  for (const { relative } of strays) byPath.set(tree.nameOf(relative), dict({ removed: "Removed due to clean" }));
  const removed = outermostOf(strays);
  for (const relative of removed) steps.push(removalStep(tree, relative));
  if (removed.length > 0)
    summary.set(
      "removed",
      removed.map((relative) => tree.nameOf(relative)),
    );
  const obstacle = missingOwner(owner);
  if (obstacle) return blocked(obstacle, byPath);
  if (steps.length === 0) return unchanged(`The directory ${args.name} is in the correct state`);
  const details = recurses("silent") ? dict({ recursion: "Changes silenced" }) : byPath;
  return report(args.name, steps, byPath, new Map([...details, ...summary]));
}
