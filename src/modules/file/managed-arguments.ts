// The arguments of file.managed.
import { ENCODING_ERRORS } from "../../host/encoding.ts";
import { type ArgValues, arg } from "../../value/arg.ts";
import { str } from "../../value/repr.ts";
import { itemsOf } from "../../value/value.ts";
import { managedPath, octal, templateArgs, textOrOff, toOctal } from "./arguments.ts";
import { attributeLetters } from "./attributes.ts";
import { ownerArgs } from "./owner.ts";
import { sourceList } from "./source.ts";

export const managedArgs = {
  name: managedPath("The file."),

  source: sourceList(
    "Where the content is: salt://, http://, https://, file:// or a local path. Of a list, the first that exists.",
  ).default([]),
  source_hash: textOrOff(
    "The hash of a web or local source, as HEX or ALGORITHM=HEX, or the address of a checksum file.",
  ),
  source_hash_name: textOrOff("The name of the line to use in a checksum file."),
  skip_verify: arg.boolean("Accept a web source without a hash. It is downloaded once, then reused.").default(false),
  use_etag: arg.boolean("Accept a web source without a hash, and download it when its ETag changes.").default(false),
  verify_ssl: arg.boolean("Check the certificate of an https source.").default(true),
  keep_source: arg.boolean("Keep a download in the cache.").default(true),
  saltenv: arg.string("The environment of a salt:// source; by default, the state's own.").optional(),

  contents: arg.value("The content itself: text, a list of lines, or bytes.").default(null),
  contents_pillar: arg.strings("The pillar key, or keys, that hold the content.").optional(),
  contents_grains: arg.strings("The grain, or grains, that hold the content.").optional(),
  contents_delimiter: arg.string("What separates the parts of those keys.").default(":"),
  contents_newline: arg.boolean("End the `contents` with a newline.").default(true),
  allow_empty: arg.boolean("Accept empty `contents`.").default(true),
  encoding: arg.string("The encoding in which `contents` are written.").default("utf-8"),
  encoding_errors: arg.oneOf("What to do with a character that the encoding lacks.", ENCODING_ERRORS).default("strict"),

  template: textOrOff("The engine that renders the content, such as `jinja`."),
  ...templateArgs,
  variables: arg.extra("Any other argument is a variable for the template too, below `defaults`."),

  ...ownerArgs,
  mode: arg
    .custom("The mode in octal, or `keep` for the source's.", "up to four octal digits, or keep", (value) =>
      typeof value === "string" && value.toLowerCase() === "keep" ? "keep" : toOctal(value),
    )
    .optional(),
  makedirs: arg.boolean("Create missing parent folders, with the file's owner.").default(false),
  dir_mode: octal("Their mode; by default, the file's, with search permission for each class that has any.").optional(),

  create: arg.boolean("Create the file if it is missing.").default(true),
  replace: arg.boolean("Replace the content of a file that exists.").default(true),
  follow_symlinks: arg.boolean("Manage what a link at `name` leads to, instead of replacing the link.").default(true),
  backup: arg
    .value("With `minion`, keep the old content under file_backup in the cache folder. The default is `backup_mode`.")
    .default(null),
  check_cmd: arg
    .custom(
      "A command that gets a copy of the new content as its last word, and can veto it.",
      "a command, or a list of them",
      (value) => (value ? (itemsOf(value) ?? [value]) : []).map(str),
    )
    .default([]),
  tmp_dir: textOrOff("The folder for that copy."),
  tmp_ext: arg.string("The end of that copy's name.").default(""),
  show_changes: arg.boolean("Report a diff. Turn it off for secrets.").default(true),
  show_diff: arg.boolean("An older name for `show_changes`.").default(true),

  attrs: attributeLetters("All the flags that lsattr is to show, such as `i`.").optional(),
  selinux: arg.unsupported("A replaced file keeps its label. To change it, run restorecon from a cmd.run state."),
};

export type ManagedArgs = ArgValues<typeof managedArgs>;
