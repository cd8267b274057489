// Arguments that the archive state and functions share.
import { arg } from "../../value/arg.ts";
import type { Value } from "../../value/value.ts";
import { anyCaseOf } from "../file/arguments.ts";
import { FORMATS } from "./members.ts";

/** What `trim_output: True` stands for. */
const TRIMMED_LINES = 100;

export const archive_format = anyCaseOf("The format; by default, the name tells.", FORMATS).optional();

export const trim_output = arg
  .custom(`Report only this many lines; True is ${TRIMMED_LINES}.`, "True, False or a whole number", (value) => {
    if (typeof value === "boolean") return value ? TRIMMED_LINES : Infinity;
    const count = arg.integer("", 0).parts.convert(value);
    return count === 0 ? Infinity : count;
  })
  .default(false);

export const withTrimNote = (lines: readonly Value[], count: number): Value[] =>
  lines.length > count ? [...lines.slice(0, count), `List trimmed after ${count} files.`] : [...lines];
