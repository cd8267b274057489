// The local account databases, read as files.
import { join } from "node:path";
import { systemText } from "./system-file.ts";

export type AccountTable = "passwd" | "group" | "shadow";

/** The fields of each record. `root` is the top of another system's tree. */
export const localRecords = (table: AccountTable, root = "/"): string[][] =>
  recordsIn(systemText(join(root, "etc", table)) ?? "");

export const recordsIn = (text: string): string[][] =>
  text
    .split("\n")
    .filter((line) => /^[^#+-].*:/.test(line))
    .map((line) => line.split(":"));
