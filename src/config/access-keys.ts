// The settings that let other users at the master.
import { arg } from "../value/arg.ts";
import { str } from "../value/repr.ts";
import { type Dict, isDict } from "../value/value.ts";

const rules = (): typeof import("./access.ts") => require("./access.ts");
const listIn = (setting: string, byName: Dict) => rules().readAccessList(setting, byName);

export const accessKeys = {
  external_auth: arg
    .custom("For each way of logging in, what its users and groups may do.", "a mapping of mappings", (value) => {
      if (!isDict(value) || !value.values().every(isDict)) return undefined;
      return new Map(
        Array.from(value, ([way, users]) => [str(way), listIn(`external_auth:${str(way)}`, users as Dict)]),
      );
    })
    .optional(),
  publisher_acl: arg
    .custom("What other local users may do through the master's socket.", "a mapping from users to lists", (value) =>
      isDict(value) ? listIn("publisher_acl", value) : undefined,
    )
    .optional(),
  publisher_acl_blacklist: arg
    .custom(
      "The `users` who may start no job on minions, and the `modules` that nobody may, whatever else is granted.",
      "a mapping with 'users' and 'modules'",
      (value) => (isDict(value) ? rules().readBlacklist(value) : undefined),
    )
    .optional(),
  permissive_acl: arg.boolean("The entry `*` also counts for users who have one of their own.").default(false),
  token_expire: arg.number("Seconds that a login lasts.", 0.001).default(43_200),
  audit_log: arg
    .custom("The file that records jobs, key decisions, logins and refusals.", "a file's path, or False", (value) =>
      value === false || (typeof value === "string" && value !== "") ? value : undefined,
    )
    .default("/var/log/saltbox/audit.log"),
  audit_log_bytes: arg.integer("The size at which that file is rotated.", 4096).default(2 ** 26),
};
