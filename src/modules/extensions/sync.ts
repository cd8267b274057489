// Brings the minion's extensions into line with the file server.
import { limits } from "../../config/limits.ts";
import type { Context } from "../../declare/context.ts";
import { withFolderLocked } from "../../host/lock.ts";
import { ensurePrivateFolder } from "../../host/private-files.ts";
import { Failure } from "../../value/failure.ts";
import { type Files, readCopy, replaceCopy } from "./copy.ts";
import { currentCopy, extensionsFolder, isModuleName, isReserved, type Kind, pythonText } from "./folder.ts";

export interface Synced {
  /** What was added, changed or removed, as Salt names it: `modules.NAME`. */
  readonly changed: string[];
  readonly warnings: string[];
}

const isOfKind = (path: string, kind: Kind): boolean => path.startsWith(`_${kind}/`);

const isPython = (path: string): boolean => /^_\w+\/[^/]+\.py$/.test(path);

const isCode = (path: string): boolean => /\.(ts|js|json)$/.test(path) && !path.endsWith(".d.ts");

export const dottedName = (path: string): string => path.replace(/^_|\.\w+$/g, "").replaceAll("/", ".");

/** Where environments have the same file, the last one's is taken. */
export function syncFiles(
  context: Context,
  environments: readonly string[],
  kinds: readonly Kind[],
): Map<Kind, Synced> {
  const { config } = context;
  const isSynced = (path: string) => kinds.some((kind) => isOfKind(path, kind));
  const served = servedFiles(context, environments, isSynced);
  let changed: string[] = [];
  if (served.size > 0 || currentCopy(config)) {
    const folder = extensionsFolder(config);
    for (const each of [config.cachedir, folder]) ensurePrivateFolder(each);
    withFolderLocked(folder, folder, () => {
      const held = readCopy(config);
      const wanted = new Map([...[...held].filter(([path]) => !isSynced(path)), ...served]);
      const paths = [...new Set([...held.keys(), ...wanted.keys()])].sort();
      changed = paths.filter((path) => !isSame(held.get(path), wanted.get(path)));
      if (changed.length > 0) replaceCopy(config, wanted);
    });
  }
  return new Map(
    kinds.map((kind) => {
      const own = (paths: Iterable<string>) => [...paths].filter((path) => isOfKind(path, kind));
      const warnings = own(served.keys()).flatMap((path) => warningFor(kind, path, served) ?? []);
      return [kind, { changed: own(changed).filter(isCode).map(dottedName), warnings }];
    }),
  );
}

const isSame = (a: Uint8Array | undefined, b: Uint8Array | undefined): boolean =>
  a !== undefined && b !== undefined && Buffer.compare(a, b) === 0;

/** A Python file is kept empty, as a note of its name. */
function servedFiles({ files }: Context, environments: readonly string[], isSynced: (path: string) => boolean): Files {
  const served: Files = new Map();
  let bytes = 0;
  for (const saltenv of environments) {
    const paths = files.list(saltenv, "_").files.filter(isSynced);
    if (paths.length === 0) continue;
    for (const path of paths.filter(isPython)) served.set(path, new Uint8Array());
    const entries = files.find(saltenv, paths.filter(isCode)).filter((entry) => entry !== undefined);
    bytes += entries.reduce((sum, { size }) => sum + size, 0);
    if (bytes > limits.extensionBytesMax) {
      throw new Failure(`The extensions take over ${limits.extensionBytesMax} bytes. Move data out of their folders.`);
    }
    files.fetch(saltenv, entries);
    for (const entry of entries) served.set(entry.path, files.read(saltenv, entry).bytes);
  }
  return served;
}

function warningFor(kind: Kind, path: string, served: Files): string | undefined {
  // A tree that Salt also serves may keep both forms.
  if (isPython(path)) return served.has(path.replace(/py$/, "ts")) ? undefined : pythonText(path);
  const name = /^_\w+\/([^/_][^/]*)\.ts$/.exec(path)?.[1];
  if (name === undefined) return undefined;
  if (isReserved(kind, name)) return `${path} is not loaded, since '${name}' cannot be extended. Rename it.`;
  return isModuleName(name) ? undefined : `${path} is not loaded. Name it with letters, digits and underscores.`;
}
