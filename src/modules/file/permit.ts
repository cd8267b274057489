// Functions on owners, modes and the flags of chattr.
import { resolve } from "node:path";
import type { Context } from "../../declare/context.ts";
import { defineFunction } from "../../declare/function.ts";
import { applySteps } from "../../declare/steps.ts";
import { gidOf, groupName, uidOf, userName } from "../../host/accounts.ts";
import { type Entry, entryAt, followLinks } from "../../host/entry.ts";
import { query } from "../../host/query.ts";
import { type ArgValues, arg } from "../../value/arg.ts";
import { Failure } from "../../value/failure.ts";
import { str } from "../../value/repr.ts";
import type { Value } from "../../value/value.ts";
import { anyPath, modeText, octal } from "./arguments.ts";
import { attributeLetters, attributesOf } from "./attributes.ts";
import { existingOwner, nameOrId } from "./owner.ts";

const path = anyPath("The path.");
const owner = { user: nameOrId("The user."), group: nameOrId("The group.") };

/** A link that leads nowhere is taken itself. */
function existing(at: string, followsLinks = true): Entry {
  const entry = (followsLinks ? entryAt(followLinks(at)) : undefined) ?? entryAt(at);
  if (!entry) throw new Failure(`File not found: ${at}`);
  return entry;
}

function setOwner(entry: Entry, wanted: ArgValues<typeof owner>, context: Context): null {
  const { uid, gid } = existingOwner(wanted);
  applySteps([{ op: "permit", path: entry.path, uid, gid }], context);
  return null;
}

export const chown = defineFunction({
  doc: "Set the owner and group of a path.",
  example: "/srv/app app app",
  args: { path, ...owner },
  run: (args, context) => setOwner(existing(args.path), args, context),
});

export const lchown = defineFunction({
  doc: "Like `file.chown`, but for a link itself instead of what it leads to.",
  example: "/srv/current app app",
  args: { path, ...owner },
  run: (args, context) => setOwner(existing(args.path, false), args, context),
});

export const chgrp = defineFunction({
  doc: "Set the group of a path.",
  example: "/srv/app www-data",
  args: { path, group: owner.group },
  run: (args, context) => setOwner(existing(args.path), { user: undefined, group: args.group }, context),
});

export const set_mode = defineFunction({
  doc: "Set the mode of a path, and return it.",
  example: "/etc/app.conf 0640",
  args: { path, mode: octal("The mode.") },
  run(args, context) {
    applySteps([{ op: "permit", path: existing(args.path).path, mode: args.mode }], context);
    return modeText(existing(args.path).mode);
  },
});

export const lsattr = defineFunction({
  doc: "Map a path to the list of its chattr flags.",
  example: "/etc/resolv.conf",
  args: { path },
  run: (args) => new Map([[args.path, [...attributesOf(resolve(existing(args.path).path))]]]),
});

export const chattr = defineFunction({
  doc: "Add or remove chattr flags, and return whether that worked.",
  example: "/etc/resolv.conf operator=add attributes=i",
  args: {
    files: arg.rest("The paths."),
    operator: arg.oneOf("What to do.", ["add", "remove"]),
    attributes: attributeLetters("The flags."),
    flags: arg
      .custom("Options of chattr's.", "some of R, V and f", (value) => /^[RVf]+$/.exec(str(value))?.[0])
      .optional(),
    version: arg.integer("The generation number to set.", 0).optional(),
  },
  run: ({ files, operator, attributes, flags, version }) =>
    query([
      "chattr",
      ...(flags ? [`-${flags}`] : []),
      ...(version === undefined ? [] : ["-v", String(version)]),
      (operator === "add" ? "+" : "-") + attributes,
      ...files.map((file) => resolve(str(file))),
    ]).retcode === 0,
});

function nameOf(text: string, idOf: (text: string) => number | undefined, name: (id: number) => Value): Value {
  const id = idOf(text);
  return id === undefined ? "" : name(id);
}

export const user_to_uid = defineFunction({
  doc: "Return a user's number, or empty text if there is no such user.",
  example: "root",
  args: { user: arg.string("The name.") },
  run: ({ user }) => uidOf(user) ?? "",
});

export const group_to_gid = defineFunction({
  doc: "Return a group's number, or empty text if there is no such group.",
  example: "root",
  args: { group: arg.string("The name.") },
  run: ({ group }) => gidOf(group) ?? "",
});

export const uid_to_user = defineFunction({
  doc: "Return a user's name, or the number if it has none.",
  example: "0",
  args: { uid: arg.string("The number.") },
  run: ({ uid }) => nameOf(uid, uidOf, userName),
});

export const gid_to_group = defineFunction({
  doc: "Return a group's name, or the number if it has none.",
  example: "0",
  args: { gid: arg.string("The number.") },
  run: ({ gid }) => nameOf(gid, gidOf, groupName),
});
