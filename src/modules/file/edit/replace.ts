// Replaces what a regular expression matches in a file.
import { defineFunction } from "../../../declare/function.ts";
import { defineState, unchanged } from "../../../declare/state.ts";
import { compileRegex, escapeRegex, REGEX_FLAGS } from "../../../formats/regex/index.ts";
import { type ArgValues, arg } from "../../../value/arg.ts";
import { Failure } from "../../../value/failure.ts";
import { regexFlags } from "../arguments.ts";
import {
  backup,
  diffChanges,
  dry_run,
  ignore_if_missing,
  name,
  notFoundArgs,
  path,
  show_changes,
  shownDiff,
} from "./arguments.ts";
import { type Editable, missingFile, openOrStart } from "./editable.ts";
import { terminated } from "./lines.ts";
import { planEdit, save } from "./save.ts";

const replacementArgs = {
  pattern: arg.string("A regular expression, in Python's syntax."),
  repl: arg.string("What takes the place of each match. `\\1` and `\\g<name>` stand for groups."),
  count: arg.integer("The most matches to replace; 0 is all.", 0).default(0),
  flags: regexFlags,
  bufsize: arg.value("Makes no difference, since the file is always searched as a whole.").default(1),
  ...notFoundArgs("the replacement"),
  not_found_content: arg.string("What to add then, in place of `repl`.").optional(),
  backup,
};
const backslash_literal = arg.boolean("Take `repl` as plain text.").default(false);

type Replacement = ArgValues<typeof replacementArgs> & {
  readonly backslash_literal: boolean;
  readonly ignore_if_missing: boolean;
};

const NAMES_RETURN = /\r|\\(?:r|x0d|015)/i;

/** Undefined for a missing file that is to be ignored. */
function openFor(at: string, args: Replacement): Editable | undefined {
  const file = openOrStart(at, { showsReturns: NAMES_RETURN.test(args.pattern) || NAMES_RETURN.test(args.repl) });
  if (file.entry) return file;
  if (args.ignore_if_missing) return undefined;
  throw missingFile(at);
}

/** Salt matches bytes, so `\w` and IGNORECASE know only ASCII. */
const patternOf = ({ pattern, flags }: Replacement) =>
  compileRegex(pattern, flags & REGEX_FLAGS.UNICODE ? flags : flags | REGEX_FLAGS.ASCII);

function replaced(text: string, args: Replacement): string {
  const { repl, append_if_not_found: appends, prepend_if_not_found: prepends } = args;
  if (appends && prepends) throw new Failure("Give only one of append_if_not_found and prepend_if_not_found.");
  const [result, count] = patternOf(args).subn(args.backslash_literal ? () => repl : repl, text, args.count);
  if (count > 0 || !(appends || prepends)) return result;
  // What an earlier run added need not match the pattern.
  const addition = args.not_found_content || repl;
  const flags = REGEX_FLAGS.MULTILINE | (args.flags & REGEX_FLAGS.IGNORECASE);
  if (compileRegex(`^${escapeRegex(addition)}\\r?$`, flags).search(text)) return text;
  return prepends ? `${addition}\n${text}` : `${terminated(text)}${addition}\n`;
}

export const replaceState = defineState({
  doc: "Replace what a regular expression matches in a file.",
  args: { name, ...replacementArgs, show_changes, ignore_if_missing, backslash_literal },
  onlyEdits: true,
  observe: (args) => openFor(args.name, args),
  plan(args, file) {
    if (!file) return unchanged(`File ${args.name} is not present, and ignore_if_missing is True`);
    const text = replaced(file.text, args);
    return planEdit(file, text, { backup: args.backup, changes: () => diffChanges(file, text, args.show_changes) });
  },
});

export const replace = defineFunction({
  doc: "Replace what a regular expression matches in a file, and return the diff.",
  example: "/etc/ssh/sshd_config pattern='^Port .*' repl='Port 2222'",
  args: {
    path,
    ...replacementArgs,
    dry_run,
    search_only: arg.boolean("Only return whether there is a match.").default(false),
    show_changes,
    ignore_if_missing,
    preserve_inode: arg.unsupported("A new file takes the place of the old in one step."),
    backslash_literal,
  },
  run(args, context) {
    const file = openFor(args.path, args);
    if (!file) return false;
    if (args.search_only) return patternOf(args).search(file.text) !== null;
    const text = replaced(file.text, args);
    if (!args.dry_run) save(file, text, context, { backup: args.backup });
    return shownDiff(file, text, args.show_changes);
  },
});
