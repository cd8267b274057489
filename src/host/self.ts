// How to start this program again, as a job or worker process, and how to name its threads' entry points.
import { join } from "node:path";

const isCompiled = () => Bun.main.startsWith("/$bunfs/");

/** `/proc/self/exe` stays valid after the binary is replaced on disk, so a child is always our own version. */
export function selfCommand(...words: string[]): { path: string; argv: string[] } {
  return { path: "/proc/self/exe", argv: [...(isCompiled() ? ["saltbox"] : ["bun", entryPath("main.ts")]), ...words] };
}

/** What `new Worker` takes. `file` is relative to src, and must be among the entry points in scripts/build. */
export const entryPath = (file: string): string =>
  isCompiled() ? `/$bunfs/root/${file.replace(/\.ts$/, ".js")}` : join(import.meta.dir, "..", file);
