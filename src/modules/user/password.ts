// The part of `user.present` that lives in /etc/shadow.
import type { Step } from "../../declare/steps.ts";
import { randomSalt, shaCrypt } from "../../formats/sha-crypt.ts";
import { type ArgValues, arg } from "../../value/arg.ts";
import {
  AGEING,
  type Ageing,
  ageingNames,
  ageingStep,
  hashStep,
  isLocked,
  isNeverSet,
  lockStep,
  type ShadowEntry,
} from "../shadow/entry.ts";
import type { Subject } from "./tools.ts";

const secret = (doc: string) =>
  arg.custom(doc, "text", (value) => (value === false ? "" : arg.string(doc).parts.convert(value)));

export const passwordArgs = {
  password: secret("The password's hash, or with `hash_password` the password itself.").optional(),
  hash_password: arg.boolean("`password` is clear text, to be hashed.").default(false),
  enforce_password: arg.boolean("Replace a password that was changed. If False, only set a first one.").default(true),
  empty_password: arg.boolean("Let the user log in with no password. It overrides `password`.").default(false),
  password_lock: arg.boolean("Whether the password is locked.").optional(),
  date: AGEING.date.arg.optional(),
  mindays: AGEING.mindays.arg.optional(),
  maxdays: AGEING.maxdays.arg.optional(),
  inactdays: AGEING.inactdays.arg.optional(),
  warndays: AGEING.warndays.arg.optional(),
  expire: AGEING.expire.arg.optional(),
};

type Args = ArgValues<typeof passwordArgs> & Subject;

/** One kind of change, under the name that a dry run gives it. */
export interface Adjustment {
  readonly what: string;
  readonly steps: readonly Step[];
}

/** The present salt is used again, so that the same password gives the same hash. */
function hashOf(password: string, present: string): string {
  const [, kind, salt = randomSalt()] = /^!?\$([56])\$(.*)\$[^$]*$/.exec(present) ?? [];
  return shaCrypt(password, salt, kind === "5" ? "sha256" : "sha512");
}

function hashBeforeLocking(args: Args, present: string): string {
  if (args.empty_password) return "";
  if (!args.password || !(args.enforce_password || isNeverSet(present))) return present;
  return args.hash_password ? hashOf(args.password, present) : args.password;
}

/** What the password field is to hold. It may draw a random salt, so it belongs to observing. */
export function wantedHash(args: Args, present: string): string {
  const hash = hashBeforeLocking(args, present);
  if (args.password_lock) return isLocked(hash) ? hash : `!${hash}`;
  // Unlocking a password that was never set would let anyone in.
  return args.password_lock === false && !isNeverSet(hash) ? hash.replace(/^!/, "") : hash;
}

export function passwordAdjustments(args: Args, present: string, wanted: string): Adjustment[] {
  if (wanted === present) return [];
  const onlyLockDiffers = wanted === `!${present}` || (wanted !== "" && present === `!${wanted}`);
  return onlyLockDiffers && !isNeverSet(wanted)
    ? [{ what: "password_lock", steps: [lockStep(args, isLocked(wanted))] }]
    : [{ what: "password", steps: [hashStep(args, wanted)] }];
}

/** As in Salt, `expire: 0` leaves the date alone; to `chage` it would mean "long expired". */
export const wantedAgeing = (args: Args): Ageing => ({ ...args, expire: args.expire || undefined });

/** `present` is undefined when nothing can be relied on, as after a new password, which resets the date. */
export function ageingAdjustments(args: Args, present: ShadowEntry | undefined): Adjustment[] {
  const wanted = wantedAgeing(args);
  const unmet = ageingNames().filter(
    (name) => wanted[name] !== undefined && wanted[name] !== present?.[AGEING[name].key],
  );
  return unmet.length === 0 ? [] : [{ what: unmet.join(", "), steps: [ageingStep(args, wanted)] }];
}
