// The owner and mode that a file state asks for, and how they differ from what is there.
import type { Step } from "../../declare/steps.ts";
import { findAccount, gidOf, groupName, ownIds, uidOf, userName } from "../../host/accounts.ts";
import type { Entry } from "../../host/entry.ts";
import { type ArgValues, arg } from "../../value/arg.ts";
import { Failure } from "../../value/failure.ts";
import { type Dict, dict, isInt, type Value } from "../../value/value.ts";
import { modeText } from "./arguments.ts";

/** It keeps its type, since changes report it as it was given. */
export const nameOrId = (doc: string) =>
  arg
    .custom<string | number>(doc, "a name or a number", (value) =>
      value === false ? "" : typeof value === "string" ? value : isInt(value) ? Number(value) : undefined,
    )
    .optional();

export const ownerArgs = {
  user: nameOrId("The user who owns it."),
  group: nameOrId("The group that owns it."),
  owner: nameOrId("An older name for `user`."),
};

export interface Owner {
  /** As given. Undefined leaves it as it is. */
  readonly user: Value | undefined;
  readonly group: Value | undefined;
  /** Also undefined for a name that does not exist. */
  readonly uid: number | undefined;
  readonly gid: number | undefined;
}

export function findOwner(args: ArgValues<typeof ownerArgs>): Owner {
  const [user, group] = [args.user ?? args.owner, args.group].map((given) => (given === "" ? undefined : given));
  return {
    user,
    group,
    uid: user === undefined ? undefined : uidOf(String(user)),
    gid: group === undefined ? undefined : gidOf(String(group)),
  };
}

/** For the states in which the user is by default the minion's, and the group that user's own. */
export function findFullOwner(
  args: ArgValues<typeof ownerArgs>,
  defaults?: { readonly user: string | number; readonly group: string | number },
): Owner {
  const given = (value: string | number | undefined) => (value === "" ? undefined : value);
  const user = given(args.user ?? args.owner) ?? defaults?.user ?? userName(ownIds().uid);
  const group = given(args.group) ?? defaults?.group ?? groupName(findAccount(String(user))?.gid ?? ownIds().gid);
  return findOwner({ user, group, owner: undefined });
}

/** Why the owner cannot be set yet, if it cannot. */
export function missingOwner({ user, group, uid, gid }: Owner): string | undefined {
  if (user !== undefined && uid === undefined) return `There is no user '${user}'.`;
  return group !== undefined && gid === undefined ? `There is no group '${group}'.` : undefined;
}

/** For functions, which cannot wait for a later state to provide the account. */
export function existingOwner({ user, group }: Omit<ArgValues<typeof ownerArgs>, "owner">): Owner {
  const owner = findOwner({ user, group, owner: undefined });
  const obstacle = missingOwner(owner);
  if (obstacle) throw new Failure(obstacle);
  return owner;
}

type Permitted = Pick<Entry, "uid" | "gid" | "mode">;

export const permissionChanges = (present: Permitted, owner: Owner, mode: number | undefined): Dict =>
  dict({
    user: owner.uid === present.uid ? undefined : owner.user,
    group: owner.gid === present.gid ? undefined : owner.group,
    mode: mode === undefined || mode === present.mode ? undefined : modeText(mode),
  });

/** The present mode is set again, since a change of owner clears the set-ID bits. */
export const permitStep = (entry: Entry, { uid, gid }: Owner, mode: number | undefined): Step & { op: "permit" } => ({
  op: "permit",
  path: entry.path,
  uid,
  gid,
  mode: mode ?? entry.mode,
});

export const mkdirSteps = (paths: readonly string[], { uid, gid }: Partial<Owner>, mode: number | undefined): Step[] =>
  paths.map((path) => ({ op: "mkdir", path, uid, gid, mode }));
