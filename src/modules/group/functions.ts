// Functions that describe groups.
import { defineFunction } from "../../declare/function.ts";
import { arg } from "../../value/arg.ts";
import { dict } from "../../value/value.ts";
import { recordNamed, root } from "../user/records.ts";

export const info = defineFunction({
  doc: "Return a group's id and members, or an empty mapping.",
  example: "adm",
  args: { name: arg.string("The group."), root },
  run(args) {
    const record = recordNamed("group", args.name, args.root);
    if (!record) return dict();
    const [name, passwd, gid, members = ""] = record;
    return dict({ name, passwd, gid: Number(gid), members: members.split(",").filter(Boolean) });
  },
});
