// How to start this program again, as a job or worker process.

/** `/proc/self/exe` stays valid after the binary is replaced on disk, so a child is always our own version. */
export function selfCommand(...words: string[]): { path: string; argv: string[] } {
  const isCompiled = Bun.main.startsWith("/$bunfs/");
  return { path: "/proc/self/exe", argv: isCompiled ? ["saltbox", ...words] : ["bun", `${import.meta.dir}/../main.ts`, ...words] };
}
