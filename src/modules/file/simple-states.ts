// States that remove a path, set its times, or check that it is there.
import { dirname } from "node:path";
import { blocked, change, defineState, refuse, unchanged } from "../../declare/state.ts";
import { canonicalPath, entryAt, entryBehind, followLinks, missingParents, statOf } from "../../host/entry.ts";
import { arg } from "../../value/arg.ts";
import { Missing } from "../../value/failure.ts";
import { dict } from "../../value/value.ts";
import { anyPath, makedirs, managedPath } from "./arguments.ts";
import { mkdirSteps } from "./owner.ts";

export const absent = defineState({
  doc: "Remove a file, a link, or a directory with all that is in it. What a link leads to is left alone.",
  args: { name: managedPath("The path. It is not a glob.") },
  observe({ name }) {
    const entry = entryAt(name);
    return entry && { ...entry, isRoot: entry.kind === "directory" && canonicalPath(name) === "/" };
  },
  plan({ name }, found) {
    if (!found) return unchanged(`File ${name} is not present`);
    if (found.isRoot) return refuse(`${name} is the root directory, which is never removed.`);
    return change([{ op: "remove", path: name }], dict({ removed: name }), {
      pending: `The ${found.kind} ${name} is set for removal`,
      done: `Removed ${found.kind} ${name}`,
    });
  },
});

export const touch = defineState({
  doc: "Create an empty file if there is none, and set its times. Unless both times are given, it acts on every run.",
  args: {
    name: managedPath("The path."),
    atime: arg.number("The time of access, in seconds since 1970; by default, now.").optional(),
    mtime: arg.number("The time of modification, likewise.").optional(),
    makedirs,
  },
  observe({ name }) {
    const path = followLinks(name);
    const stat = statOf(path, false);
    const times = stat && { atime: stat.atimeMs / 1000, mtime: stat.mtimeMs / 1000 };
    return { path, times, missingFolders: missingParents(path) };
  },
  plan({ name, atime, mtime, makedirs }, { path, times, missingFolders }) {
    if (times && times.atime === atime && times.mtime === mtime) return unchanged(`File ${name} has the correct times`);
    const changes = dict(times ? { touched: name } : { new: name });
    if (missingFolders.length > 0 && !makedirs) {
      return blocked(`The folder ${dirname(path)} does not exist. Set makedirs: True.`, changes);
    }
    return change([...mkdirSteps(missingFolders, {}, undefined), { op: "touch", path, atime, mtime }], changes, {
      pending: times ? `The times of ${name} are set to be updated` : `File ${name} is set to be created`,
      done: times ? `Updated the times of ${name}` : `Created empty file ${name}`,
    });
  },
});

const assertion = (doc: string, mustExist: boolean) =>
  defineState({
    doc,
    args: { name: anyPath("The path. A link that leads nowhere counts as missing.") },
    observe({ name }) {
      if (entryBehind(name)) return true;
      if (mustExist) throw new Missing(`${name} does not exist.`);
      return false;
    },
    plan: ({ name }, isThere) =>
      isThere && !mustExist
        ? refuse(`${name} exists.`)
        : unchanged(`Path ${name} ${isThere ? "exists" : "is missing"}`),
  });

export const exists = assertion("Fail unless a path exists. It changes nothing.", true);
export const missing = assertion("Fail if a path exists. It changes nothing.", false);
