// Adding and deleting a user, for the functions and the states alike.
import type { Step } from "../../declare/steps.ts";
import { type ArgValues, arg } from "../../value/arg.ts";
import { gecosOf } from "./describe.ts";
import { accountName, accountNames, accountStep, field, flag, option, optionalId, type Subject } from "./tools.ts";

/** A comma would start the next part. */
const contactPart = (doc: string) =>
  arg.custom(doc, "one line with no colon or comma", (value) => {
    const text = field(doc).parts.convert(value);
    return text?.includes(",") ? undefined : text;
  });

export const contactArgs = {
  fullname: contactPart("The user's full name."),
  roomnumber: contactPart("The room number."),
  workphone: contactPart("The work telephone number."),
  homephone: field("The home telephone number."),
  other: field("Any other contact details."),
};

/** In the order of `user.add`. */
export const creationArgs = {
  name: accountName("The user."),
  uid: optionalId("The user's id. By default, the next free one."),
  gid: field("The primary group, by name or id. It must exist.").optional(),
  groups: accountNames("The other groups that the user is in. They must exist.").optional(),
  home: field("The home folder.").optional(),
  shell: field("The login shell.").optional(),
  unique: arg.boolean("Refuse a `uid` that another user has.").default(true),
  system: arg.boolean("Give a new user an id in the range for services.").default(false),
  fullname: contactArgs.fullname.optional(),
  roomnumber: contactArgs.roomnumber.optional(),
  workphone: contactArgs.workphone.optional(),
  homephone: contactArgs.homephone.optional(),
  other: contactArgs.other.optional(),
  createhome: arg.boolean("Create the home folder if it is missing.").default(true),
};

export const nologinit = arg.boolean("Keep a new user out of the lastlog and faillog databases.").default(false);
export const usergroup = arg
  .boolean("Whether the primary group is one named after the user. By default, /etc/login.defs decides.")
  .optional();

type Creation = ArgValues<typeof creationArgs & { nologinit: typeof nologinit; usergroup: typeof usergroup }> & Subject;

/** `useradd` fails if it is left to make a group that is already there. */
export function primaryGroupOf(user: Creation, hasNamesakeGroup: boolean): string | undefined {
  if (user.gid) return user.gid;
  return hasNamesakeGroup && (user.usergroup || user.groups?.includes(user.name)) ? user.name : undefined;
}

export function addStep(user: Creation, primary: string | undefined): Step {
  const options = [
    ...option("--uid", user.uid),
    ...flag("--non-unique", !user.unique && user.uid !== null),
    ...option("--gid", primary),
    ...flag("--user-group", primary === undefined && user.usergroup === true),
    ...flag("--no-user-group", user.usergroup === false),
    ...option("--groups", user.groups?.some((group) => group !== primary) ? user.groups.join() : undefined),
    ...option("--home-dir", user.home || undefined),
    user.createhome ? "--create-home" : "--no-create-home",
    ...option("--shell", user.shell || undefined),
    ...option("--comment", gecosOf(user) || undefined),
    ...flag("--system", user.system),
    ...flag("--no-log-init", user.nologinit),
  ];
  return accountStep("useradd", options, user);
}

export const removesFiles = arg.boolean("Also delete the home folder and the mail spool.").default(false);
export const force = arg.boolean("Delete the user even while logged in.").default(false);

export const deleteStep = (user: Subject, withFiles: boolean, isForced: boolean): Step =>
  accountStep("userdel", [...flag("--remove", withFiles), ...flag("--force", isForced)], user);
