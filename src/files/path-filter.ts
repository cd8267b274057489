// Salt's `include_pat` and `exclude_pat`, and the patterns that they are made of.
import { compileFnmatch } from "../formats/fnmatch.ts";

export type PathTest = (path: string) => boolean;

/** Whether a regular expression occurs anywhere in the path. */
export function compileSearch(pattern: string): PathTest {
  const { compileRegex }: typeof import("../formats/regex/index.ts") = require("../formats/regex/index.ts");
  const regex = compileRegex(pattern);
  return (path) => Boolean(regex.search(path));
}

const compilePattern = (pattern: string): PathTest =>
  pattern.startsWith("E@") ? compileSearch(pattern.slice(2)) : compileFnmatch(pattern);

/** Each pattern is a glob, or a regular expression after `E@`. With nothing to include, everything is. */
export function pathFilter(include: readonly string[], exclude: readonly string[]): PathTest {
  const [wanted, unwanted] = [include.map(compilePattern), exclude.map(compilePattern)];
  return (path) => (wanted.length === 0 || wanted.some((fits) => fits(path))) && !unwanted.some((fits) => fits(path));
}
