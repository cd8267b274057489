// Functions that describe and change users.

import type { Context } from "../../declare/context.ts";
import { defineFunction } from "../../declare/function.ts";
import { perform } from "../../declare/perform.ts";
import { groupName } from "../../host/accounts.ts";
import { arg } from "../../value/arg.ts";
import { dict } from "../../value/value.ts";
import * as create from "./create.ts";
import { type ContactField, describeUser, existingUser, findUser, gecosOf } from "./describe.ts";
import { allRecords, recordNamed } from "./records.ts";
import { accountId, accountName, accountNames, accountStep, field, flag, root, type Subject } from "./tools.ts";

const anyName = arg.string("The user.");
const { name } = create.creationArgs;

const modify = (context: Context, user: Subject, ...options: string[]) =>
  perform(context, accountStep("usermod", options, user));

const contactSetter = (part: ContactField) =>
  defineFunction({
    doc: `Change the \`${part}\` part of a user's contact details.`,
    example: "alice 101",
    args: { name, [part]: create.contactArgs[part], root },
    run: (args, context) =>
      modify(context, args, "--comment", gecosOf({ [part]: String(args[part]) }, existingUser(args))),
  });

export const functions = {
  info: defineFunction({
    doc: "Return a user's ids, groups, home, shell and contact fields, or an empty mapping.",
    example: "root",
    args: { name: anyName, root },
    run: (args) => dict(findUser(args)),
  }),
  getent: defineFunction({
    doc: "Return what `user.info` does, for every user.",
    args: { refresh: arg.boolean("The answer is always fresh.").default(false), root },
    run: (args) => allRecords("passwd", args.root).map((record) => dict(describeUser(record, args.root))),
  }),
  list_users: defineFunction({
    doc: "Return the names of all users.",
    args: { root },
    run: (args) =>
      allRecords("passwd", args.root)
        .map(([user = ""]) => user)
        .sort(),
  }),
  list_groups: defineFunction({
    doc: "Return the names of a user's groups.",
    example: "root",
    args: { name: anyName },
    run: (args) => findUser(args)?.groups ?? [],
  }),
  primary_group: defineFunction({
    doc: "Return the name of a user's primary group.",
    example: "root",
    args: { name: anyName },
    run: (args) => String(groupName(existingUser(args).gid)),
  }),
  add: defineFunction({
    doc: "Add a user.",
    example: "alice shell=/bin/bash",
    args: {
      ...create.creationArgs,
      loginclass: arg.unsupported("Only the BSDs have login classes.", ""),
      nologinit: create.nologinit,
      root,
      usergroup: create.usergroup,
    },
    run(args, context) {
      const hasNamesakeGroup = recordNamed("group", args.name, args.root) !== undefined;
      return perform(context, create.addStep(args, create.primaryGroupOf(args, hasNamesakeGroup)));
    },
  }),
  delete: defineFunction({
    doc: "Delete a user.",
    example: "alice remove=True",
    args: { name, remove: create.removesFiles, force: create.force, root },
    run: (args, context) => perform(context, create.deleteStep(args, args.remove, args.force)),
  }),
  rename: defineFunction({
    doc: "Change a user's name.",
    example: "alice alicia",
    args: { name, new_name: accountName("The new name."), root },
    run: (args, context) => modify(context, args, "--login", args.new_name),
  }),
  chuid: defineFunction({
    doc: "Change a user's id.",
    example: "alice 4000",
    args: { name, uid: accountId("The new id."), root },
    run: (args, context) => modify(context, args, "--uid", String(args.uid)),
  }),
  chgid: defineFunction({
    doc: "Change a user's primary group.",
    example: "alice staff",
    args: { name, gid: accountName("The group, by name or id."), root },
    run: (args, context) => modify(context, args, "--gid", args.gid),
  }),
  chshell: defineFunction({
    doc: "Change a user's login shell.",
    example: "alice /bin/zsh",
    args: { name, shell: field("The shell."), root },
    run: (args, context) => modify(context, args, "--shell", args.shell),
  }),
  chhome: defineFunction({
    doc: "Change a user's home folder.",
    example: "alice /srv/alice persist=True",
    args: { name, home: field("The folder."), persist: arg.boolean("Move the files there.").default(false), root },
    run: (args, context) => modify(context, args, "--home", args.home, ...flag("--move-home", args.persist)),
  }),
  chgroups: defineFunction({
    doc: "Set the groups that a user is in, besides the primary one.",
    example: "alice adm,staff append=True",
    args: {
      name,
      groups: accountNames("The groups."),
      append: arg.boolean("Stay in the present groups too.").default(false),
      root,
    },
    run: (args, context) => modify(context, args, "--groups", args.groups.join(), ...flag("--append", args.append)),
  }),
  chfullname: contactSetter("fullname"),
  chroomnumber: contactSetter("roomnumber"),
  chworkphone: contactSetter("workphone"),
  chhomephone: contactSetter("homephone"),
  chother: contactSetter("other"),
};
