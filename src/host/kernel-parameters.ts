// The running kernel's tunable parameters.
import { constants, openSync, readdirSync, writeSync } from "node:fs";
import { join, relative } from "node:path";
import { errorCode, Failure, Missing, messageOf } from "../value/failure.ts";
import { withDescriptor } from "./atomic-file.ts";
import { entryAt } from "./entry.ts";
import { systemText } from "./system-file.ts";

const TOP = "/proc/sys";

/** In a dotted name, a slash stands for a dot, as in the interface `eth0/100`. */
const swapSeparators = (text: string): string => text.replace(/[./]/g, (mark) => (mark === "." ? "/" : "."));

/** The same for both spellings of a name. */
export const parameterPath = (name: string): string => join(TOP, /^[^./]*\//.test(name) ? name : swapSeparators(name));

function existingPath(name: string): string {
  const path = parameterPath(name);
  if (path.startsWith(`${TOP}/`) && entryAt(path)?.kind === "file") return path;
  throw new Missing(`The kernel has no parameter ${name}. It may belong to a module that is not loaded.`);
}

/** Undefined for one that can only be written. */
export const readParameter = (name: string): string | undefined => systemText(existingPath(name));

export function writeParameter(name: string, value: string): void {
  try {
    withDescriptor(openSync(existingPath(name), constants.O_WRONLY), (fd) => writeSync(fd, `${value}\n`));
  } catch (error) {
    if (errorCode(error) === undefined) throw error;
    throw new Failure(`The kernel refused ${name} = ${value}: ${messageOf(error)}`, { cause: error });
  }
}

export function allParameters(): [string, string][] {
  return readdirSync(TOP, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name))
    .sort()
    .flatMap((path): [string, string][] => {
      const value = systemText(path);
      return value === undefined ? [] : [[swapSeparators(relative(TOP, path)), value]];
    });
}
