// Adds lines at the end or the start of a file.

import { writeFileSync } from "node:fs";
import { defineFunction } from "../../../declare/function.ts";
import { defineState, type StateContext } from "../../../declare/state.ts";
import { applySteps } from "../../../declare/steps.ts";
import { bareLines, joinLines } from "../../../formats/lines.ts";
import { canonicalPath } from "../../../host/entry.ts";
import { type ArgValues, arg } from "../../../value/arg.ts";
import { Failure } from "../../../value/failure.ts";
import { str } from "../../../value/repr.ts";
import { type Dict, dict } from "../../../value/value.ts";
import { diffChanges, name, path } from "./arguments.ts";
import { type Editable, locate, open, openOrStart, textDiff } from "./editable.ts";
import { terminated } from "./lines.ts";
import { planEdit, save } from "./save.ts";
import { sourceArgs, sourceTexts } from "./sources.ts";

const additionArgs = {
  name,
  text: arg.list("The text, or a list of texts. Each is looked for, and added, as a whole.").optional(),
  makedirs: arg.boolean("Create missing parent folders.").default(false),
  ...sourceArgs,
};

type Addition = ArgValues<typeof additionArgs>;

function observeAddition(args: Addition, context: StateContext) {
  const sourced = sourceTexts(args, context);
  const texts = sourced.length > 0 ? sourced : args.text?.map(str);
  if (!texts) throw new Failure("There is nothing to add. Give text, source or sources.");
  return { file: openOrStart(args.name), texts };
}

/** Whether whole lines of `text` hold the same words, however they are spaced. */
function hasWordsOf(text: string, wanted: string): boolean {
  const words = wanted.trim().split(/\s+/).map(RegExp.escape);
  return new RegExp(`^[ \\t]*${words.join("\\s*")}[ \\t]*$`, "m").test(text);
}

function planAddition(args: Addition, file: Editable, text: string, changes: () => Dict) {
  const created = dict({ new: args.name });
  return planEdit(file, text, {
    makedirs: args.makedirs,
    creates: true,
    predicted: file.entry ? undefined : created,
    changes: text === file.text ? () => created : changes,
  });
}

/** Salt's diff for this state has a blank line after each heading, and no final newline. */
const appendDiff = (before: string, after: string): string =>
  textDiff(terminated(before), after)
    .replace(/^--- \n\+\+\+ \n(@@.*)\n/, "--- \n\n+++ \n\n$1\n\n")
    .replace(/\n$/, "");

export const appendState = defineState({
  doc: "Add text at the end of a file, unless it is somewhere in the file. A missing file is created.",
  args: {
    ...additionArgs,
    ignore_whitespace: arg.boolean("Count text as present even if it is spaced differently.").default(true),
  },
  observe: (args, context) => observeAddition(args, context),
  plan(args, { file, texts }) {
    const isPresent = (wanted: string) =>
      args.ignore_whitespace ? hasWordsOf(file.text, wanted) : terminated(file.text).includes(wanted);
    const lines = texts.filter((wanted) => !isPresent(wanted)).flatMap(bareLines);
    const text = lines.length > 0 ? terminated(file.text) + joinLines(lines) : file.text;
    return planAddition(args, file, text, () => dict({ diff: appendDiff(file.text, text) }));
  },
});

export const prependState = defineState({
  doc: "Add text at the start of a file, unless it is somewhere in the file. A missing file is created.",
  args: { ...additionArgs, header: arg.boolean("Count the text as present only at the very start.").default(false) },
  observe: (args, context) => observeAddition(args, context),
  plan(args, { file, texts }) {
    const wanted = args.header ? texts : texts.filter((one) => !hasWordsOf(file.text, one));
    const head = joinLines(wanted.flatMap(bareLines));
    const text = terminated(file.text).startsWith(head) ? file.text : head + file.text;
    return planAddition(args, file, text, () => diffChanges(file, text));
  },
});

const linesArgs = {
  path,
  lines: arg.rest("The lines."),
  args: arg.list("The lines again, for those that hold `=` and would pass for a keyword.").optional(),
};

const linesOf = ({ lines, args }: ArgValues<typeof linesArgs>): string[] => (args ?? lines).map(str);

export const append = defineFunction({
  doc: "Add lines at the end of a file.",
  example: "/etc/motd 'Down for repairs at noon.'",
  args: linesArgs,
  run(args, context) {
    const [file, lines] = [open(args.path), linesOf(args)];
    save(file, terminated(file.text) + joinLines(lines), context);
    return `Wrote ${lines.length} lines to "${args.path}"`;
  },
});

export const prepend = defineFunction({
  doc: "Add lines at the start of a file, which is created if it is missing.",
  example: "/etc/motd 'Welcome.'",
  args: linesArgs,
  run(args, context) {
    const [file, lines] = [openOrStart(args.path), linesOf(args)];
    save(file, joinLines(lines) + file.text, context);
    return `Prepended ${lines.length} lines to "${args.path}"`;
  },
});

/** The kernel's own files can be written to, but must not be replaced. */
const KERNEL_FILE = /^\/(?:proc|sys|dev)\//;

export const write = defineFunction({
  doc: "Make these lines the whole content of a file.",
  example: "/etc/motd 'Welcome.'",
  args: linesArgs,
  run(args, context) {
    const [target, lines] = [canonicalPath(args.path), linesOf(args)];
    if (KERNEL_FILE.test(target)) writeFileSync(target, joinLines(lines));
    else applySteps([{ op: "write", path: locate(target).path, content: joinLines(lines) }], context);
    return `Wrote ${lines.length} lines to "${args.path}"`;
  },
});
