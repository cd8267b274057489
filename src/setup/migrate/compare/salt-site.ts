// The site of a host that still runs Salt: files, pillar and the mine come from its master, through salt-call.
import { readFileSync, statSync } from "node:fs";
import { withOptions } from "../../../config/minion.ts";
import type { Registry, Site } from "../../../declare/context.ts";
import { hashDescriptor } from "../../../files/hash.ts";
import type { FileEntry, FileSource, Listing } from "../../../files/source.ts";
import { confinePath } from "../../../files/url.ts";
import { reading } from "../../../host/entry.ts";
import { STATE_OPTIONS } from "../../../master/workers/services.ts";
import { Failure } from "../../../value/failure.ts";
import { str } from "../../../value/repr.ts";
import { asDict, type Dict, deepCopy, dict, itemsOf, type Value } from "../../../value/value.ts";
import type { SaltCall } from "./salt-call.ts";

const texts = (value: Value): string[] => (itemsOf(value) ?? []).map((item) => str(item));

class SaltFiles implements FileSource {
  private readonly cached = new Map<string, { readonly entry: FileEntry; readonly localPath: string } | undefined>();
  private readonly listings = new Map<string, Listing>();
  private names: string[] | undefined;

  constructor(private readonly salt: SaltCall) {}

  environments(): readonly string[] {
    this.names ??= texts(this.salt.call("cp.envs"));
    return this.names;
  }

  find(environment: string, paths: readonly string[]): (FileEntry | undefined)[] {
    return paths.map((path) => this.cache(environment, path)?.entry);
  }

  list(saltenv: string, prefix: string): Listing {
    const whole = this.listings.getOrInsertComputed(saltenv, () => {
      const ask = (fun: string) => this.salt.call(fun, [], dict({ saltenv }));
      return {
        files: texts(ask("cp.list_master")).sort(),
        folders: texts(ask("cp.list_master_dirs")).sort(),
        links: Array.from(asDict(ask("cp.list_master_symlinks")), ([path, text]) => [str(path), str(text)]),
      };
    });
    const fits = (path: string) => path.startsWith(prefix);
    const links = whole.links.filter(([path]) => fits(path));
    return { files: whole.files.filter(fits), folders: whole.folders.filter(fits), links };
  }

  fetch(environment: string, entries: readonly FileEntry[]): string[] {
    return entries.map((entry) => this.localPathOf(environment, entry));
  }

  read(environment: string, entry: FileEntry) {
    const localPath = this.localPathOf(environment, entry);
    return { bytes: readFileSync(localPath), localPath };
  }

  private localPathOf(environment: string, { path }: FileEntry): string {
    const found = this.cache(environment, path);
    if (!found) throw new Failure(`Salt could not fetch '${path}' of the environment '${environment}'.`);
    return found.localPath;
  }

  private cache(saltenv: string, given: string) {
    const path = confinePath(given);
    if (path === undefined) return undefined;
    return this.cached.getOrInsertComputed(`${saltenv}\0${path}`, () => {
      const localPath = this.salt.call("cp.cache_file", [`salt://${path}`], dict({ saltenv }));
      if (typeof localPath !== "string") return undefined;
      const stat = statSync(localPath, { throwIfNoEntry: false });
      if (!stat?.isFile()) return undefined;
      const mode = this.salt.call("cp.stat_file", [`salt://${path}`], dict({ saltenv, octal: false }));
      const hash = reading(localPath, (fd) => hashDescriptor(fd));
      return { localPath, entry: { path, hash, size: stat.size, mode: Number(mode ?? stat.mode) & 0o7777 } };
    });
  }
}

export function saltSite(salt: SaltCall): Site {
  const files = new SaltFiles(salt);
  const standing = asDict(salt.call("pillar.raw"));
  const dictated: Dict = new Map(
    [...asDict(salt.call("master_opts"))].filter(([key]) => STATE_OPTIONS.includes(str(key))),
  );
  return {
    openFiles: () => files,
    cachedPillar: () => standing,
    compilePillar(_, { saltenv, pillarenv, override }) {
      if ((saltenv ?? pillarenv ?? override) === undefined) return deepCopy(standing);
      return asDict(salt.call("pillar.items", [], dict({ saltenv, pillarenv, pillar: override })));
    },
    publishGrains: () => undefined,
    stateConfig: (own) => withOptions(own, dictated),
    labels: () => new Map(),
    master: undefined,
  };
}

/** These need a link to the master, which only Salt has yet. */
const NEEDS_MASTER = /^(mine|publish|event)\./;

export const withSaltsLink = (registry: Registry, salt: SaltCall): Registry => ({
  ...registry,
  findFunction(name) {
    const definition = registry.findFunction(name);
    if (!definition || !NEEDS_MASTER.test(name)) return definition;
    return { ...definition, call: (positional, keywords) => salt.call(name, positional, keywords) };
  },
});
