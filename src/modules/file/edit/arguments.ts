// Arguments that the editing states and functions share.
import { arg } from "../../../value/arg.ts";
import { type Dict, dict, type Value } from "../../../value/value.ts";
import { anyPath, managedPath } from "../arguments.ts";
import { diffOf, type Editable } from "./editable.ts";

export const name = managedPath("The file. A symbolic link is followed.");
export const path = anyPath("The file. A symbolic link is followed.");

const BACKUP_SUFFIX = ".bak";

function toSuffix(value: Value): string | undefined {
  if (!value) return "";
  if (value === true) return BACKUP_SUFFIX;
  return typeof value === "string" && !/[/\0]/.test(value) ? value : undefined;
}

export const backup = arg
  .custom("Keep the old content beside the file, under this suffix. False keeps none.", "a suffix or False", toSuffix)
  .default(BACKUP_SUFFIX);

export const show_changes = arg.boolean("Report a diff. Turn it off for secrets.").default(true);
export const dry_run = arg.boolean("Report the change without making it.").default(false);
export const ignore_if_missing = arg
  .boolean("Do nothing, instead of failing, if there is no such file.")
  .default(false);

export const notFoundArgs = (what: string) => ({
  append_if_not_found: arg.boolean(`Add ${what} at the end if it is not found.`).default(false),
  prepend_if_not_found: arg.boolean(`Add ${what} at the start if it is not found.`).default(false),
});

/** The diff, or if it is not to be shown, whether there is one. */
export const shownDiff = (file: Editable, text: string, isShown: boolean): string | boolean =>
  isShown ? diffOf(file, text) : text !== file.text;

export const diffChanges = (file: Editable, text: string, isShown = true): Dict =>
  dict({ diff: shownDiff(file, text, isShown) });
