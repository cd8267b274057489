// The state that keeps a file's content, owner and mode.
import { blocked, change, defineState, type Plan, refuse, type StateContext, unchanged } from "../../declare/state.ts";
import type { Step } from "../../declare/steps.ts";
import { ownIds } from "../../host/accounts.ts";
import { type Content, defaultFileMode, type Permissions } from "../../host/atomic-file.ts";
import { type Entry, entryAt, entryBehind, followLinks, missingParents } from "../../host/entry.ts";
import { suggestion } from "../../value/suggest.ts";
import { type Dict, dict, type Value } from "../../value/value.ts";
import { attributesAtBirth, attributesOf, withAttributes } from "./attributes.ts";
import { describeDifference } from "./diff.ts";
import { hasDigest } from "./digest.ts";
import { type ManagedArgs, managedArgs } from "./managed-arguments.ts";
import { originOf, type Wanted, wantedContent } from "./managed-content.ts";
import { findOwner, missingOwner, mkdirSteps, type Owner, permissionChanges, permitStep } from "./owner.ts";
import { changeReported, folderMode, missingFolder } from "./plans.ts";

export interface Found {
  /** `name`, or where its links lead. */
  readonly path: string;
  /** What is at `path`. For a link that is to be replaced, the file that it leads to, if there is one. */
  readonly entry: Entry | undefined;
  readonly missingFolders: readonly string[];
  readonly owner: Owner;
  /** The mode asked for, with `keep` resolved. */
  readonly mode: number | undefined;
  /** What a new file gets unless it is told otherwise. */
  readonly defaults: { readonly uid: number; readonly gid: number; readonly mode: number };
  readonly keepsBackup: boolean;
  /** Undefined if the content is right, or is not managed. */
  readonly update: Update | undefined;
  /** The flags of chattr that it has, or would be born with. Undefined if they are not managed. */
  readonly attributes?: string | undefined;
}

interface Update {
  readonly content: Content;
  readonly diff: string;
  /** A download that is not to be kept. */
  readonly leftover?: string | undefined;
}

const BACKUP_MODES: readonly Value[] = ["minion", "both"];

export const managed = defineState({
  doc: "Keep a file's content, owner and mode. New content takes the place of the old in one step.",
  args: managedArgs,
  // An under-indented `context` ends up among the arguments, and trees rely on the template seeing it there.
  expectsExtra: (name, keywords) => keywords.has("template") && suggestion(name, Object.keys(managedArgs)) === "",
  observe: observeManaged,
  plan: planManaged,
});

function observeManaged(args: ManagedArgs, context: StateContext): Found {
  const named = entryAt(args.name);
  const isFollowed = args.follow_symlinks && named?.kind === "link";
  const path = isFollowed ? followLinks(args.name) : args.name;
  const present = isFollowed ? entryAt(path) : named;
  const isWritable = present ? args.replace && (present.kind === "file" || present.kind === "link") : args.create;
  const wanted = originOf(args) && isWritable ? wantedContent(args, context) : undefined;
  const replacesLink = wanted !== undefined && present?.kind === "link";
  const entry = replacesLink ? fileBehind(path) : present;
  return {
    path,
    entry,
    missingFolders: present ? [] : missingParents(path),
    ...surroundings(args, context),
    mode: args.mode === "keep" ? wanted?.source?.mode : args.mode,
    update: wanted && updateFor(args, wanted, entry, replacesLink),
    attributes: args.attrs === undefined ? undefined : presentAttributes(path, present, replacesLink),
  };
}

/** What does not depend on the path. */
export const surroundings = (args: ManagedArgs, context: StateContext) => ({
  owner: findOwner(args),
  defaults: { ...ownIds(), mode: defaultFileMode() },
  keepsBackup: BACKUP_MODES.includes(args.backup || context.config.backup_mode),
});

function presentAttributes(path: string, present: Entry | undefined, replacesLink: boolean): string | undefined {
  if (!present || replacesLink) return attributesAtBirth(missingParents(path)[0] ?? path);
  return present.kind === "file" ? attributesOf(path) : undefined;
}

function fileBehind(link: string): Entry | undefined {
  const target = entryBehind(link);
  return target?.kind === "file" ? target : undefined;
}

