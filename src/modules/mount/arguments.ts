// The arguments that describe a mount.
import { normalize } from "node:path";
import { unescapeField } from "../../host/mounts.ts";
import { arg } from "../../value/arg.ts";
import type { Value } from "../../value/value.ts";

/** A space may also be written as in fstab, or after a backslash. */
function toField(value: Value): string | undefined {
  const text = typeof value === "string" ? unescapeField(value).replaceAll("\\ ", " ") : "";
  return /^[^#-]/.test(text) && !/\p{Cc}/u.test(text) ? text : undefined;
}

function toPlace(value: Value): string | undefined {
  const text = toField(value);
  return text?.startsWith("/") ? normalize(text).replace(/(?<=.)\/$/, "") : undefined;
}

function toOptions(value: Value): string[] | undefined {
  // An SELinux context has commas within its quotes.
  const options = arg
    .strings("The options.")
    .parts.convert(value)
    ?.flatMap((text) => text.match(/(?:"[^"]*"|[^,])+/g) ?? [])
    .map((option) => toField(option.trim()));
  return options?.every((option) => option !== undefined) ? options : undefined;
}

export const field = (doc: string) => arg.custom(doc, "one line with no leading dash or #", toField);
export const optionList = (doc: string) => arg.custom(doc, "a list of options, or text with commas between", toOptions);

export const place = arg.custom("The mount point.", "an absolute path on one line", toPlace);
export const fstabPlace = arg.custom(
  "The mount point, or `none` for swap.",
  "an absolute path, none or swap",
  (value) => (value === "none" || value === "swap" ? value : toPlace(value)),
);
export const device = field("What is mounted: a device, `UUID=...`, `LABEL=...`, a share, or a folder to bind.");
export const fstype = field("The type of file system.");
export const opts = optionList("The mount options.").default("defaults");
export const dump = arg.integer("The fifth field in fstab.", 0).default(0);
export const pass_num = arg.integer("The order in which it is checked at boot; 0 for never.", 0).default(0);
export const config = arg.absolutePath("The table of file systems.").default("/etc/fstab");
export const mkmnt = arg.boolean("Create the mount point if it is missing.").default(false);
export const user = arg.string("The user who runs `mount` or `umount`, and who owns a new mount point.").optional();
export const not_change = arg.boolean("Leave a line that is already there as it is.").default(false);
export const match_on = arg
  .strings(
    "The fields by which its line in fstab is found. `auto` is `name` for shares and virtual file systems, else `device`.",
  )
  .default("auto");
