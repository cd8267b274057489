// Opens the configured root folders and holds them, so that a tree swapped in later is not seen.
import { existsSync, readdirSync, statSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { limits } from "../config/limits.ts";
import type { Roots } from "../config/shared.ts";
import { compileFnmatch, hasWildcard } from "../formats/fnmatch.ts";
import { entryBehind } from "../host/entry.ts";
import { Handle } from "../host/handle.ts";
import { errorCode, Failure, messageOf } from "../value/failure.ts";

/** As an environment, it stands for all that are not configured. In that environment's folders, for the name. */
export const ANY_ENVIRONMENT = "__env__";

/** A minion chooses the name, and it becomes part of a path. */
const ENVIRONMENT_NAME = /^\w[\w.@+-]{0,127}$/;

const OPEN_ATTEMPTS = 20;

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
        for (const pattern of patterns) for (const root of openRoots(pattern)) opened.push(root);
        held.set(environment, opened.slice(start));
      }
      const moved = opened.length > 1 ? opened.find(hasMoved) : undefined;
      if (!moved) return held;
      if (attempt === OPEN_ATTEMPTS) throw new Failure(`The folder ${moved.folder} keeps being replaced. Try again.`);
    } catch (error) {
      release(opened);
      if (error instanceof Failure || !errorCode(error)) throw error;
      throw new Failure(`Cannot open a root folder: ${messageOf(error)}`, { cause: error });
    }
    release(opened);
  }
}

function hasMoved({ folder, handle }: Root): boolean {
  const [held, now] = [handle.stat(), statSync(folder, { bigint: true, throwIfNoEntry: false })];
  return now?.dev !== held.dev || now.ino !== held.ino;
}

/** The folders that a root stands for, sorted. A glob is expanded below its fixed part, which is held meanwhile. */
function* openRoots(pattern: string): Generator<Root> {
  const path = resolve(pattern);
  const parts = path.split("/");
  const fixedCount = hasWildcard(path) && !existsSync(path) ? parts.findIndex(hasWildcard) : parts.length;
  const fixed = parts.slice(0, fixedCount).join("/") || "/";
  const top = openFolder(fixed);
  if (top && fixedCount === parts.length) yield { folder: path, handle: top };
  if (!top || fixedCount === parts.length) return;
  using held = top;
  for (const below of foldersFitting(held.path, parts.slice(fixedCount))) {
    const handle = Handle.open(join(held.path, below));
    if (handle) yield { folder: join(fixed, below), handle };
  }
}

/** A swap by two renames leaves a moment with no folder, which must not pass for an empty tree. */
function openFolder(folder: string): Handle | undefined {
  const deadline = performance.now() + limits.rootSwapMsMax;
  for (;;) {
    const handle = Handle.open(folder);
    if (handle || performance.now() > deadline || isLongMissing(folder)) return handle;
    Bun.sleepSync(1);
  }
}

/** Whether the nearest folder that exists lacks the next part of the path, and has not changed lately. */
function isLongMissing(path: string): boolean {
  using parent = Handle.open(dirname(path));
  if (!parent) return isLongMissing(dirname(path));
  if (existsSync(join(parent.path, basename(path)))) return false;
  return Math.abs(Date.now() - Number(parent.stat().ctimeMs)) > limits.rootSwapMsMax;
}

/** Relative to `top`. As in a shell, a wildcard does not match a leading dot. */
function foldersFitting(top: string, parts: readonly string[]): string[] {
  let folders = [""];
  for (const part of parts) {
    const fits = compileFnmatch(part);
    const namesIn = (folder: string) =>
      hasWildcard(part)
        ? readdirSync(join(top, folder)).filter((name) => fits(name) && name.startsWith(".") === part.startsWith("."))
        : [part];
    folders = folders
      .flatMap((folder) => namesIn(folder).map((name) => join(folder, name)))
      .filter((folder) => entryBehind(join(top, folder))?.kind === "directory");
  }
  return folders.sort();
}
