// Prints figures, and judges them against their aims.

import { amountOf, type Comparison, NAMES, shown } from "./comparison.ts";
import type { Times } from "./measure.ts";

const LABEL_WIDTH = 50;

const figure = (value: number) => value.toLocaleString("en", { maximumFractionDigits: value < 10 ? 2 : 1 });

type Aim = { readonly atMost: number } | { readonly atLeast: number };

export class Report {
  private aims = 0;
  private met = 0;
  readonly comparisons: Comparison[] = [];

  note(text: string) {
    console.log(`  ${text}`);
  }

  times(label: string, { median, least, most, count }: Times) {
    this.row(label, `${figure(median)} ms (${figure(least)} to ${figure(most)}, ${count} runs)`);
  }

  amount(label: string, value: number, unit: string) {
    this.row(label, `${figure(value)} ${unit}`);
  }

  aim(label: string, value: number, unit: string, aim: Aim) {
    const [isMet, wanted] =
      "atMost" in aim
        ? [value <= aim.atMost, `at most ${aim.atMost}`]
        : [value >= aim.atLeast, `at least ${aim.atLeast}`];
    this.aims++;
    if (isMet) this.met++;
    this.row(label, `${figure(value)} ${unit}; aim ${wanted}: ${isMet ? "met" : "MISSED"}`);
  }

  /** One row of the table and the chart that set saltbox beside its peers. */
  comparison(comparison: Comparison) {
    const { work, unit, target, figures } = comparison;
    this.comparisons.push(comparison);
    this.note(work);
    for (const [side, name] of Object.entries(NAMES)) {
      const result = figures[side];
      if (result?.count) this.times(`  ${name}`, result);
      else if (result) this.row(`  ${name}`, shown(result, unit));
    }
    const { saltbox, salt, floor } = figures;
    if (floor) {
      const ratio = amountOf(saltbox) / amountOf(floor);
      if (comparison.floorTarget) this.aim("  against the floor", ratio, "times", { atMost: comparison.floorTarget });
      else this.amount("  against the floor", ratio, "times");
    }
    const better = unit === "ms" ? "times as fast" : "times as small";
    if (salt) this.aim("  against Salt", amountOf(salt) / amountOf(saltbox), better, { atLeast: target });
  }

  row(label: string, text: string) {
    this.note(`${label.padEnd(LABEL_WIDTH)} ${text}`);
  }

  summary() {
    return `Aims met: ${this.met} of ${this.aims}.`;
  }
}
