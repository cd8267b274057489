// Comments lines of a file out, and back in.
import type { Context } from "../../../declare/context.ts";
import { defineFunction } from "../../../declare/function.ts";
import { defineState, type Plan, refuse } from "../../../declare/state.ts";
import { compileRegex } from "../../../formats/regex/index.ts";
import { type ArgValues, arg } from "../../../value/arg.ts";
import { repr } from "../../../value/repr.ts";
import { splitLines } from "../text.ts";
import { backup, diffChanges, name, path } from "./arguments.ts";
import { type Editable, open, textDiff } from "./editable.ts";
import { indentOf, stripStart } from "./lines.ts";
import { inCorrectState, planEdit, save } from "./save.ts";

const markArgs = {
  regex: arg.string("A regular expression that matches from the start of the line, as it is without the comment mark."),
  char: arg.string("The comment mark.").default("#"),
};

type Marking = ArgValues<typeof markArgs> & { readonly backup: string };
type LineChange = (line: string, marking: Marking) => string;

const matches = (regex: string, text: string): boolean => compileRegex(regex).match(text) !== null;

/** The expression may account for some of the indentation, all of it or none. */
const matchesIndented = (regex: string, text: string): boolean =>
  Array.from({ length: indentOf(text).length + 1 }).some((_, skipped) => matches(regex, text.slice(skipped)));

const commented: LineChange = (line, { regex, char }) => (matches(regex, line) ? char + line : line);

const commentedOnce: LineChange = (line, marking) =>
  line.trimStart().startsWith(marking.char) ? line : commented(line, marking);

const uncommented: LineChange = (line, { regex, char }) =>
  line.startsWith(char) && matchesIndented(regex, line.slice(char.length)) ? stripStart(line, char) : line;

/** As in Salt, the mark may be anywhere in the line, and more may follow the match. */
function hasCommentedMatch(line: string, { regex, char }: Marking): boolean {
  const [, ...parts] = line.split(char);
  return parts.some((_, index) => matches(regex.replace(/(?<!\\)\$$/, ""), parts.slice(index).join(char)));
}

/** `isSettled` says whether a file with nothing to change is as it should be. */
function planMarking(
  file: Editable,
  marking: Marking,
  change: LineChange,
  isSettled: (lines: string[]) => boolean,
): Plan {
  const lines = splitLines(file.text);
  const text = lines.map((line) => change(line, marking)).join("");
  if (text === file.text) {
    if (isSettled(lines)) return inCorrectState(file);
    return refuse(`Pattern not found: no line of ${file.name} starts with ${repr(marking.regex)}, commented or not.`);
  }
  const predicted = new Map([[file.name, "updated"]]);
  return planEdit(file, text, { backup: marking.backup, predicted, changes: () => diffChanges(file, text) });
}

export const commentState = defineState({
  doc: "Comment out the lines that a regular expression matches.",
  args: {
    name,
    ...markArgs,
    backup,
    ignore_missing: arg.boolean("Succeed even if no line matches, commented or not.").default(false),
  },
  onlyEdits: true,
  observe: (args) => open(args.name),
  plan: (args, file) =>
    planMarking(
      file,
      args,
      commentedOnce,
      (lines) => args.ignore_missing || lines.some((line) => hasCommentedMatch(line, args)),
    ),
});

export const uncommentState = defineState({
  doc: "Take the comment mark from the start of the lines that a regular expression matches.",
  args: { name, ...markArgs, backup },
  onlyEdits: true,
  observe: (args) => open(args.name),
  plan: (args, file) =>
    planMarking(file, args, uncommented, (lines) => lines.some((line) => matchesIndented(args.regex, line))),
});

/** The diff covers only the lines that change. */
function mark(args: Marking & { readonly path: string }, change: LineChange, context: Context): string | false {
  const file = open(args.path);
  const before = splitLines(file.text);
  const after = before.map((line) => change(line, args));
  const changedOf = (lines: string[]) => lines.filter((_, index) => before[index] !== after[index]).join("");
  return save(file, after.join(""), context, { backup: args.backup }) && textDiff(changedOf(before), changedOf(after));
}

export const comment = defineFunction({
  doc: "Comment out the lines that a regular expression matches. Return a diff, or False if there are none.",
  example: "/etc/modules pcspkr",
  args: { path, ...markArgs, backup },
  run: (args, context) => mark(args, commented, context),
});

export const uncomment = defineFunction({
  doc: "Uncomment the lines that a regular expression matches. Return a diff, or False if there are none.",
  example: "/etc/locale.gen en_GB",
  args: { path, ...markArgs, backup },
  run: (args, context) => mark(args, uncommented, context),
});

export const comment_line = defineFunction({
  doc: "Act as file.comment, or as file.uncomment.",
  example: "/etc/modules pcspkr cmnt=False",
  args: { path, ...markArgs, cmnt: arg.boolean("False uncomments.").default(true), backup },
  run: (args, context) => mark(args, args.cmnt ? commented : uncommented, context),
});
