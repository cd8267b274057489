// Lists the part of a tree that starts with a prefix.
import { readdirSync, readlinkSync } from "node:fs";
import { resolve } from "node:path";
import { limits } from "../config/limits.ts";
import type { Handle } from "../host/handle.ts";
import { errorCode, Failure } from "../value/failure.ts";
import { type Gate, pathBelow } from "./gate.ts";
import type { Root } from "./held-roots.ts";
import type { Listing } from "./source.ts";
import { confinePath } from "./url.ts";

/** Whatever has the name `passedOver` is neither listed nor entered. */
export function listRoots(gate: Gate, roots: readonly Root[], prefix: string, passedOver?: string): Listing {
  const walk = new Walk(gate, prefix, passedOver);
  const start = prefix.slice(0, Math.max(0, prefix.lastIndexOf("/")));
  if (start === "" || confinePath(start) === start) for (const root of roots) walk.folder(root, start, []);
  return {
    files: [...walk.files].sort(),
    folders: [...walk.folders].sort(),
    links: [...walk.links].sort(([a], [b]) => (a < b ? -1 : 1)),
  };
}

/** The real paths of the folders on the way down, outermost first. */
type Trail = readonly string[];

class Walk {
  readonly files = new Set<string>();
  readonly folders = new Set<string>();
  readonly links = new Map<string, string>();
  private visited = 0;

  constructor(
    private readonly gate: Gate,
    private readonly prefix: string,
    private readonly passedOver: string | undefined,
  ) {}

  folder(root: Root, path: string, above: Trail): void {
    using folder = this.gate.reach(root, path);
    if (!folder?.stat().isDirectory()) return;
    const real = folder.realPath();
    // A link back to a folder that is being walked, or to one above that, would never end.
    if (above.some((passed) => pathBelow(real, passed) !== undefined)) return;
    const trail = [...above, real];
    for (const entry of entriesOf(folder, path)) {
      const child = path === "" ? entry.name : `${path}/${entry.name}`;
      if (!child.startsWith(this.prefix) || entry.name === this.passedOver) continue;
      if (++this.visited > limits.listEntriesMax) {
        throw new Failure(
          `More than ${limits.listEntriesMax} paths start with '${this.prefix}'. List a smaller folder.`,
        );
      }
      if (entry.isSymbolicLink()) {
        this.link(root, child, readlinkSync(`${folder.path}/${entry.name}`), trail);
      } else if (entry.isDirectory()) {
        if (!this.gate.isIgnored(root, child)) this.folders.add(child);
        this.folder(root, child, trail);
      } else if (entry.isFile() && !this.gate.isIgnored(root, child)) {
        this.files.add(child);
      }
    }
  }

  private link(root: Root, path: string, text: string, trail: Trail): void {
    const { mode } = this.gate.links;
    if (mode === "ignore" || this.gate.isIgnored(root, path)) return;
    // As in Salt, a followed link that leaves its root is shown only as what it leads to.
    const staysInRoot = pathBelow(root.handle.realPath(), resolve(trail.at(-1) ?? "/", text)) !== undefined;
    if ((staysInRoot || mode === "keep") && !this.links.has(path)) this.links.set(path, text);
    using target = this.gate.reach(root, path);
    if (target?.stat().isDirectory()) {
      this.folders.add(path);
      if (mode === "follow") this.folder(root, path, trail);
    } else if (target) {
      using file = this.gate.reachFile(root, path);
      if (file) this.files.add(path);
    }
  }
}

/** A folder that cannot be read is an error: taken for empty, it would make `clean: True` delete files. */
function entriesOf(folder: Handle, path: string) {
  try {
    return readdirSync(folder.path, { withFileTypes: true });
  } catch (error) {
    throw new Failure(`Cannot list the served folder '${path}' (${errorCode(error)}).`, { cause: error });
  }
}
