// Functions for passwords and their ageing.
import { defineFunction } from "../../declare/function.ts";
import type { Module } from "../../declare/module.ts";
import { perform } from "../../declare/perform.ts";
import { randomSalt, shaCrypt } from "../../formats/sha-crypt.ts";
import { arg } from "../../value/arg.ts";
import { Failure } from "../../value/failure.ts";
import { dict } from "../../value/value.ts";
import { allRecords } from "../user/records.ts";
import { accountName, root } from "../user/tools.ts";
import { AGEING, type AgeingName, ageingStep, findShadow, hashStep, isNeverSet, lockStep } from "./entry.ts";

const name = accountName("The user.");
const NO_ENTRY = { name: "", passwd: "", lstchg: "", min: "", max: "", warn: "", inact: "", expire: "" };

const ageingSetter = (setting: AgeingName) =>
  defineFunction({
    doc: `Set a user's \`${setting}\`.`,
    example: "alice 7",
    args: { name, [setting]: AGEING[setting].arg, root },
    run: (args, context) => perform(context, ageingStep(args, { [setting]: Number(args[setting]) })),
  });

const functions = {
  info: defineFunction({
    doc: "Return a user's password hash and ageing. Every field is empty if there is no such user.",
    example: "root",
    args: { name: arg.string("The user."), root },
    run: (args) => dict(findShadow(args) ?? NO_ENTRY),
  }),
  list_users: defineFunction({
    doc: "Return the names in the shadow database.",
    args: { root },
    run: (args) =>
      allRecords("shadow", args.root)
        .map(([user = ""]) => user)
        .sort(),
  }),
  default_hash: defineFunction({
    doc: "Return what stands for a password that was never set.",
    args: {},
    run: () => "!",
  }),
  gen_password: defineFunction({
    doc: "Return a password's hash.",
    example: "'my password' crypt_salt=abcdefgh",
    args: {
      password: arg.string("The password."),
      crypt_salt: arg.string("The salt; by default, a random one.").optional(),
      algorithm: arg.oneOf("The hash.", ["sha512", "sha256"]).default("sha512"),
    },
    run: (args) => shaCrypt(args.password, args.crypt_salt ?? randomSalt(), args.algorithm),
  }),
  set_password: defineFunction({
    doc: "Set a user's password hash.",
    example: "alice '$6$...'",
    args: {
      name,
      password: arg.string("The hash, as `shadow.gen_password` makes it."),
      use_usermod: arg
        .boolean("The hash always goes through `chpasswd`, where other users cannot see it.")
        .default(false),
      root,
    },
    run: (args, context) => perform(context, hashStep(args, args.password)),
  }),
  del_password: defineFunction({
    doc: "Let a user log in with no password.",
    example: "alice",
    args: { name, root },
    run: (args, context) => perform(context, hashStep(args, "")),
  }),
  lock_password: defineFunction({
    doc: "Lock a user's password. SSH keys still work.",
    example: "alice",
    args: { name, root },
    run: (args, context) => perform(context, lockStep(args, true)),
  }),
  unlock_password: defineFunction({
    doc: "Unlock a user's password.",
    example: "alice",
    args: { name, root },
    run(args, context) {
      if (isNeverSet(findShadow(args)?.passwd ?? "")) throw new Failure(`${args.name} has no password to unlock.`);
      return perform(context, lockStep(args, false));
    },
  }),
  set_date: ageingSetter("date"),
  set_mindays: ageingSetter("mindays"),
  set_maxdays: ageingSetter("maxdays"),
  set_inactdays: ageingSetter("inactdays"),
  set_warndays: ageingSetter("warndays"),
  set_expire: ageingSetter("expire"),
};

export default { functions } satisfies Module;
