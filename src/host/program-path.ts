// Finding a program by name.
import { accessSync, constants, statSync } from "node:fs";
import { resolve } from "node:path";
import { unlessRefused } from "./system-file.ts";

/** Searched after PATH, which is often short for a daemon or a cron job. */
export const USUAL_FOLDERS = ["/usr/local/sbin", "/usr/local/bin", "/usr/sbin", "/usr/bin", "/sbin", "/bin"];

export const isExecutable = (path: string): boolean =>
  unlessRefused(() => {
    if (!statSync(path, { throwIfNoEntry: false })?.isFile()) return false;
    accessSync(path, constants.X_OK);
    return true;
  }) ?? false;

/** A name with a slash is a path. The current folder is never searched unless PATH names it. */
export function findProgram(name: string, searchPath = process.env.PATH ?? "", cwd = "."): string | undefined {
  if (name.includes("/")) return isExecutable(resolve(cwd, name)) ? name : undefined;
  return [...searchPath.split(":").filter(Boolean), ...USUAL_FOLDERS]
    .map((folder) => resolve(cwd, folder, name))
    .find(isExecutable);
}
