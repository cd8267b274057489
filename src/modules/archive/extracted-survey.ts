// What archive.extracted takes, and what it finds in the archive and in the destination.
import { join } from "node:path";
import type { StateContext } from "../../declare/state.ts";
import type { Step } from "../../declare/steps.ts";
import { hashBytes } from "../../files/hash.ts";
import { canonicalFolder, canonicalPath, type Entry, entryAt, entryBehind, missingParents } from "../../host/entry.ts";
import { publicUrl } from "../../host/http.ts";
import { systemText } from "../../host/system-file.ts";
import { type ArgValues, arg } from "../../value/arg.ts";
import { Failure } from "../../value/failure.ts";
import { type Dict, dict } from "../../value/value.ts";
import { managedPath } from "../file/arguments.ts";
import { managedArgs } from "../file/managed-arguments.ts";
import { findOwner, mkdirSteps, type Owner, ownerArgs } from "../file/owner.ts";
import { requireSource, type Source, sourceList } from "../file/source.ts";
import { descendants, Tree } from "../file/tree.ts";
import { archive_format, trim_output } from "./arguments.ts";
import { type Format, foldersAbove, formatOf, kindsByPath, type Member, plainName, sortedByKind } from "./members.ts";
import { openArchive, unpackArgs } from "./unpack.ts";

const { source_hash, source_hash_name, skip_verify, use_etag, verify_ssl, saltenv } = managedArgs;

export const extractedArgs = {
  name: managedPath("The directory to unpack into. It is made if need be."),
  source: sourceList("The archive, as for file.managed."),
  source_hash,
  source_hash_name,
  source_hash_update: arg.boolean("Unpack again when `source_hash` changes.").default(false),
  skip_files_list_verify: arg.boolean("Look at nothing while `source_hash` is that of the last run.").default(false),
  skip_verify,
  use_etag,
  verify_ssl,
  saltenv,
  keep_source: arg.boolean("Keep a download in the cache, which is the default.").optional(),
  keep: arg.boolean("An older name for `keep_source`.").default(true),
  archive_format,
  ...unpackArgs,
  force: arg.boolean("Remove what is of another kind than the member that belongs there.").default(false),
  overwrite: arg.boolean("Unpack on every run.").default(false),
  clean: arg.boolean("Before unpacking, remove what is at the archive's top-level paths.").default(false),
  clean_parent: arg.boolean("Before unpacking, remove all of `name`.").default(false),
  ...ownerArgs,
  enforce_ownership_on: managedPath("The path in `name` that gets the owner, instead of what was unpacked.").optional(),
  enforce_toplevel: arg.boolean("Refuse an archive that does not have a single top folder.").default(true),
  if_missing: managedPath("Do nothing if this path exists.").optional(),
  trim_output,
  runas: arg.unsupported("Give user and group."),
};

export type ExtractedArgs = ArgValues<typeof extractedArgs>;

export interface Survey {
  readonly tree: Tree;
  /** Its address, fit to be shown. */
  readonly source: string;
  readonly format: Format;
  /** The arguments of `archive.extract`. */
  readonly extraction: Dict;
  /** Those down to the destination, and itself. */
  readonly missingFolders: readonly string[];
  readonly hasOneTop: boolean;
  readonly lacksMembers: boolean;
  readonly hasNewHash: boolean;
  /** These two name members, with a final slash for a folder. */
  readonly mistyped: readonly string[];
  readonly presentTops: readonly string[];
  readonly owner: Owner;
  readonly hasWrongOwner: boolean;
  readonly owning: readonly Step[];
  /** What is to be done in the cache. */
  readonly bookkeeping: readonly Step[];
}

