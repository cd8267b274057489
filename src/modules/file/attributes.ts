// The flags that chattr sets, such as `i` for immutable: file.managed's `attrs`.
import { dirname } from "node:path";
import type { Plan } from "../../declare/state.ts";
import type { Step } from "../../declare/steps.ts";
import { runTool } from "../../host/query.ts";
import { arg } from "../../value/arg.ts";
import { dict } from "../../value/value.ts";

/** The flags that Salt knows. `e` is among them, but only the file system sets it. */
const ATTRIBUTE_LETTERS = "aAcCdDeijPsStTu";
/** These keep a file from being changed at all. */
const LOCKS = "ai";

const among = (letters: string, others: string): string => [...letters].filter((one) => others.includes(one)).join("");
const without = (letters: string, others: string): string =>
  [...letters].filter((one) => !others.includes(one)).join("");

export const attributeLetters = (doc: string) =>
  arg.custom(doc, `some of the letters ${ATTRIBUTE_LETTERS}`, (value) =>
    typeof value === "string" && without(value, ATTRIBUTE_LETTERS) === "" ? value : undefined,
  );

/** `path` is absolute. */
export const attributesOf = (path: string): string =>
  among(runTool(["lsattr", "-d", path]).stdout.split(" ")[0] ?? "", ATTRIBUTE_LETTERS);

/** What a new file will have, given the outermost path that is still missing. */
export const attributesAtBirth = (missing: string): string => among(attributesOf(dirname(missing)), "e");

const chattr = (sign: "+" | "-", letters: string, path: string): Step[] =>
  letters === "" ? [] : [{ op: "tool", argv: ["chattr", sign + letters, path] }];

export interface AttributesFound {
  readonly path: string;
  readonly present: string;
  readonly isNew: boolean;
}

/** Adds the flags to a file's plan. A locked file is unlocked for just as long as its other changes take. */
export function withAttributes(plan: Plan, wanted: string, { path, present, isNew }: AttributesFound): Plan {
  const [lacking, surplus] = [without(wanted, `${present}e`), without(present, `${wanted}e`)];
  const own = dict({ attrs: lacking || surplus ? dict({ old: present, new: wanted }) : undefined });
  if (plan.kind !== "change" && (plan.kind !== "unchanged" || own.size === 0)) return plan;
  const work = plan.kind === "change" ? plan : undefined;
  // check_cmd goes first, so that its veto does not leave the file unlocked.
  const steps = [
    ...(work?.steps.filter(({ op }) => op === "check") ?? []),
    ...chattr("-", work ? among(present, surplus + LOCKS) : surplus, path),
    ...(work?.steps.filter(({ op }) => op !== "check") ?? []),
    ...chattr("+", work ? without(wanted, "e") : lacking, path),
  ];
  return {
    ...plan,
    kind: "change",
    steps,
    predicted: {
      result: null,
      comment: work?.predicted.comment ?? `The attributes of ${path} are set to be changed`,
      changes: new Map([...(work?.predicted.changes ?? []), ...(isNew ? [] : own)]),
    },
    applied(results) {
      const { comment = `Changed the attributes of ${path}`, changes = [] } = work?.applied(results) ?? {};
      return { result: true, comment, changes: new Map([...changes, ...own]) };
    },
  };
}
