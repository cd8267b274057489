// Reads text files and SLS files from a file source.
import { limits } from "../config/limits.ts";
import { compileFnmatch } from "../formats/fnmatch.ts";
import { decodeText } from "../host/text-file.ts";
import { Failure } from "../value/failure.ts";
import type { FileEntry, FileSource } from "./source.ts";

export interface SourceText {
  /** Relative to the environment's roots. */
  readonly path: string;
  readonly text: string;
  readonly localPath: string;
}

/** Undefined if the file does not exist. */
export function readSource(files: FileSource, saltenv: string, path: string): SourceText | undefined {
  const [entry] = files.find(saltenv, [path]);
  return entry && readEntry(files, saltenv, entry);
}

/** The file that an SLS name stands for: `a.b` is `a/b.sls`, or else `a/b/init.sls`. */
export function readSls(files: FileSource, saltenv: string, sls: string): SourceText | undefined {
  const stem = sls.replaceAll(".", "/");
  const entry = files.find(saltenv, [`${stem}.sls`, `${stem}/init.sls`]).find((found) => found !== undefined);
  return entry && readEntry(files, saltenv, entry);
}

function readEntry(files: FileSource, saltenv: string, entry: FileEntry): SourceText {
  const { path, size } = entry;
  if (size > limits.sourceBytesMax)
    throw new Failure(`${path} has ${size} bytes; the limit is ${limits.sourceBytesMax}.`);
  const { bytes, localPath } = files.read(saltenv, entry);
  return { path, text: decodeText(bytes, path), localPath };
}

/** The sorted SLS names that fit a glob. Only the folders that the glob can reach are listed. */
export function listSls(files: FileSource, saltenv: string, pattern = "*"): string[] {
  const fits = compileFnmatch(pattern);
  const prefix = pattern.replace(/[*?[].*$/s, "").replaceAll(".", "/");
  const names = files
    .list(saltenv, prefix)
    .files.filter((path) => path.endsWith(".sls"))
    .map((path) => path.replace(/(\/init)?\.sls$/, "").replaceAll("/", "."));
  return [...new Set(names)].filter((name) => fits(name)).sort();
}
