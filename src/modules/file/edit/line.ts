// The state and the function that edit one line of a file.
import { defineFunction } from "../../../declare/function.ts";
import { blocked, change, defineState, unchanged } from "../../../declare/state.ts";
import { strftime } from "../../../formats/strftime.ts";
import { arg } from "../../../value/arg.ts";
import { dict } from "../../../value/value.ts";
import { octal } from "../arguments.ts";
import { findOwner, missingOwner, ownerArgs, permissionChanges, permitStep } from "../owner.ts";
import { diffChanges, name, path, show_changes, shownDiff } from "./arguments.ts";
import { missingFile, openOrStart } from "./editable.ts";
import { LINE_MODES, withLineEdited } from "./line-edit.ts";
import { inCorrectState, planEdit, save } from "./save.ts";

const lineArgs = {
  content: arg.string("The line. Only `delete` can do without it.").optional(),
  match: arg
    .string("A fragment or regular expression that finds the line to replace or delete; by default, `content`.")
    .optional(),
  mode: arg.custom(
    "`replace` and `delete` act on the first match. `insert` and `ensure` put the line beside `before` or `after`; " +
      "given both, `ensure` replaces a single line between them.",
    `one of ${LINE_MODES.join(", ")}`,
    (value) => LINE_MODES.find((mode) => mode === String(value).toLowerCase()),
  ),
  location: arg
    .oneOf("The edge of the file at which to `insert`, whatever else is given.", ["start", "end"])
    .optional(),
  before: arg.string("A fragment or regular expression that finds the one line which is to follow.").optional(),
  after: arg.string("Likewise, for the line which is to come first.").optional(),
  show_changes,
  backup: arg.value("If true, keep the old content beside the file, with the time as its suffix.").default(false),
  quiet: arg.boolean("Do nothing, instead of failing, if there is no such file.").default(false),
  indent: arg.boolean("Indent the line like the one that it replaces or stands beside.").default(true),
};

const datedSuffix = (): string => strftime(".%Y-%m-%d-%H-%M-%S", Date.now() / 1000);

export const lineState = defineState({
  doc: "Put one line into a file, replace it or delete it.",
  args: {
    name,
    ...lineArgs,
    create: arg.boolean("Create the file if it is missing.").default(false),
    ...ownerArgs,
    file_mode: octal("The file's mode.").optional(),
  },
  observe(args) {
    const file = openOrStart(args.name);
    if (!file.entry && !args.create && !args.quiet) throw missingFile(args.name);
    return { file, owner: findOwner(args), backup: args.backup ? datedSuffix() : undefined };
  },
  plan(args, { file, owner, backup }) {
    const { entry } = file;
    if (!entry && !args.create) return unchanged(`File ${args.name} is not present, and quiet is True`);
    const text = withLineEdited(file.text, args);
    const obstacle = missingOwner(owner);
    if (obstacle) return blocked(obstacle);
    if (entry && text === file.text) {
      const changes = permissionChanges(entry, owner, args.file_mode);
      if (changes.size === 0) return inCorrectState(file);
      return change([permitStep(entry, owner, args.file_mode)], changes, {
        pending: `The owner or mode of ${args.name} is set to be changed`,
        done: `Changed the owner or mode of ${args.name}`,
      });
    }
    return planEdit(file, text, {
      backup,
      creates: true,
      permissions: { uid: owner.uid, gid: owner.gid, mode: args.file_mode },
      changes: () => (text === file.text ? dict({ new: args.name }) : diffChanges(file, text, args.show_changes)),
    });
  },
});

export const line = defineFunction({
  doc: "Put one line into a file, replace it or delete it. Return the diff, or False if nothing changed.",
  example: "/etc/fstab mode=delete match=swap",
  args: { path, ...lineArgs },
  run(args, context) {
    const file = openOrStart(args.path);
    if (!file.entry && args.quiet) return false;
    if (!file.entry) throw missingFile(args.path);
    const text = withLineEdited(file.text, args);
    const backup = args.backup ? datedSuffix() : undefined;
    return save(file, text, context, { backup }) && shownDiff(file, text, args.show_changes);
  },
});
