// What a job or a pillar compile sees of a tree of files, wherever the tree lives.
import { dirname } from "node:path";
import { Failure } from "../value/failure.ts";

export interface FileEntry {
  /** Relative to the environment's roots, with `/` between parts. */
  readonly path: string;
  /** SHA-256 of the content, in hex. */
  readonly hash: string;
  readonly size: number;
  /** Permission bits only. */
  readonly mode: number;
}

export interface Listing {
  readonly files: readonly string[];
  readonly folders: readonly string[];
  /** Path and link text of each symbolic link. */
  readonly links: readonly (readonly [string, string])[];
}

export interface Content {
  readonly bytes: Uint8Array;
  readonly localPath: string;
}

export class FileChanged extends Failure {
  constructor(environment: string, path: string) {
    super(`'${path}' in environment '${environment}' changed on the file server while it was in use. Try again.`);
  }
}

/**
 * One snapshot: a path is resolved once, and gives the same content for as long as this object lives.
 * Every method waits. The ones that take a list cost a bounded number of round trips, not one for each path.
 */
export interface FileSource {
  /** In configured order. `__env__` among them means that any other name is an environment too. */
  environments(): readonly string[];
  /** Undefined where a path is missing, ignored or outside the roots. */
  find(environment: string, paths: readonly string[]): (FileEntry | undefined)[];
  /** All paths that start with `prefix`, sorted. */
  list(environment: string, prefix: string): Listing;
  /** Local files that hold these entries' content, fetched if need be. They are for reading only. */
  fetch(environment: string, entries: readonly FileEntry[]): string[];
  /** Brings over what a later `fetch` may ask for. A source on this host has no need of it. */
  prefetch?(environment: string, entries: readonly FileEntry[]): void;
  /** The whole content of one entry, checked against its hash. */
  read(environment: string, entry: FileEntry): Content;
}

export function emptyFolders({ files, folders, links }: Listing): string[] {
  const parents = new Set([...files, ...folders, ...links.map(([path]) => path)].map((path) => dirname(path)));
  return folders.filter((folder) => !parents.has(folder));
}
