// Finds the files that SLS names stand for.
import { listSls } from "../../files/read.ts";
import type { FileEntry, FileSource } from "../../files/source.ts";

export const isGlob = (text: string): boolean => /[*?[]/.test(text);

/** A glob that matches nothing stands for itself, to be reported as missing. */
export function expandSls(files: FileSource, saltenv: string, pattern: string): string[] {
  const matches = isGlob(pattern) ? listSls(files, saltenv, pattern) : [];
  return matches.length > 0 ? matches : [pattern];
}

/** Fetches the files in one batch, and gives the path of each name that exists. `a.sls` wins over `a/init.sls`. */
export function fetchSls(files: FileSource, saltenv: string, names: readonly string[]): Map<string, string> {
  const paths = names.map((name) => name.replaceAll(".", "/")).flatMap((stem) => [`${stem}.sls`, `${stem}/init.sls`]);
  const candidates = files.find(saltenv, paths);
  const found = new Map<string, FileEntry>();
  for (const [index, name] of names.entries()) {
    const entry = candidates[2 * index] ?? candidates[2 * index + 1];
    if (entry) found.set(name, entry);
  }
  files.fetch(saltenv, [...found.values()]);
  return new Map(Array.from(found, ([name, { path }]) => [name, path]));
}
