// Functions that read a file, or look for something in it.
import { isUtf8 } from "node:buffer";
import { callFunction, defineFunction } from "../../declare/function.ts";
import { compileRegex, REGEX_FLAGS } from "../../formats/regex/index.ts";
import { entryBehind } from "../../host/entry.ts";
import { arg } from "../../value/arg.ts";
import { Failure } from "../../value/failure.ts";
import { str } from "../../value/repr.ts";
import { dict } from "../../value/value.ts";
import { anyPath, regexFlags } from "./arguments.ts";
import { stripStart } from "./edit/lines.ts";
import { linesIn, readBytes, textOf } from "./text.ts";
import { expandGlob } from "./tree.ts";

const path = anyPath("The file.");

const isFile = (at: string): boolean => entryBehind(at)?.kind === "file";

export const read = defineFunction({
  doc: "Return a file's content.",
  example: "/etc/hostname",
  args: { path, binary: arg.boolean("Return bytes instead of text.").default(false) },
  run(args) {
    const bytes = readBytes(args.path);
    if (args.binary) return bytes;
    if (!isUtf8(bytes)) throw new Failure(`${args.path} is not UTF-8 text. Pass binary=True.`);
    return textOf(bytes);
  },
});

export const contains = defineFunction({
  doc: "Return whether a file exists and holds a text.",
  example: "/etc/fstab swap",
  args: { path, text: arg.string("The text. White space at its ends does not count.") },
  run: (args) => isFile(args.path) && textOf(readBytes(args.path)).includes(args.text.trim()),
});

export const contains_regex = defineFunction({
  doc: "Return whether a file exists and has a line that a regular expression is found in.",
  example: "/etc/ssh/sshd_config '^Port '",
  args: {
    path,
    regex: arg.string("The regular expression."),
    lchar: arg.string("Characters to drop from the start of each line, such as a comment mark.").default(""),
  },
  run({ path: at, regex, lchar }) {
    const pattern = compileRegex(regex);
    return isFile(at) && linesIn(at).some((line) => pattern.search(stripStart(line, lchar)));
  },
});

export const search = defineFunction({
  doc: "Return whether a regular expression is found in a file.",
  example: "/etc/crontab 'daily$'",
  args: {
    path,
    pattern: arg.string("The regular expression."),
    flags: regexFlags,
    bufsize: arg.unsupported("The file is always searched as a whole.", "file"),
    ignore_if_missing: arg.boolean("Return False, instead of failing, if there is no such file.").default(false),
    multiline: arg.boolean("Add the flag MULTILINE.").default(false),
  },
  run(args) {
    if (!entryBehind(args.path)) {
      if (args.ignore_if_missing) return false;
      throw new Failure(`File not found: ${args.path}`);
    }
    const pattern = compileRegex(args.pattern, args.flags | (args.multiline ? REGEX_FLAGS.MULTILINE : 0));
    return pattern.search(readBytes(args.path).toString()) !== null;
  },
});

export const grep = defineFunction({
  doc: "Run grep, and return its pid, retcode, stdout and stderr.",
  example: "/etc/passwd nobody -- -i -n",
  args: {
    path: anyPath("The file, or a glob."),
    pattern: arg.string("What to look for."),
    options: arg.rest("Options for grep, one in each argument."),
  },
  run({ path: glob, pattern, options }, context) {
    const paths = expandGlob(glob);
    const argv = [
      "grep",
      ...options.map((option) => str(option).trim()),
      "-e",
      pattern,
      "--",
      ...(paths.length > 0 ? paths : [glob]),
    ];
    return callFunction(context, "cmd.run_all", [argv], dict({ cwd: process.cwd() }));
  },
});
