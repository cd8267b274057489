// Which part of a served folder file.recurse copies. It takes one listing.
import { dirname } from "node:path";
import type { Context } from "../../declare/context.ts";
import { pathFilter } from "../../files/path-filter.ts";
import { confinePath, parseSaltUrl } from "../../files/url.ts";
import { publicUrl } from "../../host/http.ts";
import { type ArgValues, arg } from "../../value/arg.ts";
import { Failure } from "../../value/failure.ts";
import { patterns } from "./arguments.ts";

export const selectionArgs = {
  source: arg.strings("The salt:// folder. Of a list, the first that exists."),
  saltenv: arg.string("Its environment; by default, the state's own.").optional(),
  include_pat: patterns("Copy only the paths that fit one of these."),
  exclude_pat: patterns("Neither copy nor clean the paths that fit one of these."),
  maxdepth: arg.integer("How many levels of folders to go down; 0 is the files at the top alone.", 0).optional(),
  include_empty: arg.boolean("Make the folders that hold no file too.").default(false),
  keep_symlinks: arg.boolean("Copy links as links, instead of what they lead to.").default(false),
};

/** Paths are relative to the served folder, which is itself `.`. */
export interface Selection {
  readonly saltenv: string;
  /** What goes before a path to give the served one. */
  readonly prefix: string;
  readonly files: readonly string[];
  /** Those that hold a file themselves, or all with `include_empty`. As in Salt, the others are only ever created. */
  readonly folders: readonly string[];
  /** Each with its text. */
  readonly links: ReadonlyMap<string, string>;
  /** All three kinds. */
  readonly paths: readonly string[];
}

type SelectionArgs = ArgValues<typeof selectionArgs>;

export function selectServed(args: SelectionArgs, ownSaltenv: string, context: Context): Selection {
  const { saltenv, prefix, listing } = firstListing(args.source, args.saltenv ?? ownSaltenv, context);
  const { maxdepth = Infinity } = args;
  const fits = pathFilter(args.include_pat, args.exclude_pat);
  const isWanted = (path: string) => path.split("/").length - 1 <= maxdepth && fits(path);
  const relative = (path: string) => path.slice(prefix.length);
  const listedLinks = args.keep_symlinks ? listing.links : [];
  const allLinks = new Map(listedLinks.map(([path, text]) => [relative(path), text]));
  const isLinked = (path: string): boolean => path !== "." && (allLinks.has(path) || isLinked(dirname(path)));
  const choose = (paths: readonly string[]) => paths.map(relative).filter((path) => isWanted(path) && !isLinked(path));
  const files = choose(listing.files);
  const folders = [
    ...new Set([...files.map((path) => dirname(path)), ...choose(args.include_empty ? listing.folders : [])]),
  ];
  const links = new Map([...allLinks].filter(([path]) => isWanted(path) && !isLinked(dirname(path))));
  return { saltenv, prefix, files, folders, links, paths: [...files, ...folders, ...links.keys()] };
}

function firstListing(urls: readonly string[], defaultSaltenv: string, { files }: Context) {
  for (const url of urls) {
    const place = parseSaltUrl(url, defaultSaltenv);
    if (!place) throw new Failure(`The source '${publicUrl(url)}' must start with salt://.`);
    const { saltenv } = place;
    const folder = confinePath(place.path);
    if (folder === undefined) continue;
    const prefix = folder === "." ? "" : `${folder}/`;
    const listing = files.list(saltenv, prefix);
    const isEmpty = listing.files.length + listing.folders.length + listing.links.length === 0;
    // An empty folder shows only in the listing that starts with its name.
    if (!isEmpty || files.list(saltenv, folder).folders.includes(folder)) return { saltenv, prefix, listing };
  }
  throw new Failure(`Found no served folder in environment '${defaultSaltenv}'. Tried: ${urls.join(", ")}`);
}
