// The acl functions. They ask the kernel itself, so the host needs neither getfacl nor setfacl.
import type { Context } from "../../declare/context.ts";
import { defineFunction } from "../../declare/function.ts";
import { applySteps } from "../../declare/steps.ts";
import { groupName, userName } from "../../host/accounts.ts";
import type { Acl, AclEntry } from "../../host/acl.ts";
import { runTool } from "../../host/query.ts";
import { type ArgValues, arg } from "../../value/arg.ts";
import { ArgumentFailure } from "../../value/failure.ts";
import { str } from "../../value/repr.ts";
import { type Dict, dict } from "../../value/value.ts";
import {
  aclName,
  aclPerms,
  aclType,
  granted,
  type Holder,
  holdersAt,
  revoked,
  stepsFor,
  subjectOf,
  wiped,
} from "./lists.ts";

const pathArgs = {
  paths: arg.rest("The files and directories."),
  recursive: arg.boolean("Take in all that is below them, links aside.").default(false),
};

function holdersOf({ paths, recursive }: ArgValues<typeof pathArgs>): Holder[] {
  if (paths.length === 0) throw new ArgumentFailure("Name at least one file or directory.");
  return paths.flatMap((path) => holdersAt(str(path), recursive));
}

function edit(args: ArgValues<typeof pathArgs>, context: Context, change: (holder: Holder) => Holder): true {
  applySteps(stepsFor(holdersOf(args), change), context);
  return true;
}

function entryValue({ class: kind, id, permissions: bits }: AclEntry, { uid, gid }: Holder): Dict {
  const name = kind === "user" ? userName(id ?? uid) : kind === "group" ? groupName(id ?? gid) : "";
  const permissions = dict({ read: (bits & 4) > 0, write: (bits & 2) > 0, execute: (bits & 1) > 0 });
  return new Map([[String(name), dict({ permissions, octal: bits })]]);
}

function listValue(acl: Acl, holder: Holder): Dict {
  const byClass = Map.groupBy(acl, (entry) => entry.class);
  return new Map(Array.from(byClass, ([kind, entries]) => [kind, entries.map((entry) => entryValue(entry, holder))]));
}

function holderValue(holder: Holder): Dict {
  const [suid, sgid, sticky] = [0o4000, 0o2000, 0o1000].map((bit) => (holder.mode & bit) > 0 || undefined);
  const flags = suid || sgid || sticky ? `${suid ? "s" : "-"}${sgid ? "s" : "-"}${sticky ? "t" : "-"}` : undefined;
  const comment = dict({
    file: holder.name,
    owner: str(userName(holder.uid)),
    group: str(groupName(holder.gid)),
    flags,
  });
  const defaults = holder.default.length > 0 ? listValue(holder.default, holder) : undefined;
  return new Map([
    ...dict({ comment, suid, sgid, sticky }),
    ...listValue(holder.access, holder),
    ...dict({ defaults }),
  ]);
}

export const getfacl = defineFunction({
  doc: "Map each path to its access control lists.",
  example: "/srv/share recursive=True",
  args: pathArgs,
  run: (args) => new Map(holdersOf(args).map((holder) => [holder.name, holderValue(holder)])),
});

const raise_err = arg.boolean("A failure is an error either way.").default(false);

export const modfacl = defineFunction({
  doc: "Add or change an entry.",
  example: "user alice rwx /srv/share",
  args: { acl_type: aclType, acl_name: aclName, perms: aclPerms, ...pathArgs, raise_err },
  run(args, context) {
    const subjects = [subjectOf(args.acl_type, args.acl_name)];
    return edit(args, context, (holder) => granted(holder, args.acl_type.scope, subjects, args.perms));
  },
});

export const delfacl = defineFunction({
  doc: "Remove an entry.",
  example: "user alice /srv/share",
  args: { acl_type: aclType, acl_name: aclName, ...pathArgs },
  run(args, context) {
    const subjects = [subjectOf(args.acl_type, args.acl_name)];
    return edit(args, context, (holder) => revoked(holder, args.acl_type.scope, subjects));
  },
});

export const wipefacls = defineFunction({
  doc: "Remove every entry but those of the owner, the owning group and the others.",
  example: "/srv/share",
  args: { ...pathArgs, raise_err },
  run: (args, context) => edit(args, context, wiped),
});

export const version = defineFunction({
  doc: "Return the version of the host's getfacl.",
  args: {},
  run: () => runTool(["getfacl", "--version"]).stdout.split(/\s+/)[1] ?? "",
});
