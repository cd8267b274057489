// The system's small files of one setting a line, such as fstab: reading them, and the steps that rewrite them.
import { bareLines, joinLines } from "../formats/lines.ts";
import { entryBehind, followLinks, missingParents } from "../host/entry.ts";
import { readText } from "../host/text-file.ts";
import type { Step } from "./steps.ts";

export interface SettingsFile {
  /** Where any link leads, so that the link stays. */
  readonly path: string;
  readonly exists: boolean;
  readonly lines: readonly string[];
  readonly missingFolders: readonly string[];
}

export function readSettings(name: string): SettingsFile {
  const path = followLinks(name);
  const exists = entryBehind(path) !== undefined;
  return { path, exists, lines: exists ? bareLines(readText(path)) : [], missingFolders: missingParents(path) };
}

/** None if the file already has these lines. */
export function rewriteSteps(file: SettingsFile, lines: readonly string[]): Step[] {
  const content = joinLines(lines);
  if (content === joinLines(file.lines)) return [];
  const folders = file.missingFolders.map((path): Step => ({ op: "mkdir", path }));
  return [...folders, { op: "write", path: file.path, content }];
}

/** Puts `line` in place of each line that `isReplaced` picks, or at the end if it picks none. */
export const withLine = (lines: readonly string[], line: string, isReplaced: (old: string) => boolean): string[] =>
  lines.some(isReplaced) ? lines.map((old) => (isReplaced(old) ? line : old)) : [...lines, line];
