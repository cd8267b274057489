// A user, as `user.info` shows one.
import { localRecords } from "../../host/account-files.ts";
import { groupName } from "../../host/accounts.ts";
import { addon } from "../../host/native/load.ts";
import { Missing } from "../../value/failure.ts";
import { recordNamed } from "./records.ts";
import type { Subject } from "./tools.ts";

const CONTACT_FIELDS = ["fullname", "roomnumber", "workphone", "homephone", "other"] as const;
export type ContactField = (typeof CONTACT_FIELDS)[number];
export type Contact = { readonly [Field in ContactField]?: string | undefined };

export type User = ReturnType<typeof describeUser>;

/** A group may have several names, of which the name service gives only the first. */
function groupsOf(user: string, gid: number, top: string | undefined): string[] {
  const ids = top === undefined ? addon().groupsOf(user, gid) : [];
  const local = localRecords("group", top)
    .filter(([, , id, members = ""]) => Number(id) === gid || members.split(",").includes(user))
    .map(([group = ""]) => group);
  return [...new Set([...ids.map((id) => String(groupName(id))), ...local])].sort();
}

export function describeUser(record: readonly string[], top: string | undefined) {
  const [name = "", passwd = "", uid, gid, gecos = "", home = "", shell = ""] = record;
  const [fullname = "", roomnumber = "", workphone = "", homephone = "", ...other] = gecos.split(",");
  const groups = groupsOf(name, Number(gid), top);
  const contact = { fullname, roomnumber, workphone, homephone, other: other.join() };
  return { gid: Number(gid), groups, home, name, passwd, shell, uid: Number(uid), ...contact };
}

export function findUser({ name, root }: Subject): User | undefined {
  const record = recordNamed("passwd", name, root);
  return record && describeUser(record, root);
}

export function existingUser(subject: Subject): User {
  const user = findUser(subject);
  if (!user) throw new Missing(`There is no user '${subject.name}'.`);
  return user;
}

/** The comment field of /etc/passwd, with the wanted parts in place of the present ones. */
export const gecosOf = (wanted: Contact, present: Contact = {}): string =>
  CONTACT_FIELDS.map((part) => wanted[part] ?? present[part] ?? "")
    .join()
    .replace(/,+$/, "");
