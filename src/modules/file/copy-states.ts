// The states that copy or move something that is on the host already.
import { basename, join } from "node:path";
import { blocked, defineState, refuse, unchanged } from "../../declare/state.ts";
import type { Step } from "../../declare/steps.ts";
import { ownIds } from "../../host/accounts.ts";
import { canonicalFolder, canonicalPath, type Entry, entryAt, entryBehind, missingParents } from "../../host/entry.ts";
import { arg } from "../../value/arg.ts";
import { Missing } from "../../value/failure.ts";
import { dict } from "../../value/value.ts";
import { anyPath, makedirs, managedPath, octal } from "./arguments.ts";
import { findFullOwner, missingOwner, mkdirSteps, ownerArgs, permissionChanges } from "./owner.ts";
import { changeReported, folderMode, missingFolder } from "./plans.ts";

const taken = (name: string) => unchanged(`${name} exists, and is not replaced without force: True`);

/** Both are free of links. Clearing the way at one would then destroy the other, or the work would never end. */
const overlap = (one: string, other: string): boolean =>
  join(one, "/").startsWith(join(other, "/")) || join(other, "/").startsWith(join(one, "/"));

/** A file gives way to another in one step. */
const clearing = (present: Entry | undefined, incoming: Entry): Step[] =>
  present && [present.kind, incoming.kind].includes("directory") ? [{ op: "remove", path: present.path }] : [];

export const copy = defineState({
  doc: "Copy a file or directory of the host's, unless something is at `name`. With `force`, it acts on every run.",
  args: {
    name: managedPath("Where the copy goes."),
    source: anyPath("The original."),
    force: arg.boolean("Replace what is at `name`.").default(false),
    makedirs,
    preserve: arg.boolean("Give the copy the original's owner and mode, whatever else is asked.").default(false),
    ...ownerArgs,
    mode: octal("The copy's mode; by default, the original's.").optional(),
    dir_mode: octal("The mode of the folders that `makedirs` creates; by default, it follows from `mode`.").optional(),
    subdir: arg.boolean("If `name` is a directory, put the copy inside it.").default(false),
  },
  observe(args) {
    const original = entryBehind(canonicalPath(args.source));
    if (!original) throw new Missing(`The source ${args.source} does not exist.`);
    const goesInside = args.subdir && entryBehind(args.name)?.kind === "directory";
    const path = goesInside ? join(args.name, basename(args.source)) : args.name;
    return {
      original,
      path,
      present: entryAt(path),
      overlaps: overlap(original.path, canonicalFolder(path)),
      owner: findFullOwner(args.preserve ? { user: original.uid, group: original.gid, owner: undefined } : args),
      ids: ownIds(),
      missingFolders: missingParents(path),
    };
  },
  plan(args, { original, path, present, overlaps, owner, ids, missingFolders }) {
    if (present && !args.force) return taken(path);
    if (overlaps) return refuse(`${args.source} cannot be copied to ${path}, since one holds the other.`);
    const obstacle = missingOwner(owner) ?? missingFolder(missingFolders, args.makedirs);
    if (obstacle) return blocked(obstacle);
    const mode = (args.preserve ? undefined : args.mode) ?? original.mode;
    const file = { path, uid: owner.uid, gid: owner.gid, mode };
    const permissions = args.preserve ? [] : permissionChanges({ ...ids, mode: original.mode }, owner, mode);
    return changeReported(
      [
        ...mkdirSteps(missingFolders, owner, args.dir_mode ?? folderMode(mode)),
        ...clearing(present, original),
        original.kind === "file"
          ? { op: "write", content: { copyOf: original.path }, ...file }
          : { op: "copy", from: original.path, ...file },
      ],
      [`${args.source} is set to be copied to ${path}`, dict()],
      [`Copied ${args.source} to ${path}`, new Map([[path, args.source], ...permissions])],
    );
  },
});

export const rename = defineState({
  doc: "Move a file or directory, unless it has gone already or something is at `name`.",
  args: {
    name: managedPath("Where it goes."),
    source: anyPath("Where it is."),
    force: arg.boolean("Replace what is at `name`.").default(false),
    makedirs,
  },
  observe: ({ name, source }) => ({
    original: entryAt(canonicalFolder(source)),
    present: entryAt(name),
    destination: canonicalFolder(name),
    missingFolders: missingParents(name),
  }),
  plan({ name, source, force, makedirs }, { original, present, destination, missingFolders }) {
    if (!original) return unchanged(`${source} has been moved already`);
    if (present && !force) return taken(name);
    if (overlap(original.path, destination)) {
      return refuse(`${source} cannot be moved to ${name}, since one holds the other.`);
    }
    const obstacle = missingFolder(missingFolders, makedirs);
    if (obstacle) return blocked(obstacle);
    return changeReported(
      [
        ...mkdirSteps(missingFolders, {}, undefined),
        // A rename between two names of one file would leave both.
        ...(present ? [{ op: "remove", path: name } as const] : []),
        { op: "move", path: original.path, to: name },
      ],
      [`${source} is set to be moved to ${name}`, dict()],
      [`Moved ${source} to ${name}`, new Map([[name, source]])],
    );
  },
});
