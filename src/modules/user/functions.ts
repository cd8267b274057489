// Functions that describe users.
import { defineFunction } from "../../declare/function.ts";
import { localRecords } from "../../host/account-files.ts";
import { groupName } from "../../host/accounts.ts";
import { addon } from "../../host/native/load.ts";
import { arg } from "../../value/arg.ts";
import { dict } from "../../value/value.ts";
import { allRecords, recordNamed, root } from "./records.ts";

const name = arg.string("The user.");

function groupsOf(user: string, gid: number, top: string | undefined): string[] {
  const isMember = ([, , id, members = ""]: string[]) => Number(id) === gid || members.split(",").includes(user);
  const groups =
    top === undefined
      ? addon()
          .groupsOf(user, gid)
          .map((id) => String(groupName(id)))
      : localRecords("group", top)
          .filter(isMember)
          .map(([group = ""]) => group);
  return [...new Set(groups)].sort();
}

export const info = defineFunction({
  doc: "Return a user's ids, groups, home, shell and contact fields, or an empty mapping.",
  example: "root",
  args: { name, root },
  run(args) {
    const record = recordNamed("passwd", args.name, args.root);
    if (!record) return dict();
    const [, passwd, uid, gid, gecos = "", home, shell] = record;
    const [fullname, roomnumber = "", workphone = "", homephone = "", ...other] = gecos.split(",");
    return dict({
      gid: Number(gid),
      groups: groupsOf(args.name, Number(gid), args.root),
      home,
      name: args.name,
      passwd,
      shell,
      uid: Number(uid),
      fullname,
      roomnumber,
      workphone,
      homephone,
      other: other.join(),
    });
  },
});

export const list_users = defineFunction({
  doc: "Return the names of all users.",
  args: { root },
  run: (args) =>
    allRecords("passwd", args.root)
      .map(([user = ""]) => user)
      .sort(),
});

export const list_groups = defineFunction({
  doc: "Return the names of a user's groups.",
  example: "root",
  args: { name },
  run(args) {
    const account = addon().findAccount(args.name);
    return account ? groupsOf(account.name, account.gid, undefined) : [];
  },
});