export function survey(args: ExtractedArgs, context: StateContext): Survey | { settledBy: string } {
  const { name, if_missing, keep_source = args.keep } = args;
  if (args.clean && args.clean_parent) throw new Failure("Give only one of clean and clean_parent.");
  if (args.skip_files_list_verify && args.skip_verify) {
    throw new Failure("Give only one of skip_files_list_verify and skip_verify.");
  }
  const kind = entryBehind(name)?.kind ?? "directory";
  if (kind !== "directory") throw new Failure(`${name} is a ${kind}, not a directory.`);
  if (if_missing !== undefined && entryBehind(if_missing)) return { settledBy: `Path ${if_missing} exists` };
  const source = requireSource(context, { ...args, keep_source }, true);
  const record = hashRecord(args, source, context);
  if (args.skip_files_list_verify && record?.isCurrent) return { settledBy: "source_hash is that of the last run" };
  const format = args.archive_format ?? formatOf(source.path);
  const path = source.fetch();
  const { members } = openArchive(path, format, args);
  if (members.length === 0) throw new Failure(`${publicUrl(source.url)} has nothing to unpack.`);
  const tree = new Tree(name);
  if (args.clean_parent && tree.relativeOf(canonicalPath(path)) !== undefined) {
    throw new Failure(`clean_parent would remove the archive itself, which is in ${name}.`);
  }
  const { options, list_options, excludes, password, use_cmd_unzip, extract_perms } = args;
  const unpacking = { options, list_options, excludes, password, use_cmd_unzip, extract_perms };
  const { top_level_dirs, top_level_files } = sortedByKind(members);
  const discarding: Step[] = source.kind === "download" && !keep_source ? [{ op: "remove", path }] : [];
  return {
    tree,
    source: publicUrl(source.url),
    format,
    extraction: dict({ path, dest: name, archive_format: format, ...unpacking }),
    missingFolders: missingParents(join(name, "_")),
    hasOneTop: top_level_dirs.length <= 1 && top_level_files.length === 0,
    hasNewHash: args.source_hash_update && record?.isOutdated === true,
    ...compare(members, tree),
    ...ownership(args, members, tree),
    bookkeeping: [...(record && !record.isCurrent ? record.steps : []), ...discarding],
  };
}

/** The note of which hash a source had when it was last seen for this destination. */
function hashRecord(args: ExtractedArgs, source: Source, { config }: StateContext) {
  if (!args.source_hash || args.skip_verify || !(args.source_hash_update || args.skip_files_list_verify)) return;
  const path = join(config.cachedir, "archive_hash", hashBytes(Buffer.from(`${args.name}\0${source.url}`)));
  const [noted, { hex }] = [systemText(path), source.digest()];
  const steps: Step[] = [...mkdirSteps(missingParents(path), {}, 0o700), { op: "write", path, content: hex }];
  return { isOutdated: noted !== undefined && noted !== hex, isCurrent: noted === hex, steps };
}

function compare(members: readonly Member[], tree: Tree) {
  const mistyped: string[] = [];
  const presentTops: string[] = [];
  const soundFolders = new Set<string>();
  let lacksMembers = false;
  for (const [path, kind] of kindsByPath(members)) {
    const [folder] = foldersAbove(path);
    // What lies behind a link in a folder's place is no part of the destination.
    const entry = folder === undefined || soundFolders.has(folder) ? entryAt(tree.realOf(path)) : undefined;
    const shown = kind === "directory" ? `${path}/` : path;
    if (entry && folder === undefined) presentTops.push(shown);
    if (!entry) lacksMembers = true;
    else if ((entry.kind === "directory" || entry.kind === "link" ? entry.kind : "file") !== kind) mistyped.push(shown);
    else if (kind === "directory") soundFolders.add(path);
  }
  return { mistyped, presentTops, lacksMembers };
}

function ownership(args: ExtractedArgs, members: readonly Member[], tree: Tree) {
  const owner = findOwner(args);
  const { uid, gid } = owner;
  const chosen = args.enforce_ownership_on;
  const only = chosen === args.name ? tree.real : chosen && canonicalFolder(chosen);
  if (only && tree.relativeOf(only) === undefined)
    throw new Failure(`enforce_ownership_on must be within ${args.name}.`);
  if (uid === undefined && gid === undefined) return { owner, hasWrongOwner: false, owning: [] };
  const topNames = [...kindsByPath(members).keys()].filter((path) => !path.includes("/"));
  const tops = only ? [only] : topNames.map((path) => tree.realOf(path));
  const differs = (entry: Entry | undefined) =>
    entry !== undefined && ((uid ?? entry.uid) !== entry.uid || (gid ?? entry.gid) !== entry.gid);
  const hasWrongBelow = (path: string) =>
    differs(entryAt(path)) || (entryAt(path)?.kind === "directory" && descendants(path, Infinity).some(differs));
  // An archive made of `.` has the destination itself for a member.
  const ownsDestination = !only && members.some((member) => plainName(member) === ".");
  const owning = tops.map((path): Step => ({ op: "own", path, uid, gid, isPinned: true }));
  if (ownsDestination) owning.push({ op: "permit", path: tree.real, uid, gid, isPinned: true });
  return { owner, owning, hasWrongOwner: tops.some(hasWrongBelow) || (ownsDestination && differs(entryAt(tree.real))) };
}
