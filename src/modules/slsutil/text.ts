// Text for managed files.
import { defineFunction } from "../../declare/function.ts";
import { wrapText } from "../../formats/wrap.ts";
import { pad } from "../../render/jinja/python/string.ts";
import { arg } from "../../value/arg.ts";
import { ArgumentFailure } from "../../value/failure.ts";
import { isTruthy } from "../../value/value.ts";

/** Salt's words. With any others, every file that has a banner would change on the first run. */
const TITLE = "THIS FILE IS MANAGED BY SALT - DO NOT EDIT";
const TEXT =
  "The contents of this file are managed by Salt. Any changes to this file may be overwritten automatically and without warning.";

const WIDTH_MAX = 10_000;

export const banner = defineFunction({
  doc: "A boxed comment that warns against editing a managed file.",
  example: "width=60 commentchar='//' borderchar='-'",
  args: {
    width: arg.integer("The width of the box.", 1, WIDTH_MAX).default(72),
    commentchar: arg.string("What starts and ends each line.").default("#"),
    borderchar: arg.string("The character of the top and bottom lines.").default("#"),
    blockstart: arg.string("A line to put first, such as /*.").optional(),
    blockend: arg.string("A line to put last.").optional(),
    title: arg.string("The centred heading.").default(TITLE),
    text: arg.string("The paragraph under it.").default(TEXT),
    newline: arg.boolean("End with a line feed.").default(false),
  },
  run({ width, commentchar: mark, borderchar, blockstart, blockend, title, text, newline }) {
    const [left, right] = [mark.trimEnd(), mark.trim()];
    const inside = width - left.length - right.length;
    if (inside <= 2) throw new ArgumentFailure("'width' leaves no room for the text.");
    const paragraph = (words: string, align: "center" | "left") =>
      wrapText(words, inside - 2).map((line) => `${left} ${pad(line, inside - 2, align)} ${right}`);
    const border = mark + ([...borderchar][0] ?? "").repeat(inside) + right;
    const gap = mark.padEnd(width - mark.length) + mark;
    const lines = [
      blockstart,
      border,
      gap,
      ...paragraph(title, "center"),
      gap,
      ...paragraph(text, "left"),
      border,
      blockend,
    ];
    return lines.filter((line) => line !== undefined).join("\n") + (newline ? "\n" : "");
  },
});

export const boolstr = defineFunction({
  doc: "One of two words, by the truth of a value.",
  example: "True true=on false=off",
  args: {
    value: arg.value("The value."),
    true: arg.value("The word for true.").default("true"),
    false: arg.value("The word for false.").default("false"),
  },
  run: (args) => (isTruthy(args.value) ? args.true : args.false),
});
