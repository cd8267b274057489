// Where a host keeps its extensions. Each sync that changes anything makes a new copy, and points a link at it.
import { existsSync, readdirSync, realpathSync } from "node:fs";
import { join } from "node:path";
import type { MinionConfig } from "../../config/minion.ts";

/** The kinds that minions get. Runners go to the master alone. */
export const KINDS = ["grains", "modules", "states"] as const;
export type Kind = (typeof KINDS)[number] | "runners";

type Cache = Pick<MinionConfig, "cachedir">;

export const extensionsFolder = ({ cachedir }: Cache): string => join(cachedir, "extmods");

export const currentLink = (config: Cache): string => join(extensionsFolder(config), "current");

/** What `import "saltbox"` finds in a copy. It is empty, and filled in by the process that loads it. */
export const API_FILE = "node_modules/saltbox/index.js";

/** Bun loads a path only once, so a path without the link is what makes a process see a new copy. */
export function currentCopy(config: Cache): string | undefined {
  const link = currentLink(config);
  return existsSync(link) ? realpathSync(link) : undefined;
}

/** Other files, such as those in subfolders or with a leading underscore, can only be imported. */
export const isModuleName = (name: string): boolean => /^[A-Za-z]\w*$/.test(name);

/** The names of the TypeScript modules of one kind. */
export function moduleNames(copy: string, kind: Kind): string[] {
  const folder = join(copy, `_${kind}`);
  const files = existsSync(folder) ? readdirSync(folder).filter((file) => file.endsWith(".ts")) : [];
  return files
    .map((file) => file.slice(0, -".ts".length))
    .filter(isModuleName)
    .sort();
}

/** The minion answers `test` by itself, and `saltutil` must survive any extension in order to replace it. */
export const isReserved = (kind: Kind, name: string): boolean =>
  kind === "runners"
    ? name === "saltutil" || name === "wheel"
    : kind === "modules" && (name === "test" || name === "saltutil");

export const pythonText = (file: string): string =>
  `${file} is Python, which saltbox does not run. Port it to TypeScript, as ${file.replace(/py$/, "ts")}.`;