export function updateFor(
  args: ManagedArgs,
  wanted: Wanted,
  entry: Entry | undefined,
  replacesLink: boolean,
): Update | undefined {
  const isSame = entry !== undefined && hasDigest(entry.path, wanted.digest);
  if (isSame && !replacesLink) return undefined;
  const content = wanted.content();
  const leftover = wanted.source?.kind === "download" && !args.keep_source ? wanted.source.fetch() : undefined;
  const describe = () => {
    if (!entry) return "New file";
    if (isSame) return "Replace symbolic link with regular file";
    return args.show_changes && args.show_diff
      ? describeDifference({ copyOf: entry.path }, content)
      : "<show_changes=False>";
  };
  return { content, diff: describe(), leftover };
}

export function planManaged(args: ManagedArgs, found: Found): Plan {
  const { entry } = found;
  if (!entry && !found.update && !args.create)
    return unchanged(`File ${args.name} is not present, and create is False`);
  if (entry?.kind === "directory") return refuse(`${args.name} is a directory. Remove it first, with file.absent.`);
  // A device or a pipe may be given an owner and a mode, but is never replaced.
  if (entry && entry.kind !== "file" && entry.kind !== "link" && args.replace && originOf(args)) {
    return refuse(`${args.name} is a ${entry.kind}, not a file. Remove it first, with file.absent.`);
  }
  const { path, attributes: present } = found;
  const basic = entry ? planExisting(args, found, entry) : planNew(args, found);
  const plan =
    present === undefined ? basic : withAttributes(basic, args.attrs ?? "", { path, present, isNew: !entry });
  // Salt lets `backup: .bak` pass, and keeps nothing.
  return args.backup && !found.keepsBackup ? { ...plan, warnings: ["No backup is kept. Set `backup: minion`."] } : plan;
}

const comments = (name: string) => ({ pending: `The file ${name} is set to be changed`, done: `File ${name} updated` });

function planExisting(args: ManagedArgs, found: Found, entry: Entry): Plan {
  const { owner, mode, update } = found;
  const permissions = permissionChanges(entry, owner, entry.kind === "link" ? undefined : mode);
  const changes = new Map([...dict({ diff: update?.diff }), ...permissions]);
  const obstacle = missingOwner(owner);
  if (obstacle) return blocked(obstacle, changes);
  if (changes.size === 0) return unchanged(`File ${args.name} is in the correct state`);
  if (!update) return change([permitStep(entry, owner, mode)], changes, comments(args.name));
  const backup: Step[] = found.keepsBackup ? [{ op: "backup", path: found.path }] : [];
  return change(writeSteps(args, found, update, entry, backup), changes, comments(args.name));
}

/** The mode from which Salt's report of a new file counts, since that is how it creates one. */
const NEWBORN_MODE = 0o600;

function planNew(args: ManagedArgs, found: Found): Plan {
  const { owner, mode, defaults, update, missingFolders } = found;
  const predicted = dict({ newfile: args.name });
  const obstacle = missingFolder(missingFolders, args.makedirs) ?? missingOwner(owner);
  if (obstacle) return blocked(obstacle, predicted);
  const folders = mkdirSteps(
    missingFolders,
    owner,
    args.dir_mode ?? (mode === undefined ? undefined : folderMode(mode)),
  );
  const reportedMode = args.source.length > 0 ? (mode ?? defaults.mode) : mode;
  const changes: Dict = new Map([
    ...dict(update ? { diff: update.diff } : { new: `file ${args.name} created` }),
    ...permissionChanges({ ...defaults, mode: NEWBORN_MODE }, owner, reportedMode),
  ]);
  const { pending, done } = comments(args.name);
  const steps = writeSteps(args, found, update ?? { content: "" }, { mode: defaults.mode }, folders);
  return changeReported(steps, [pending, predicted], [done, changes]);
}

/** `check_cmd` goes first, so that content which it rejects leaves no trace. */
function writeSteps(
  args: ManagedArgs,
  { path, owner, mode }: Found,
  { content, leftover }: Omit<Update, "diff">,
  inherited: Permissions,
  preparations: readonly Step[],
): Step[] {
  const file = {
    path,
    content,
    uid: owner.uid ?? inherited.uid,
    gid: owner.gid ?? inherited.gid,
    mode: mode ?? inherited.mode,
  };
  // A folder that is closed to others may be all that guards the real file, and the copy has no such folder.
  const copy = {
    ...file,
    mode: (file.mode ?? NEWBORN_MODE) & 0o770,
    folder: args.tmp_dir || undefined,
    suffix: args.tmp_ext,
  };
  const checks = args.check_cmd.map((line): Step => ({ op: "check", line, ...copy }));
  const tidying: Step[] = leftover ? [{ op: "remove", path: leftover }] : [];
  return [...checks, ...preparations, { op: "write", ...file }, ...tidying];
}
