// Keeps the text between two marker lines of a file.
import { defineFunction } from "../../../declare/function.ts";
import { defineState } from "../../../declare/state.ts";
import { compileRegex } from "../../../formats/regex/index.ts";
import { type ArgValues, arg } from "../../../value/arg.ts";
import { Failure } from "../../../value/failure.ts";
import { repr, str } from "../../../value/repr.ts";
import { splitLines } from "../text.ts";
import { accumulatedForBlock } from "./accumulated.ts";
import { backup, diffChanges, dry_run, name, notFoundArgs, path, show_changes, shownDiff } from "./arguments.ts";
import { type Editable, open } from "./editable.ts";
import { terminated } from "./lines.ts";
import { planEdit, save } from "./save.ts";
import { sourceArgs, sourceTexts } from "./sources.ts";

const blockArgs = {
  marker_start: arg.string("Text in the line that opens the block.").default("#-- start managed zone --"),
  marker_end: arg.string("Text in the line that closes it.").default("#-- end managed zone --"),
  content: arg.string("What goes between them.").default(""),
  ...notFoundArgs("the block"),
};

const anchorArgs = {
  insert_before_match: arg.string("Add a missing block above the first line that this expression matches.").optional(),
  insert_after_match: arg.string("Likewise, below it.").optional(),
};

const PLACEMENTS = [
  "append_if_not_found",
  "prepend_if_not_found",
  "insert_before_match",
  "insert_after_match",
] as const;

const append_newline = arg.boolean("True adds a newline to the content and False does not. Unset, it ends in one.");

type Block = ArgValues<typeof blockArgs & typeof anchorArgs> & { readonly append_newline: boolean | undefined };

function withBlock(file: Editable, block: Block): string {
  const placements = PLACEMENTS.filter((placement) => block[placement]);
  if (placements.length > 1) throw new Failure(`Give only one of ${placements.join(" and ")}.`);
  const content = block.content.replaceAll("\r\n", "\n");
  const body = (block.append_newline ?? !content.endsWith("\n")) ? `${content}\n` : content;
  const refilled = withBlocksRefilled(file, block, body);
  if (refilled !== undefined) return refilled;
  const lines = splitLines(file.text);
  const at = placeFor(file, lines, block);
  const whole = `${block.marker_start}\n${body}${terminated(block.marker_end)}`;
  return terminated(lines.slice(0, at).join("")) + whole + lines.slice(at).join("");
}

/** Undefined if the file has no such block. */
function withBlocksRefilled(file: Editable, { marker_start, marker_end }: Block, body: string): string | undefined {
  const kept: string[] = [];
  let openedAt: number | undefined;
  let hasBlock = false;
  for (const [index, line] of splitLines(file.text).entries()) {
    if (line.includes(marker_start)) {
      [openedAt, hasBlock] = [index + 1, true];
      kept.push(line);
    } else if (openedAt === undefined) {
      kept.push(line);
    } else if (line.includes(marker_end)) {
      openedAt = undefined;
      // What precedes the marker on its line is old content.
      kept.push(body, line.slice(line.indexOf(marker_end)));
    }
  }
  if (openedAt) throw new Failure(`${file.name}:${openedAt}: this block is never closed by ${repr(marker_end)}.`);
  return hasBlock ? kept.join("") : undefined;
}

/** The index of the line above which a new block goes. */
function placeFor(file: Editable, lines: readonly string[], block: Block): number {
  if (block.prepend_if_not_found) return 0;
  if (block.append_if_not_found) return lines.length;
  const lack = `${file.name} has no line with the marker ${repr(block.marker_start)}`;
  const anchor = block.insert_before_match || block.insert_after_match;
  if (!anchor) throw new Failure(`${lack}. To add the block, set one of ${PLACEMENTS.join(", ")}.`);
  const regex = compileRegex(anchor);
  const at = lines.findIndex((line) => regex.search(line));
  if (at < 0) throw new Failure(`${lack}, and none that matches ${repr(anchor)}.`);
  return block.insert_before_match ? at : at + 1;
}

export const blockreplaceState = defineState({
  doc: "Keep the text between two marker lines: `content`, then what file.accumulated gathered, then the sources.",
  args: {
    name,
    ...blockArgs,
    ...anchorArgs,
    ...sourceArgs,
    backup,
    show_changes,
    append_newline: append_newline.optional(),
  },
  onlyEdits: true,
  observe(args, context) {
    const file = open(args.name);
    const parts = [args.content || [], accumulatedForBlock(args.name, context).map(str)].flat();
    return { file, content: parts.join("\n") + sourceTexts(args, context).join("") };
  },
  plan(args, { file, content }) {
    const text = withBlock(file, { ...args, content });
    return planEdit(file, text, { backup: args.backup, changes: () => diffChanges(file, text, args.show_changes) });
  },
});

export const blockreplace = defineFunction({
  doc: "Replace the text between two marker lines, and return the diff.",
  example: "/etc/motd '# BEGIN' '# END' 'Welcome' append_newline=True",
  args: {
    path,
    ...blockArgs,
    backup,
    dry_run,
    show_changes,
    append_newline: arg.value(append_newline.parts.doc).default(false),
    ...anchorArgs,
  },
  run(args, context) {
    const file = open(args.path);
    const newline = append_newline.optional().read("append_newline", args.append_newline);
    const text = withBlock(file, { ...args, append_newline: newline });
    if (!args.dry_run) save(file, text, context, { backup: args.backup });
    return shownDiff(file, text, args.show_changes);
  },
});
