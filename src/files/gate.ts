// The one place that opens served paths. It checks what it holds after opening, so no race can lead it astray.
import { existsSync, realpathSync } from "node:fs";
import { join } from "node:path";
import { compileFnmatch } from "../formats/fnmatch.ts";
import { Handle } from "../host/handle.ts";
import type { HeldRoots, Root } from "./held-roots.ts";
import { compileSearch, type PathTest } from "./path-filter.ts";

export interface IgnoreRules {
  readonly globs: readonly string[];
  readonly regexes: readonly string[];
}

export interface LinkRules {
  /**
   * - `follow`: a link may lead into any root.
   * - `keep`: a link may lead only within its own root, and a listing does not pass through it.
   * - `ignore`: links are neither listed nor followed.
   */
  readonly mode: "follow" | "keep" | "ignore";
  /** Further folders that a link may lead into. */
  readonly outside: readonly string[];
  /** Told of a path that is hidden because it leads out of the roots. */
  readonly onEscape?: (path: string) => void;
}

/** The part of `path` below `folder`, or undefined if it is elsewhere. */
export function pathBelow(folder: string, path: string): string | undefined {
  if (path === folder) return "";
  const start = folder === "/" ? folder : `${folder}/`;
  return path.startsWith(start) ? path.slice(start.length) : undefined;
}

export class Gate {
  private readonly ignoreTests: PathTest[];

  constructor(
    private readonly roots: HeldRoots,
    ignore: IgnoreRules,
    readonly links: LinkRules,
  ) {
    this.ignoreTests = [...ignore.globs.map((glob) => compileFnmatch(glob)), ...ignore.regexes.map(compileSearch)];
  }

  /** Salt tries the rules on the relative path when it lists, and on the whole one when it serves. We try both. */
  isIgnored(root: Root, path: string): boolean {
    return this.ignoreTests.some((ignores) => ignores(path) || ignores(join(root.folder, path)));
  }

  /** Holds whatever a confined path leads to, if the link rules allow it. */
  reach(root: Root, path: string): Handle | undefined {
    const handle = Handle.open(`${root.handle.path}/${path}`);
    if (!handle) return undefined;
    let isAllowed = false;
    try {
      // A root that is renamed between the two readings of real paths makes one check fail.
      isAllowed = this.allows(root, path, handle) || this.allows(root, path, handle);
    } finally {
      if (!isAllowed) handle[Symbol.dispose]();
    }
    if (!isAllowed && this.links.mode === "follow") this.links.onEscape?.(join(root.folder, path));
    return isAllowed ? handle : undefined;
  }

  /** Holds a regular file that is not ignored, under this name or its real one. */
  reachFile(root: Root, path: string): Handle | undefined {
    const handle = this.isIgnored(root, path) ? undefined : this.reach(root, path);
    if (!handle) return undefined;
    const realName = this.ignoreTests.length > 0 ? pathBelow(root.handle.realPath(), handle.realPath()) : undefined;
    if (handle.stat().isFile() && !(realName && this.isIgnored(root, realName))) return handle;
    handle[Symbol.dispose]();
    return undefined;
  }

  private allows(root: Root, path: string, handle: Handle): boolean {
    const { mode, outside } = this.links;
    if (mode !== "ignore" && outside.includes("/")) return true;
    const real = handle.realPath();
    const own = pathBelow(root.handle.realPath(), real);
    if (mode === "ignore") return own === path;
    if (own !== undefined) return true;
    const others = [
      ...(mode === "follow" ? this.roots.all() : []).map((other) => other.handle.realPath()),
      ...outside.filter((folder) => existsSync(folder)).map((folder) => realpathSync(folder)),
    ];
    return others.some((folder) => pathBelow(folder, real) !== undefined);
  }
}
