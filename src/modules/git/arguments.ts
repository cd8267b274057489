// The arguments that git's functions and states share.
import { splitShellWords } from "../../formats/shell-words.ts";
import { type ArgValues, arg } from "../../value/arg.ts";
import { str } from "../../value/repr.ts";
import { isDict, itemsOf } from "../../value/value.ts";
import { textOrOff } from "../file/arguments.ts";

/** Text that git cannot take for an option. */
export const word = (doc: string) =>
  arg.custom(doc, "text with no leading dash or control character", (value) =>
    value !== null && !isDict(value) && !itemsOf(value) && /^(?!-)\P{Cc}+$/u.test(str(value)) ? str(value) : undefined,
  );

export const words = (doc: string) =>
  arg
    .custom(doc, "text or a list of words", (value) => itemsOf(value ?? [])?.map(str) ?? splitShellWords(str(value)))
    .default([]);

export const flag = (doc: string) => arg.boolean(doc).default(false);

export const cwd = arg.absolutePath("The repository's folder.");

export const optionArgs = {
  opts: words("Further options for the git command."),
  git_opts: words("Options for git itself, such as `-c key=value`."),
};

export const userArgs = {
  user: textOrOff("The user to run git as."),
  password: arg.unsupported("It is for Windows."),
};

export const output_encoding = arg.unsupported("git's output is read as UTF-8.", "utf-8");

export const resultArgs = {
  ignore_retcode: flag("Accepted for Salt's sake, where it only quiets the log."),
  output_encoding,
};

export const loginArgs = {
  identity: arg.strings("Private SSH keys to try in turn: paths or `salt://` addresses.").default([]),
  https_user: textOrOff("The user name for an `https://` address."),
  https_pass: textOrOff("Its password. It is neither stored in the repository nor put on a command line."),
};

export const saltenv = arg.string("The file environment for `salt://` keys.").optional();

export const checkoutArgs = {
  name: word("The address of the repository to follow."),
  target: arg.absolutePath("The folder of the clone."),
  ...userArgs,
  ...loginArgs,
  output_encoding,
};

export const cloneArgs = {
  remote: word("The name under which the clone knows the repository.").default("origin"),
  force_clone: flag("If `target` holds files but no repository, delete them."),
  submodules: flag("Keep submodules at the commits that the checkout names."),
};

export type CheckoutArgs = ArgValues<typeof checkoutArgs>;
