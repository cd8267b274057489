// The states that keep entries in access control lists, or out of them.
import { change, defineState, type Plan, refuse, unchanged } from "../../declare/state.ts";
import { type ArgValues, arg } from "../../value/arg.ts";
import { Missing } from "../../value/failure.ts";
import { dict } from "../../value/value.ts";
import { managedPath } from "../file/arguments.ts";
import {
  type AclType,
  aclName,
  aclPerms,
  aclType,
  canHold,
  entryFor,
  granted,
  type Holder,
  holdersAt,
  permsFor,
  permsText,
  revoked,
  type Subject,
  stepsFor,
  subjectOf,
  wiped,
} from "./lists.ts";

const placeArgs = {
  name: managedPath("The file or directory."),
  acl_type: aclType,
  recurse: arg.boolean("Do the same for all that is below it, links aside.").default(false),
};
const grantArgs = {
  ...placeArgs,
  perms: aclPerms,
  force: arg.boolean("When an entry has to be set, first remove all the others.").default(false),
};
const acl_names = arg.strings("The users or groups.").default([]);

interface Found {
  readonly holders: readonly Holder[];
  readonly subjects: readonly Subject[];
}

function observeGrant({ name, acl_type, recurse }: ArgValues<typeof placeArgs>, names: readonly string[]): Found {
  return { holders: holdersAt(name, recurse), subjects: names.map((each) => subjectOf(acl_type, each)) };
}

/** An account that does not exist has no entry under its name. */
function observeRevocation(args: ArgValues<typeof placeArgs>, names: readonly string[]): Found {
  const subjects = names.flatMap((name) => {
    try {
      return subjectOf(args.acl_type, name);
    } catch (error) {
      if (error instanceof Missing) return [];
      throw error;
    }
  });
  return { holders: holdersAt(args.name, args.recurse), subjects };
}

const described = (acl_name: string, type: AclType, perms?: string) => dict({ acl_name, acl_type: type.text, perms });
const settled = (name: string) => unchanged(`The ACL of ${name} is in the correct state`);
const comments = (name: string) => ({
  pending: `The ACL of ${name} is set to be changed`,
  done: `Changed the ACL of ${name}`,
});

function planGrant(args: ArgValues<typeof grantArgs>, label: string, { holders, subjects }: Found): Plan {
  const { name, acl_type, perms, force } = args;
  const { scope } = acl_type;
  const able = holders.filter((holder) => canHold(holder, scope));
  if (able.length === 0) return refuse(`${name} is not a directory, so it cannot have a default ACL.`);
  const permissionsOf = (holder: Holder) => subjects.map((subject) => entryFor(holder[scope], subject)?.permissions);
  if (able.every((holder) => permissionsOf(holder).every((bits) => bits === permsFor(perms, holder))))
    return settled(name);
  const oldBits = able.slice(0, 1).flatMap(permissionsOf);
  const old = oldBits.includes(undefined) ? undefined : described(label, acl_type, permsText(oldBits[0] ?? 0));
  return change(
    stepsFor(holders, (holder) => granted(force ? wiped(holder) : holder, scope, subjects, perms)),
    dict({ new: described(label, acl_type, perms), old }),
    comments(name),
  );
}

function planRevocation({ name, acl_type }: ArgValues<typeof placeArgs>, label: string, found: Found): Plan {
  const steps = stepsFor(found.holders, (holder) => revoked(holder, acl_type.scope, found.subjects));
  return steps.length === 0 ? settled(name) : change(steps, dict({ old: described(label, acl_type) }), comments(name));
}

export const present = defineState({
  doc: "Keep an entry in a path's access control list.",
  args: { ...grantArgs, acl_name: aclName },
  observe: (args) => observeGrant(args, [args.acl_name]),
  plan: (args, found) => planGrant(args, args.acl_name, found),
});

export const list_present = defineState({
  doc: "Keep the same entry for each of several users or groups.",
  args: { ...grantArgs, acl_names },
  observe: (args) => observeGrant(args, args.acl_names),
  plan: (args, found) => planGrant(args, args.acl_names.join(", "), found),
});

export const absent = defineState({
  doc: "Keep an entry out of a path's access control list.",
  args: { ...placeArgs, acl_name: aclName, perms: arg.string("The entry goes whatever it permits.").optional() },
  observe: (args) => observeRevocation(args, [args.acl_name]),
  plan: (args, found) => planRevocation(args, args.acl_name, found),
});

export const list_absent = defineState({
  doc: "Keep the entries of several users or groups out of a path's access control list.",
  args: { ...placeArgs, acl_names },
  observe: (args) => observeRevocation(args, args.acl_names),
  plan: (args, found) => planRevocation(args, args.acl_names.join(", "), found),
});
