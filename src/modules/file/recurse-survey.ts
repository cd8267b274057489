// What file.recurse takes, and what it finds on the file server and on the host.
import { basename, dirname, join } from "node:path";
import { bind } from "../../declare/bind.ts";
import type { StateContext } from "../../declare/state.ts";
import { canonicalPath, type Entry, entryAt, missingParents } from "../../host/entry.ts";
import { type ArgValues, arg } from "../../value/arg.ts";
import { Failure } from "../../value/failure.ts";
import { dict } from "../../value/value.ts";
import { managedPath, octal } from "./arguments.ts";
import { findStrays, outermostOf } from "./clean.ts";
import { hashFile } from "./digest.ts";
import { observeSymlink, type SymlinkArgs, type SymlinkFound, symlinkArgs } from "./links.ts";
import { type Found, surroundings, updateFor } from "./managed.ts";
import { type ManagedArgs, managedArgs } from "./managed-arguments.ts";
import { wantedContent } from "./managed-content.ts";
import { findOwner, type Owner, ownerArgs } from "./owner.ts";
import { type Selection, selectionArgs, selectServed } from "./served-tree.ts";
import { Tree } from "./tree.ts";

const { template, context, defaults, variables, replace, backup, show_changes, show_diff } = managedArgs;

export const recurseArgs = {
  name: managedPath("The directory."),
  ...selectionArgs,
  clean: arg.boolean("Remove all else from it, but for what the file states under `require` manage.").default(false),
  ...ownerArgs,
  dir_mode: octal("The mode of folders.").optional(),
  file_mode: managedArgs.mode,
  sym_mode: octal("The mode of folders that are made only to hold links; by default, `dir_mode`.").optional(),
  force_symlinks: arg.boolean("Remove a file or folder that is where a link belongs.").default(false),
  template,
  context,
  defaults,
  variables,
  replace,
  backup,
  show_changes,
  show_diff,
  follow_symlinks: arg.boolean("Write through a link that stays within the directory.").default(true),
  makedirs: arg.boolean("Missing parents are made either way, as in Salt.").default(true),
  keep_source: arg.boolean("Served files share one cache, which prunes itself either way.").default(true),
  mode: arg.unsupported("Give file_mode and dir_mode."),
};

export type RecurseArgs = ArgValues<typeof recurseArgs>;

export interface Folder {
  readonly relative: string;
  /** With no link in it. */
  readonly path: string;
  /** Undefined if it is to be made. */
  readonly entry: Entry | undefined;
  readonly isManaged: boolean;
  readonly mode: number | undefined;
}

export interface Survey {
  readonly tree: Tree;
  readonly owner: Owner;
  readonly missingParents: readonly string[];
  /** Each comes before those in it. */
  readonly folders: readonly Folder[];
  readonly links: readonly { readonly args: SymlinkArgs; readonly found: SymlinkFound }[];
  readonly files: readonly { readonly args: ManagedArgs; readonly found: Found }[];
  /** What `clean` removes first, because it is of the wrong kind, and what it removes last. */
  readonly displaced: readonly string[];
  readonly strays: readonly string[];
}

export function survey(args: RecurseArgs, state: StateContext): Survey {
  const selection = selectServed(args, state.saltenv, state);
  const tree = new Tree(args.name);
  const places = new Places(args, tree, new Set(selection.folders));
  for (const relative of [".", ...selection.folders]) places.folder(relative);
  const plainLink = bind(symlinkArgs, [], dict({ name: args.name, target: ".", force: args.force_symlinks }));
  const links = Array.from(selection.links, ([relative, target]) => {
    const own = { ...plainLink, name: tree.nameOf(relative), target, user: args.user ?? args.owner, group: args.group };
    const { path, entry } = places.inFolder(relative, args.sym_mode);
    return { args: own, found: { ...observeSymlink(own, path, entry), missingFolders: [] } };
  });
  const files = surveyFiles(args, selection, places, state);
  const kept = [...selection.paths, ...places.reached];
  return {
    tree,
    owner: findOwner(args),
    missingParents: missingParents(tree.real),
    folders: [...places.folders.values()],
    links,
    files,
    displaced: places.displaced,
    strays: args.clean ? outermostOf(findStrays(tree, kept, args.exclude_pat, state)).filter(places.outlives) : [],
  };
}

