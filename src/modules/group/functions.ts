// Functions that describe and change groups.

import { defineFunction } from "../../declare/function.ts";
import { perform } from "../../declare/perform.ts";
import type { Step } from "../../declare/steps.ts";
import { arg } from "../../value/arg.ts";
import { dict } from "../../value/value.ts";
import { allRecords, recordNamed } from "../user/records.ts";
import {
  accountId,
  accountName,
  accountNames,
  accountStep,
  flag,
  option,
  optionalId,
  root,
  type Subject,
} from "../user/tools.ts";

export const groupArgs = {
  name: accountName("The group."),
  gid: optionalId("The group's id. By default, the next free one."),
  system: arg.boolean("Give a new group an id in the range for services.").default(false),
  non_unique: arg.boolean("Allow a `gid` that another group has.").default(false),
};

const { name, gid, system, non_unique } = groupArgs;
const username = accountName("The user.");

const describeGroup = ([group = "", passwd = "", id, members = ""]: readonly string[]) => ({
  name: group,
  passwd,
  gid: Number(id),
  members: members.split(",").filter(Boolean),
});

export function groupNamed(subject: Subject) {
  const record = recordNamed("group", subject.name, subject.root);
  return record && describeGroup(record);
}

type Numbered = Subject & { readonly gid: number | null; readonly non_unique: boolean };

const idOptions = (group: Numbered) => [
  ...option("--gid", group.gid),
  ...flag("--non-unique", group.non_unique && group.gid !== null),
];

export const addStep = (group: Numbered & { readonly system: boolean }): Step =>
  accountStep("groupadd", [...idOptions(group), ...flag("--system", group.system)], group);
export const renumberStep = (group: Numbered): Step => accountStep("groupmod", idOptions(group), group);
export const deleteStep = (group: Subject): Step => accountStep("groupdel", [], group);

export const functions = {
  info: defineFunction({
    doc: "Return a group's id and members, or an empty mapping.",
    example: "adm",
    args: { name: arg.string("The group."), root },
    run: (args) => dict(groupNamed(args)),
  }),
  getent: defineFunction({
    doc: "Return what `group.info` does, for every group.",
    args: { refresh: arg.boolean("The answer is always fresh.").default(false), root },
    run: (args) => allRecords("group", args.root).map((record) => dict(describeGroup(record))),
  }),
  add: defineFunction({
    doc: "Add a group.",
    example: "deploy 3000",
    args: { name, gid, system, root, non_unique },
    run: (args, context) => perform(context, addStep(args)),
  }),
  delete: defineFunction({
    doc: "Delete a group.",
    example: "deploy",
    args: { name, root },
    run: (args, context) => perform(context, deleteStep(args)),
  }),
  chgid: defineFunction({
    doc: "Change a group's id. Files keep the old one.",
    example: "deploy 3001",
    args: { name, gid: accountId("The new id."), root, non_unique },
    run: (args, context) => perform(context, renumberStep(args)),
  }),
  adduser: defineFunction({
    doc: "Put a user in a group.",
    example: "deploy alice",
    args: { name, username, root },
    run: (args, context) => perform(context, accountStep("gpasswd", ["--add", args.username], args)),
  }),
  deluser: defineFunction({
    doc: "Take a user out of a group.",
    example: "deploy alice",
    args: { name, username, root },
    run: (args, context) =>
      !groupNamed(args)?.members.includes(args.username) ||
      perform(context, accountStep("gpasswd", ["--delete", args.username], args)),
  }),
  members: defineFunction({
    doc: "Replace a group's members.",
    example: "deploy alice,bob",
    args: { name, members_list: accountNames("The users."), root },
    run: (args, context) => perform(context, accountStep("gpasswd", ["--members", args.members_list.join()], args)),
  }),
};
