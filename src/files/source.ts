// What a job or a pillar compile sees of a tree of files, wherever the tree lives.

export interface FileEntry {
  /** Relative to the environment's roots, with `/` between parts. */
  readonly path: string;
  /** SHA-256 of the content, in hex. */
  readonly hash: string;
  readonly size: number;
  readonly mode: number;
}

export interface Listing {
  readonly files: readonly string[];
  readonly folders: readonly string[];
  /** Path and link text of each symbolic link. */
  readonly links: readonly (readonly [string, string])[];
}

/**
 * One snapshot: a path is resolved once, and gives the same content for as long as this object lives.
 * Every method waits. The ones that take a list cost a bounded number of round trips, not one for each path.
 */
export interface FileSource {
  environments(): readonly string[];
  /** Undefined where a path is missing, ignored or outside the roots. */
  find(environment: string, paths: readonly string[]): (FileEntry | undefined)[];
  /** All paths that start with `prefix`, sorted. */
  list(environment: string, prefix: string): Listing;
  /** Local files that hold these entries' content, fetched if need be. They are for reading only. */
  fetch(environment: string, entries: readonly FileEntry[]): string[];
}
