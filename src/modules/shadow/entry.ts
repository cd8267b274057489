// A user's line in /etc/shadow, and the steps that change it.
import type { Step } from "../../declare/steps.ts";
import { arg } from "../../value/arg.ts";
import { Failure } from "../../value/failure.ts";
import { recordNamed } from "../user/records.ts";
import { accountStep, option, type Subject } from "../user/tools.ts";

const DAY_MS = 86_400_000;
/** What an empty ageing field reads as. */
const UNSET = -1;

export type ShadowEntry = NonNullable<ReturnType<typeof findShadow>>;

export function findShadow({ name, root }: Subject) {
  const record = recordNamed("shadow", name, root);
  if (!record) return undefined;
  const at = (index: number) => Number(record[index] || UNSET);
  const passwd = record[1] ?? "";
  return { name, passwd, lstchg: at(2), min: at(3), max: at(4), warn: at(5), inact: at(6), expire: at(7) };
}

const days = (doc: string) => arg.integer(`${doc} -1 clears it.`, UNSET);

const day = (doc: string) =>
  arg.custom(`${doc} -1 clears it.`, "a count of days since 1970, or a date such as '2030-12-31'", (value) =>
    typeof value === "string" && /^\d{4}-\d\d-\d\d$/.test(value)
      ? Date.parse(value) / DAY_MS || undefined
      : days(doc).parts.convert(value),
  );

/** By the name of the argument: the key in `shadow.info`, and the option of `chage`. */
export const AGEING = {
  date: { key: "lstchg", flag: "--lastday", arg: day("The day on which the password was last changed.") },
  mindays: { key: "min", flag: "--mindays", arg: days("The fewest days between changes of password.") },
  maxdays: { key: "max", flag: "--maxdays", arg: days("The most days between changes of password.") },
  inactdays: { key: "inact", flag: "--inactive", arg: days("For how many days an expired password still works.") },
  warndays: { key: "warn", flag: "--warndays", arg: days("The days of warning before a password expires.") },
  expire: { key: "expire", flag: "--expiredate", arg: day("The day on which the account expires.") },
} as const;

export type AgeingName = keyof typeof AGEING;
export type Ageing = { readonly [Name in AgeingName]?: number | undefined };
export const ageingNames = () => Object.keys(AGEING) as AgeingName[];

export function ageingStep(user: Subject, ageing: Ageing): Step {
  const options = ageingNames().flatMap((name) => option(AGEING[name].flag, ageing[name]));
  return accountStep("chage", options, user);
}

export const isLocked = (hash: string): boolean => hash.startsWith("!");
/** As `useradd` leaves it: one mark on Debian, two on Red Hat. */
export const isNeverSet = (hash: string): boolean => /^!+$/.test(hash);

export const lockStep = (user: Subject, locks: boolean): Step =>
  accountStep("usermod", [locks ? "--lock" : "--unlock"], user);

export function hashStep(user: Subject, hash: string): Step {
  if (hash === "") return accountStep("passwd", ["-d"], user);
  if (/[:\p{Cc}]/u.test(hash)) throw new Failure("A password's hash cannot hold a colon or a control character.");
  const argv = ["chpasswd", ...option("--root", user.root), "--encrypted"];
  return { op: "tool", argv, stdin: `${user.name}:${hash}\n` };
}
