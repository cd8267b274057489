// Puts copies of served files and downloads on this host.
import { mkdirSync, renameSync, rmSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import type { Context } from "../../declare/context.ts";
import type { FileEntry, Listing } from "../../files/source.ts";
import { confinePath } from "../../files/url.ts";
import { type Content, TemporaryFile, writeAtomically } from "../../host/atomic-file.ts";
import { entryAt, entryBehind, followLinks, missingParents } from "../../host/entry.ts";
import { httpDownload, publicUrl } from "../../host/http.ts";
import { Failure } from "../../value/failure.ts";
import { hasDigest, hashFile, parseDigest, verifyDigest } from "../file/digest.ts";
import { type Address, cachePathOf, findServed } from "./address.ts";

export const isFolder = (path: string): boolean => entryBehind(path)?.kind === "directory";

/** Undefined unless `path` is a file. */
export const hashOfFile = (path: string): string | undefined =>
  entryBehind(path)?.kind === "file" ? hashFile(path, "sha256") : undefined;

/** `dest` itself, or `name` within it if it is a folder or ends in a slash. */
export const destinationOf = (dest: string, name: string): string =>
  dest.endsWith("/") || isFolder(dest) ? join(dest, basename(name)) : dest;

/** Writes through a symbolic link, and atomically. False if the folder is missing and may not be made. */
export function writeDestination(path: string, content: Content, makedirs: boolean, mode?: number): boolean {
  if (makedirs) mkdirSync(dirname(path), { recursive: true });
  if (!isFolder(dirname(path))) return false;
  const kind = entryBehind(path)?.kind ?? "file";
  if (kind !== "file") throw new Failure(`${path} is a ${kind}, so a file cannot be written there.`);
  writeAtomically(followLinks(path), content, { mode });
  return true;
}

interface Copy {
  readonly entry: FileEntry;
  readonly path: string;
}

/** Fetches, in one batch, the files whose copies are missing or differ, and hands each to `write`. */
export function refreshCopies(
  saltenv: string,
  copies: readonly Copy[],
  { files }: Context,
  write: (path: string, content: Content) => void,
): string[] {
  const stale = copies.filter(({ entry, path }) => hashOfFile(path) !== entry.hash);
  const fetched = files.fetch(
    saltenv,
    stale.map(({ entry }) => entry),
  );
  for (const [index, { path }] of stale.entries()) write(path, { copyOf: fetched[index] ?? "" });
  return copies.map(({ path }) => path);
}

/** What was a file in the tree may have become a folder, and the reverse. */
export function makeCacheFolder(path: string, { config }: Context): void {
  const outermost = dirname(missingParents(join(path, "_"))[0] ?? join(path, "_"));
  if (outermost.startsWith(`${config.cachedir}/`) && !isFolder(outermost)) rmSync(outermost, { force: true });
  mkdirSync(path, { recursive: true, mode: 0o700 });
}

export function writeCached(path: string, content: Content, context: Context): void {
  makeCacheFolder(dirname(path), context);
  if (entryAt(path)?.kind === "directory") rmSync(path, { recursive: true });
  using copy = new TemporaryFile(dirname(path), "", content, {});
  renameSync(copy.path, path);
}

/** The cached copies of those of `paths` that exist. */
export function cacheServed(saltenv: string, paths: readonly string[], context: Context): string[] {
  const copies = context.files
    .find(saltenv, paths)
    .filter((entry) => entry !== undefined)
    .map((entry) => ({ entry, path: cachePathOf({ kind: "served", path: entry.path, saltenv }, context) }));
  return refreshCopies(saltenv, copies, context, (path, content) => writeCached(path, content, context));
}

export interface DownloadOptions {
  readonly source_hash?: string | undefined;
  readonly verify_ssl?: boolean | undefined;
}

/** A local file with the address's content, or undefined for a served file that does not exist. */
export function cacheAddress(address: Address, context: Context, options: DownloadOptions = {}): string | undefined {
  if (address.kind === "served") return cacheServed(address.saltenv, [address.path], context)[0];
  const path = cachePathOf(address, context);
  if (address.kind === "local") return path;
  const digest = options.source_hash ? parseDigest(options.source_hash) : undefined;
  if (digest && entryBehind(path) && hasDigest(path, digest)) return path;
  makeCacheFolder(dirname(path), context);
  using download = new TemporaryFile(dirname(path), "", "", {});
  httpDownload(context.config, { url: address.path, verifyTls: options.verify_ssl }, download.path);
  if (digest) verifyDigest(download.path, publicUrl(address.path), digest);
  renameSync(download.path, path);
  return path;
}

/** Like `cacheAddress`, for reading at once: a served file gets no further copy, and a local one must exist. */
export function readablePath(address: Address, context: Context, options?: DownloadOptions): string | undefined {
  if (address.kind === "web") return cacheAddress(address, context, options);
  if (address.kind === "local") return entryBehind(address.path) && address.path;
  const entry = findServed(address, context);
  return entry && context.files.fetch(address.saltenv, [entry])[0];
}

/** The files and the empty folders below a served folder, which is given back in its plain form. */
export function servedBelow({ saltenv, path }: Address, { files }: Context) {
  const folder = confinePath(path) ?? path;
  const listing = files.list(saltenv, folder === "." ? "" : `${folder}/`);
  return { folder, files: listing.files, emptyFolders: emptyFoldersOf(listing) };
}

function emptyFoldersOf({ files, folders }: Listing): string[] {
  const parents = new Set([...files, ...folders].map((path) => dirname(path)));
  return folders.filter((folder) => !parents.has(folder));
}
