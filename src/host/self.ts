// How to start this program again, as a job or worker process, and how to name its threads' entry points.
import { readlinkSync } from "node:fs";
import { join } from "node:path";

export const isCompiled = (): boolean => Bun.main.startsWith("/$bunfs/");

/** Where this program was started from, with links resolved. Another file may be there by now. */
export const programPath = (): string => readlinkSync("/proc/self/exe").replace(/ \(deleted\)$/, "");

/** `/proc/self/exe` stays valid after the binary is replaced on disk, so a child is always our own version. */
export function selfCommand(...words: string[]): { path: string; argv: string[] } {
  return { path: "/proc/self/exe", argv: [...(isCompiled() ? ["saltbox"] : ["bun", entryPath("main.ts")]), ...words] };
}

/** What `new Worker` takes. `file` is relative to src, and must be among the entry points in scripts/compile.ts. */
export const entryPath = (file: string): string =>
  isCompiled() ? `/$bunfs/root/${file.replace(/\.ts$/, ".js")}` : join(import.meta.dir, "..", file);
