// Whether a version is one that was asked for: `1.2-3`, `1.2*`, `>=1.2,<2`.
import { fnmatch } from "../../formats/fnmatch.ts";
import { Failure } from "../../value/failure.ts";
import type { CompareVersions } from "./versions.ts";

export interface Leniency {
  /** Left out, an epoch counts if the constraint has one, or asks for older or newer. */
  readonly ignore_epoch?: boolean | undefined;
  /** A lone exact version also admits newer ones. */
  readonly allow_updates?: boolean | undefined;
}

const OPERATORS = new Map<string, (order: number) => boolean>([
  ["==", (order) => order === 0],
  ["!=", (order) => order !== 0],
  ["<", (order) => order < 0],
  ["<=", (order) => order <= 0],
  [">", (order) => order > 0],
  [">=", (order) => order >= 0],
]);

export const withoutEpoch = (version: string): string => version.replace(/^\d+:/, "");

export function satisfies(version: string, constraint: string, compare: CompareVersions, leniency: Leniency): boolean {
  const conditions = constraint.split(",");
  return conditions.every((condition) => {
    const [, written = "", wanted] = /^\s*([<>=!]*)\s*([^\s<>=!]+)\s*$/.exec(condition) ?? [];
    const operator = written === "" || written === "=" ? "==" : written;
    const holds = OPERATORS.get(operator);
    if (!holds || wanted === undefined) {
      throw new Failure(`${JSON.stringify(constraint)} is not a version. Write it like 1.2-3, 1.2* or >=1.2,<2.`);
    }
    const ignoresEpoch = leniency.ignore_epoch ?? !/[<>:]/.test(condition);
    const counted = (text: string) => (ignoresEpoch ? withoutEpoch(text) : text);
    const order = fnmatch(counted(version), counted(wanted)) ? 0 : compare(counted(version), counted(wanted));
    const admitsNewer = leniency.allow_updates === true && conditions.length === 1 && operator === "==";
    return holds(order) || (admitsNewer && order > 0);
  });
}
