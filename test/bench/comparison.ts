// One piece of work, as done by saltbox, its peers and the floor; and the table of these in docs/performance.md.
import { table } from "../docs/markdown.ts";
import type { Times } from "./measure.ts";

/** A time scaled up from a run of `from` tasks. */
interface Estimate {
  readonly estimate: number;
  readonly from: number;
}

type Result = Times | Estimate | number;

export const NAMES = { saltbox: "saltbox", salt: "Salt", ansible: "Ansible", floor: "Floor" };

export interface Comparison {
  readonly work: string;
  readonly unit: "ms" | "MB";
  readonly figures: { readonly [Side in keyof typeof NAMES]?: Result };
  /** Salt's figure should be at least so many times ours. */
  readonly target: number;
  /** Ours should be at most so many times the floor. */
  readonly floorTarget?: number;
}

export function amountOf(result: Result): number {
  if (typeof result === "number") return result;
  return "median" in result ? result.median : result.estimate;
}

export const rounded = (value: number) => value.toLocaleString("en", { maximumSignificantDigits: 3 });

export function withUnit(value: number, unit: string) {
  return unit === "ms" && value >= 1000 ? `${rounded(value / 1000)} s` : `${rounded(value)} ${unit}`;
}

export function shown(result: Result, unit: string) {
  const text = withUnit(amountOf(result), unit);
  return typeof result === "object" && "from" in result ? `${text}, scaled from ${result.from}` : text;
}

export function tableOf(comparisons: readonly Comparison[]) {
  const rows = comparisons.map(({ work, unit, figures, target, floorTarget }) => {
    const ours = amountOf(figures.saltbox);
    const gain = figures.salt && amountOf(figures.salt) / ours;
    const aims = [`${target}${gain < target ? ": **missed**" : ""}`];
    if (floorTarget) {
      const excess = ours / amountOf(figures.floor);
      aims.push(`${floorTarget} of the floor (is ${rounded(excess)})${excess > floorTarget ? ": **missed**" : ""}`);
    }
    const cells = Object.keys(NAMES).map((side) => (figures[side] ? shown(figures[side], unit) : ""));
    return [work, ...cells, gain ? rounded(gain) : "", aims.join("; ")];
  });
  return table(["Work", ...Object.values(NAMES), "Salt ÷ saltbox", "Aim"], rows);
}
