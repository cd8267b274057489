// `salt://` addresses, and the paths that a file server accepts.
import { posix } from "node:path";

const SCHEME = "salt://";

/** Undefined for any other kind of address. `?saltenv=NAME` overrides the default environment. */
export function parseSaltUrl(url: string, defaultEnv: string): { path: string; saltenv: string } | undefined {
  if (!url.startsWith(SCHEME)) return undefined;
  // A leading bar says that the rest is all path. Salt drops the old `?env=` without acting on it.
  const resource = url.slice(SCHEME.length);
  const query = resource.startsWith("|") ? null : /\?(salt)?env=(.*)$/s.exec(resource);
  const path = resource.slice(0, query?.index).replace(/^\|?\/*/, "");
  return { path, saltenv: (query?.[1] && query[2]) || defaultEnv };
}

/** An empty part, `.` or `..`. */
const NEEDS_TIDYING = /(?:^|\/)\.{0,2}(?:\/|$)/;

/** The plain form of a relative path, or undefined if it is absolute, climbs out with `..` or holds a NUL. */
export function confinePath(path: string): string | undefined {
  if (path.startsWith("/") || path.includes("\0")) return undefined;
  if (!NEEDS_TIDYING.test(path)) return path;
  const plain = posix.normalize(path).replace(/\/$/, "");
  return plain === ".." || plain.startsWith("../") ? undefined : plain;
}

export const isInGitFolder = (path: string): boolean => /(?:^|\/)\.git(?:\/|$)/.test(path);