/** One request describes the files, and those that differ come in batches. */
function surveyFiles(args: RecurseArgs, { saltenv, prefix, files }: Selection, places: Places, state: StateContext) {
  const shared: ManagedArgs = {
    ...bind(managedArgs, [], dict({ name: args.name })),
    ...args,
    source: [],
    mode: args.file_mode,
  };
  const common = surroundings(shared, state);
  const described = state.files.find(
    saltenv,
    files.map((relative) => prefix + relative),
  );
  const candidates = files.flatMap((relative, index) => {
    const served = described[index];
    if (!served) return [];
    const { path, entry } = places.file(relative);
    const isWritable = !entry || (args.replace && (entry.kind === "file" || entry.kind === "link"));
    const isCurrent = () => !args.template && entry?.kind === "file" && hashFile(path, "sha256") === served.hash;
    return { relative, served, path, entry, isWritable, mayDiffer: isWritable && !isCurrent() };
  });
  state.files.fetch(
    saltenv,
    candidates.filter(({ mayDiffer }) => mayDiffer).map(({ served }) => served),
  );
  return candidates.map(({ relative, served, path, entry, isWritable, mayDiffer }) => {
    // Templates print their `source`, so it is spelt as in Salt wherever that reads back as the same path.
    const source = [
      { url: /[|?]/.test(served.path) ? `salt://|${served.path}` : `salt://${served.path}?saltenv=${saltenv}` },
    ];
    const own = { ...shared, name: places.tree.nameOf(relative), source, saltenv };
    // A link that is still here is not to be followed, so it gives way to a new file.
    const old = mayDiffer && entry?.kind === "link" ? undefined : entry;
    const update = mayDiffer ? updateFor(own, wantedContent(own, state), old, false) : undefined;
    const mode = own.mode === "keep" ? (isWritable ? served.mode : undefined) : own.mode;
    return { args: own, found: { ...common, path, entry: old, missingFolders: [], mode, update } };
  });
}

interface Place {
  readonly path: string;
  readonly entry: Entry | undefined;
}

/** Works out where in the tree each path really is. A link is followed only if it stays within the tree. */
class Places {
  readonly folders = new Map<string, Folder>();
  readonly displaced: string[] = [];
  /** Where followed links lead. `clean` must spare that too. */
  readonly reached: string[] = [];

  constructor(
    private readonly args: RecurseArgs,
    readonly tree: Tree,
    private readonly managedFolders: ReadonlySet<string>,
  ) {}

  readonly outlives = (relative: string): boolean => !this.displaced.some((gone) => relative.startsWith(`${gone}/`));

  /** `mode` counts only when the folder is first asked for. */
  folder(relative: string, mode = this.args.dir_mode): Folder {
    const known = this.folders.get(relative);
    if (known) return known;
    const isTop = relative === ".";
    const given = isTop ? { path: this.tree.real, entry: entryAt(this.tree.real) } : this.inFolder(relative, mode);
    let place = this.followed(given, "directory");
    if (place.entry && place.entry.kind !== "directory") {
      if (isTop || !this.args.clean) {
        const remedy = isTop ? "" : " within the tree. Remove it, or set clean: True";
        throw new Failure(`${this.tree.nameOf(relative)} is a ${place.entry.kind}, not a directory${remedy}.`);
      }
      place = this.displace(place);
    }
    const folder = { ...place, relative, mode, isManaged: this.managedFolders.has(relative) };
    this.folders.set(relative, folder);
    return folder;
  }

  file(relative: string): Place {
    const given = this.inFolder(relative);
    const place = this.args.follow_symlinks ? this.followed(given, "file") : given;
    return place.entry?.kind === "directory" && this.args.clean && this.args.replace ? this.displace(place) : place;
  }

  inFolder(relative: string, folderMode?: number): Place {
    const folder = this.folder(dirname(relative), folderMode);
    const path = join(folder.path, basename(relative));
    if (path !== this.tree.realOf(relative)) this.reach(path);
    return { path, entry: folder.entry && entryAt(path) };
  }

  private followed(place: Place, kind: Entry["kind"]): Place {
    if (place.entry?.kind !== "link") return place;
    const path = canonicalPath(place.path);
    const entry = entryAt(path);
    return entry?.kind === kind && this.reach(path) ? { path, entry } : place;
  }

  /** False for a path outside the tree. */
  private reach(path: string): boolean {
    const relative = this.tree.relativeOf(path);
    if (relative !== undefined) this.reached.push(relative);
    return relative !== undefined;
  }

  private displace({ path }: Place): Place {
    this.displaced.push(this.tree.relativeOf(path) ?? path);
    return { path, entry: undefined };
  }
}
