// Reads and edits the mail aliases file, which the setting `aliases.file` names.

import type { Context } from "../../declare/context.ts";
import { callFunction } from "../../declare/function.ts";
import type { Step } from "../../declare/steps.ts";
import { joinLines } from "../../formats/lines.ts";
import { findProgram } from "../../host/program-path.ts";
import { arg } from "../../value/arg.ts";
import { str } from "../../value/repr.ts";
import { itemsOf } from "../../value/value.ts";
import { type Editable, openOrStart } from "../file/edit/editable.ts";

interface Alias {
  readonly name: string;
  /** With any lines that continue it. */
  readonly target: string;
  /** With the space that precedes it. */
  readonly comment: string;
}

export const aliasName = arg.custom("The alias.", "a name without a colon, # or a line break", (value) =>
  value !== null && /^[^\s:#][^:#\r\n]*$/.test(str(value)) ? str(value).trim() : undefined,
);

export const aliasTarget = arg.custom(
  "Where its mail goes: an address, or a list of them.",
  "one line with no comment, or a list",
  (value) => {
    const target = (itemsOf(value) ?? [value]).map(str).join(", ").trim();
    return value !== null && !/^$|[\r\n]|\s#/.test(target) ? target : undefined;
  },
);

export const openAliases = (context: Context): Editable =>
  openOrStart(str(callFunction(context, "config.option", ["aliases.file"])));

/** A mail server reads a database that is built from the file. As in Salt, a failure to build it is no failure of the edit. */
export function rebuildSteps(): Step[] {
  const program = findProgram("newaliases");
  return program ? [{ op: "run", command: { line: [program], mergeStderr: true } }] : [];
}

/** A line, and the indented ones that continue it. */
const ENTRY = /[^\n]+(?:\n[ \t]+[^\s#][^\n]*)*\n?|\n/g;

function rowsOf(text: string): (Alias | string)[] {
  return (text.match(ENTRY) ?? []).map((lines) => {
    const entry = lines.replace(/\n$/, "");
    const [, name, rest] = /^([^\s:#][^:#\n]*):(.*)$/s.exec(entry) ?? [];
    if (name === undefined || rest === undefined) return entry;
    const comment = /[ \t]+#.*$/.exec(rest)?.[0] ?? "";
    return { name: name.trim(), target: rest.slice(0, rest.length - comment.length).trim(), comment };
  });
}

const textOf = (rows: readonly (Alias | string)[]): string =>
  joinLines(rows.map((row) => (typeof row === "string" ? row : `${row.name}: ${row.target}${row.comment}`)));

export const targetsOf = (text: string): Map<string, string> =>
  new Map(
    rowsOf(text).flatMap((row) => (typeof row === "string" ? [] : [[row.name, row.target.replace(/\s*\n\s*/g, " ")]])),
  );

/** Sets an alias, or with no target removes it. */
export function withTarget(text: string, name: string, target: string | undefined): string {
  if (targetsOf(text).get(name) === target) return text;
  const rows = rowsOf(text);
  const own = rows.filter((row) => typeof row !== "string").filter((row) => row.name === name);
  const [first] = own;
  const fresh = target === undefined ? [] : [{ name, target, comment: first?.comment ?? "" }];
  const others = rows.filter((row) => typeof row === "string" || row.name !== name);
  return textOf(others.toSpliced(first ? rows.indexOf(first) : rows.length, 0, ...fresh));
}
