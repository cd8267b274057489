// Users and groups, from every source that the host is set up to use.
import { homedir } from "node:os";
import type { Account, Group } from "./native/addon.d.ts";
import { addon } from "./native/load.ts";

const isNumber = (text: string): boolean => /^\d{1,10}$/.test(text) && Number(text) < 2 ** 32 - 1;

/** A name wins over a number that reads the same, as it does for `chown`. */
export const findAccount = (nameOrUid: string): Account | undefined =>
  addon().findAccount(nameOrUid) ?? (isNumber(nameOrUid) ? addon().findAccount(Number(nameOrUid)) : undefined);

export const findGroup = (nameOrGid: string): Group | undefined =>
  addon().findGroup(nameOrGid) ?? (isNumber(nameOrGid) ? addon().findGroup(Number(nameOrGid)) : undefined);

/** A number needs no account, so that files can be made for a container's users. */
export const uidOf = (user: string): number | undefined =>
  addon().findAccount(user)?.uid ?? (isNumber(user) ? Number(user) : undefined);

export const gidOf = (group: string): number | undefined =>
  addon().findGroup(group)?.gid ?? (isNumber(group) ? Number(group) : undefined);

/** The number itself when it has no name. */
export const userName = (uid: number): string | number => addon().findAccount(uid)?.name ?? uid;
export const groupName = (gid: number): string | number => addon().findGroup(gid)?.name ?? gid;

interface Ids {
  readonly uid: number;
  readonly gid: number;
}

/** Only a child ever changes user. */
let own: Ids | undefined;

/** Who this process is, and so who owns what it creates. */
export function ownIds(): Ids {
  own ??= { uid: process.geteuid?.() ?? 0, gid: process.getegid?.() ?? 0 };
  return own;
}

/** Replaces a leading `~` or `~user` with that home folder, if there is one. */
export const expandHome = (path: string): string =>
  path.replace(/^~([^/]*)/, (whole, user: string) => (user ? (addon().findAccount(user)?.home ?? whole) : homedir()));
