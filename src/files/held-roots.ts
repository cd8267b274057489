// Opens the configured root folders and holds them, so that a tree swapped in later is not seen.
import { existsSync, readdirSync, statSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { limits } from "../config/limits.ts";
import type { Roots } from "../config/shared.ts";
import { compileFnmatch, hasWildcard } from "../formats/fnmatch.ts";
import { Handle } from "../host/handle.ts";
import { errorCode, Failure } from "../value/failure.ts";

/** As an environment, it stands for all that are not configured. In that environment's folders, for the name. */
export const ANY_ENVIRONMENT = "__env__";

/** A minion chooses the name, and it becomes part of a path. */
const ENVIRONMENT_NAME = /^\w[\w.@+-]{0,127}$/;

const OPEN_ATTEMPTS = 5;

export interface Root {
  /** As configured, with globs and `__env__` filled in. */
  readonly folder: string;
  readonly handle: Handle;
}

/** Undefined if there is no such environment. */
export function foldersFor(roots: Roots, environment: string): readonly string[] | undefined {
  const templates = ENVIRONMENT_NAME.test(environment) ? roots.get(ANY_ENVIRONMENT) : undefined;
  return roots.get(environment) ?? templates?.map((template) => template.replaceAll(ANY_ENVIRONMENT, environment));
}

export class HeldRoots implements Disposable {
  private held: Map<string, Root[]> | undefined;

  constructor(private readonly configured: Roots) {}

  /** An environment's folders, in order. The first call opens those of every environment together. */
  of(environment: string): readonly Root[] {
    this.held ??= holdTogether([...this.configured].filter(([name]) => name !== ANY_ENVIRONMENT));
    const folders = this.held.has(environment) ? undefined : foldersFor(this.configured, environment);
    if (folders) this.held.set(environment, holdTogether([[environment, folders]]).get(environment) ?? []);
    return this.held.get(environment) ?? [];
  }

  all(): Root[] {
    return [...(this.held?.values() ?? [])].flat();
  }

  [Symbol.dispose](): void {
    release(this.all());
    this.held = undefined;
  }
}

function release(roots: readonly Root[]): void {
  for (const { handle } of roots) handle[Symbol.dispose]();
}

/** Several roots may lie in one tree, so they are opened again if it was swapped between the first and the last. */
function holdTogether(environments: readonly (readonly [string, readonly string[]])[]): Map<string, Root[]> {
  for (let attempt = 1; ; attempt++) {
    const held = new Map<string, Root[]>();
    const opened: Root[] = [];
    try {
      for (const [environment, patterns] of environments) {
        const start = opened.length;
        for (const folder of patterns.flatMap(expand)) {
          const handle = openFolder(folder);
          if (handle) opened.push({ folder, handle });
        }
        held.set(environment, opened.slice(start));
      }
      const moved = opened.length > 1 ? opened.find(hasMoved) : undefined;
      if (!moved) return held;
      if (attempt === OPEN_ATTEMPTS) throw new Failure(`The folder ${moved.folder} keeps being replaced. Try again.`);
    } catch (error) {
      release(opened);
      if (error instanceof Failure || !errorCode(error)) throw error;
      throw new Failure(`Cannot open a root folder: ${String(error)}`, { cause: error });
    }
    release(opened);
  }
}

function hasMoved({ folder, handle }: Root): boolean {
  const [held, now] = [handle.stat(), statSync(folder, { bigint: true, throwIfNoEntry: false })];
  return now?.dev !== held.dev || now.ino !== held.ino;
}

/** A swap by two renames leaves a moment with no folder, which must not pass for an empty tree. */
function openFolder(folder: string): Handle | undefined {
  const handle = Handle.open(folder);
  if (handle) return handle;
  let parent = dirname(folder);
  while (!existsSync(parent)) parent = dirname(parent);
  const quietMs = Date.now() - statSync(parent).mtimeMs;
  Bun.sleepSync(Math.max(0, limits.rootSwapMsMax - Math.abs(quietMs)));
  return Handle.open(folder);
}

/** The folders that a root stands for, sorted. As in a shell, a wildcard does not match a leading dot. */
function expand(pattern: string): string[] {
  const path = resolve(pattern);
  if (!hasWildcard(path) || existsSync(path)) return [path];
  let folders = ["/"];
  for (const part of path.split("/")) {
    const fits = compileFnmatch(part);
    const namesIn = (folder: string) =>
      hasWildcard(part)
        ? readdirSync(folder).filter((name) => fits(name) && name.startsWith(".") === part.startsWith("."))
        : [part];
    folders = folders
      .flatMap((folder) => namesIn(folder).map((name) => join(folder, name)))
      .filter((folder) => existsSync(folder) && statSync(folder).isDirectory());
  }
  return folders.sort();
}
