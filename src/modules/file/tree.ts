// Walks a folder. Links are listed and never entered, so the walk stays inside the folder and always ends.
import { readdirSync, readlinkSync } from "node:fs";
import { join, normalize } from "node:path";
import { compileFnmatch, hasWildcard } from "../../formats/fnmatch.ts";
import { canonicalPath, type Entry, entryAt } from "../../host/entry.ts";
import { systemFolder } from "../../host/system-file.ts";

export interface Descendant extends Entry {
  /** 1 for what is in the folder itself. */
  readonly depth: number;
}

/** Each folder comes before what is in it, and names are in order. `list` says what an unreadable folder means. */
export function* descendants(
  folder: string,
  depthMax: number,
  list: (folder: string) => string[] = readdirSync,
  depth = 1,
): Generator<Descendant> {
  if (depth > depthMax) return;
  for (const name of list(folder).sort()) {
    const entry = entryAt(folder.endsWith("/") ? folder + name : `${folder}/${name}`);
    if (!entry) continue;
    yield { ...entry, depth };
    if (entry.kind === "directory") yield* descendants(entry.path, depthMax, list, depth + 1);
  }
}

/** The paths that exist and fit a glob. As in a shell, a wildcard passes over names that start with a dot. */
export function expandGlob(glob: string): string[] {
  return expandBelow("", glob.split("/"));
}

function expandBelow(folder: string, [part = "", ...further]: readonly string[]): string[] {
  const fits = compileFnmatch(part);
  const names = hasWildcard(part)
    ? systemFolder(folder || ".").filter((name) => fits(name) && (part.startsWith(".") || !name.startsWith(".")))
    : [part];
  return names.sort().flatMap((name) => {
    if (further.length > 0) return expandBelow(`${folder}${name}/`, further);
    return entryAt(folder + name) ? [folder + name] : [];
  });
}

/** Whether a link's text is `target`, but for the way in which it is spelt. */
export const leadsTo = (link: string, target: string): boolean =>
  normalize(`${readlinkSync(link)}/`) === normalize(`${target}/`);

/** A folder as a state names it, for its report, and where it really is, for its pinned steps. */
export class Tree {
  readonly real: string;

  constructor(readonly name: string) {
    this.real = canonicalPath(name);
  }

  nameOf(relative: string): string {
    return relative === "." ? this.name : `${this.name === "/" ? "" : this.name}/${relative}`;
  }

  realOf(relative: string): string {
    return join(this.real, relative);
  }

  /** Undefined for a real path outside the tree. The tree itself is `.`. */
  relativeOf(real: string): string | undefined {
    const prefix = join(this.real, "/");
    return real === this.real ? "." : real.startsWith(prefix) ? real.slice(prefix.length) : undefined;
  }
}
