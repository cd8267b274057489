// What users, groups and passwords share: their kinds of argument, and the way to the tools that change them.
import type { Step, StepResult } from "../../declare/steps.ts";
import { arg } from "../../value/arg.ts";
import { str } from "../../value/repr.ts";
import { type Dict, dict, isDict, itemsOf, numberOf, type Value } from "../../value/value.ts";

/** The next number means "no id" to the kernel. */
const ID_MAX = 2 ** 32 - 2;

export const root = arg.absolutePath("Work on the system that is installed under this folder.").optional();

/** As in Salt, False is the same as empty. */
function toField(value: Value): string | undefined {
  if (value === false) return "";
  const text = typeof value === "string" || numberOf(value) !== undefined ? str(value) : undefined;
  return text !== undefined && !/[:\p{Cc}]/u.test(text) ? text : undefined;
}

function toName(value: Value): string | undefined {
  const text = toField(value);
  return text && !/^-|,/.test(text) ? text : undefined;
}

function toNames(value: Value): string[] | undefined {
  if (value === null) return undefined;
  const items = typeof value === "string" ? value.split(",").filter(Boolean) : (itemsOf(value) ?? [value]);
  const names = items.map(toName);
  return names.every((name) => name !== undefined) ? [...new Set(names)] : undefined;
}

const NAME_RULE = "with no colon, comma, control character or leading dash";

export const field = (doc: string) => arg.custom(doc, "one line with no colon", toField);
export const accountName = (doc: string) => arg.custom(doc, `a name ${NAME_RULE}`, toName);
export const accountNames = (doc: string) => arg.custom(doc, `a list of names ${NAME_RULE}`, toNames);
export const accountId = (doc: string) => arg.integer(doc, 0, ID_MAX);

/** Templates often leave an id empty, which reads as null. */
export function optionalId(doc: string) {
  const { expects, convert } = accountId(doc).parts;
  return arg.custom(doc, expects, (value) => (value === null || value === "" ? null : convert(value))).default(null);
}

/** An option with its value, or nothing if there is no value. */
export const option = (flag: string, value: string | number | null | undefined): string[] =>
  value === undefined || value === null ? [] : [flag, String(value)];

export const flag = (word: string, isSet: boolean): string[] => (isSet ? [word] : []);

export interface Subject {
  readonly name: string;
  readonly root?: string | undefined;
}

/** Runs one of the shadow suite's programs on a user or a group. */
export const accountStep = (program: string, options: readonly string[], subject: Subject): Step => ({
  op: "tool",
  argv: [program, ...option("--root", subject.root), ...options, "--", subject.name],
});

/** Reads an account after the steps before it, for what only the tools decide, such as a new id. */
export const lookUpStep = (info: `${"user" | "group" | "shadow"}.info`, name: string): Step => ({
  op: "call",
  name: info,
  keywords: dict({ name }),
});

export const lookedUp = (result: StepResult | undefined): Dict => (isDict(result?.returned) ? result.returned : dict());
