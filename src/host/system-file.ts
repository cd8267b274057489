// The small files in which the kernel and the distribution describe a host. Any of them may be missing.
import { accessSync, constants, readdirSync, readFileSync } from "node:fs";
import { errorCode } from "../value/failure.ts";

/** Undefined when the system refuses the read, for whatever reason. */
export function unlessRefused<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (errorCode(error) === undefined) throw error;
    return undefined;
  }
}

/** The file's text, trimmed. */
export const systemText = (path: string): string | undefined => unlessRefused(() => readFileSync(path, "utf8").trim());

export const systemFolder = (path: string): string[] => unlessRefused(() => readdirSync(path)) ?? [];

/** The words of each line that has any, less comments. */
export const systemRows = (path: string): string[][] =>
  (systemText(path) ?? "")
    .split("\n")
    .map((line) => line.replace(/[#;].*/, "").trim())
    .filter((line) => line !== "")
    .map((line) => line.split(/\s+/));

export function isWritable(path: string): boolean {
  try {
    accessSync(path, constants.W_OK);
    return true;
  } catch {
    return false;
  }
}
