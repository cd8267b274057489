// A snapshot of the master's files, as a job on a minion sees them. src/master/workers/services.ts is the other end.
import { readFileSync } from "node:fs";
import { limits } from "../config/limits.ts";
import { Failure } from "../value/failure.ts";
import { str } from "../value/repr.ts";
import { dict, isDict, itemsOf, type Value } from "../value/value.ts";
import type { Requester } from "../wire/requester.ts";
import { BlobCache } from "./blob-cache.ts";
import { isHash } from "./hash.ts";
import { type Content, FileChanged, type FileEntry, type FileSource, type Listing } from "./source.ts";
import { confinePath } from "./url.ts";

export class RemoteSource implements FileSource {
  private readonly cache: BlobCache;
  private readonly entries = new Map<string, FileEntry | undefined>();
  private readonly listings = new Map<string, Listing>();
  private environmentNames: string[] | undefined;
  /** Bytes fetched since the cache was last pruned, which reads its whole folder. */
  private unprunedBytes = Number.POSITIVE_INFINITY;

  constructor(
    private readonly master: Requester,
    cacheFolder: string,
  ) {
    this.cache = new BlobCache(cacheFolder);
  }

  environments(): readonly string[] {
    this.environmentNames ??= listIn(this.master.request("files.environments")).map(str);
    return this.environmentNames;
  }

  find(environment: string, paths: readonly string[]): (FileEntry | undefined)[] {
    const keyOf = (path: string) => `${environment}\0${path}`;
    if (paths.every((path) => this.entries.has(keyOf(path)))) return paths.map((path) => this.entries.get(keyOf(path)));
    const confined = paths.map(confinePath);
    const unknown = [...new Set(confined)]
      .filter((path) => path !== undefined)
      .filter((path) => !this.entries.has(keyOf(path)));
    while (unknown.length > 0) {
      const batch = unknown.splice(0, limits.filePathsMax);
      const found = listIn(this.master.request("files.find", dict({ saltenv: environment, paths: batch })));
      for (const [index, path] of batch.entries()) this.entries.set(keyOf(path), entryIn(found[index], path));
    }
    return confined.map((path) => (path === undefined ? undefined : this.entries.get(keyOf(path))));
  }

  list(environment: string, prefix: string): Listing {
    const key = `${environment}\0${prefix}`;
    const listing =
      this.listings.get(key) ?? listingIn(this.master.request("files.list", dict({ saltenv: environment, prefix })));
    this.listings.set(key, listing);
    return listing;
  }

  fetch(environment: string, entries: readonly FileEntry[]): string[] {
    const distinct = new Map(entries.map((entry) => [entry.hash, entry]));
    const missing = [...distinct.values()].filter(({ hash }) => !this.cache.has(hash));
    if (missing.length > 0) this.makeRoom(missing.reduce((sum, { size }) => sum + size, 0));
    const isLarge = ({ size }: FileEntry) => size > limits.fileBatchBytes;
    for (const batch of batchesOf(missing.filter((entry) => !isLarge(entry)))) {
      const contents = this.readPieces(environment, batch, 0);
      for (const [index, { hash, path }] of batch.entries()) {
        if (!this.cache.store(hash, bytesIn(contents[index]))) throw new FileChanged(environment, path);
      }
    }
    for (const entry of missing.filter(isLarge)) {
      const pieceAt = (offset: number) => bytesIn(this.readPieces(environment, [entry], offset)[0]);
      if (!this.cache.download(entry.hash, entry.size, pieceAt)) throw new FileChanged(environment, entry.path);
    }
    return entries.map(({ hash }) => this.cache.pathOf(hash));
  }

  /** A copy that is already here is not checked until it is used, which for an unchanged file is never. */
  prefetch(environment: string, entries: readonly FileEntry[]): void {
    // A large file gains nothing from a batch, and its state may not need it.
    const absent = entries.filter(({ hash, size }) => size <= limits.fileBatchBytes && !this.cache.touch(hash));
    this.fetch(environment, absent);
  }

  read(environment: string, entry: FileEntry): Content {
    this.fetch(environment, [entry]);
    const localPath = this.cache.pathOf(entry.hash);
    return { bytes: readFileSync(localPath), localPath };
  }

  private makeRoom(incomingBytes: number): void {
    this.unprunedBytes += incomingBytes;
    if (this.unprunedBytes <= limits.fileBatchBytes) return;
    this.cache.makeRoom(incomingBytes);
    this.unprunedBytes = 0;
  }

  private readPieces(environment: string, entries: readonly FileEntry[], offset: number): readonly Value[] {
    const files = entries.map(({ path, hash }) => [path, hash]);
    return listIn(this.master.request("files.read", dict({ saltenv: environment, files, offset })));
  }
}

function* batchesOf(entries: readonly FileEntry[]): Generator<FileEntry[]> {
  let batch: FileEntry[] = [];
  let bytes = 0;
  for (const entry of entries) {
    if (bytes + entry.size > limits.fileBatchBytes || batch.length === limits.filePathsMax) {
      yield batch;
      [batch, bytes] = [[], 0];
    }
    batch.push(entry);
    bytes += entry.size;
  }
  if (batch.length > 0) yield batch;
}

function malformed(): never {
  throw new Failure("The master's file server sent a malformed reply. Check that both sides run the same version.");
}

const listIn = (value: Value | undefined): readonly Value[] => itemsOf(value) ?? malformed();

const bytesIn = (value: Value | undefined): Uint8Array => (value instanceof Uint8Array ? value : malformed());

/** Callers join these to local folders. */
const pathIn = (value: Value | undefined): string =>
  typeof value === "string" && confinePath(value) === value ? value : malformed();

function entryIn(value: Value | undefined, path: string): FileEntry | undefined {
  if (value === null) return undefined;
  const [hash, size, mode] = listIn(value);
  return isHash(hash) && typeof size === "number" && typeof mode === "number"
    ? { path, hash, size, mode }
    : malformed();
}

function listingIn(value: Value): Listing {
  if (!isDict(value)) return malformed();
  return {
    files: listIn(value.get("files")).map(pathIn),
    folders: listIn(value.get("folders")).map(pathIn),
    links: listIn(value.get("links"))
      .map(listIn)
      .map(([path, text]) => [pathIn(path), str(text ?? malformed())]),
  };
}
