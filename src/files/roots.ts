// A snapshot of files in local folders: the master's `file_roots`, a pillar tree, or a masterless minion's own.
import type { Roots } from "../config/shared.ts";
import type { Handle } from "../host/handle.ts";
import { errorCode, Failure } from "../value/failure.ts";
import { Gate, type IgnoreRules, type LinkRules } from "./gate.ts";
import { HashCache, hashBytes, readRange } from "./hash.ts";
import { HeldRoots } from "./held-roots.ts";
import { type Content, FileChanged, type FileEntry, type FileSource, type Listing } from "./source.ts";
import { confinePath } from "./url.ts";
import { listRoots } from "./walk.ts";

export interface RootsOptions {
  readonly links?: LinkRules;
  readonly hashes?: HashCache | undefined;
}

/** It holds its root folders open from first use, so a long-lived process must dispose of it. */
export class RootsSource implements FileSource, Disposable {
  private readonly held: HeldRoots;
  private readonly gate: Gate;
  private readonly hashes: HashCache;
  private readonly entries = new Map<string, FileEntry | undefined>();
  private readonly listings = new Map<string, Listing>();

  constructor(
    private readonly roots: Roots,
    ignore: IgnoreRules,
    options: RootsOptions = {},
  ) {
    this.held = new HeldRoots(roots);
    this.gate = new Gate(this.held, ignore, options.links ?? { mode: "follow", outside: [] });
    this.hashes = options.hashes ?? new HashCache();
  }

  environments(): readonly string[] {
    return [...this.roots.keys()];
  }

  find(environment: string, paths: readonly string[]): (FileEntry | undefined)[] {
    return paths.map((given) => {
      const path = confinePath(given);
      if (path === undefined) return undefined;
      const key = `${environment}\0${path}`;
      if (!this.entries.has(key)) {
        this.entries.set(
          key,
          this.withFile(environment, path, (file) => this.describe(file, path)),
        );
      }
      return this.entries.get(key);
    });
  }

  list(environment: string, prefix: string): Listing {
    const key = `${environment}\0${prefix}`;
    const listing = this.listings.get(key) ?? listRoots(this.gate, this.held.of(environment), prefix);
    this.listings.set(key, listing);
    return listing;
  }

  /** Every file that is served, but for those of Git itself. */
  contents(environment: string): readonly string[] {
    return listRoots(this.gate, this.held.of(environment), "", ".git").files;
  }

  fetch(environment: string, entries: readonly FileEntry[]): string[] {
    return entries.map((entry) => this.withUnchanged(environment, entry, (file) => file.realPath()));
  }

  read(environment: string, entry: FileEntry): Content {
    const content = this.withFile(environment, entry.path, (file) => ({
      bytes: file.reading((fd) => readRange(fd, 0, entry.size + 1)),
      localPath: file.realPath(),
    }));
    if (!content || hashBytes(content.bytes) !== entry.hash) throw new FileChanged(environment, entry.path);
    return content;
  }

  /** Up to `length` bytes of a file, provided that it still has this hash. */
  readPiece(environment: string, entry: Pick<FileEntry, "path" | "hash">, offset: number, length: number): Uint8Array {
    return this.withUnchanged(environment, entry, (file, size) =>
      file.reading((fd) => readRange(fd, offset, Math.max(0, Math.min(length, size - offset)))),
    );
  }

  [Symbol.dispose](): void {
    this.held[Symbol.dispose]();
  }

  private describe(file: Handle, path: string): FileEntry {
    const stat = file.stat();
    return { path, hash: this.hashes.hashOf(file, stat), size: Number(stat.size), mode: Number(stat.mode) & 0o7777 };
  }

  private withUnchanged<T>(
    environment: string,
    { path, hash }: Pick<FileEntry, "path" | "hash">,
    use: (file: Handle, size: number) => T,
  ): T {
    const result = this.withFile(environment, path, (file) => {
      const now = this.describe(file, path);
      return now.hash === hash ? use(file, now.size) : undefined;
    });
    if (result === undefined) throw new FileChanged(environment, path);
    return result;
  }

  /** Lends `use` the file from the first root that has it. */
  private withFile<T>(environment: string, given: string, use: (file: Handle) => T): T | undefined {
    const path = confinePath(given);
    if (path === undefined) return undefined;
    for (const root of this.held.of(environment)) {
      try {
        using file = this.gate.reachFile(root, path);
        if (file) return use(file);
      } catch (error) {
        if (!errorCode(error)) throw error;
        throw new Failure(`Cannot read '${path}' in environment '${environment}' (${errorCode(error)}).`);
      }
      if (root.handle.stat().nlink === 0n) throw new FileChanged(environment, path);
    }
    return undefined;
  }
}
