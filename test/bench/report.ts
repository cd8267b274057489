// Prints figures, and judges them against their aims.
import type { Times } from "./measure.ts";

const LABEL_WIDTH = 50;

const figure = (value: number) => value.toLocaleString("en", { maximumFractionDigits: value < 10 ? 2 : 1 });

type Aim = { readonly atMost: number } | { readonly atLeast: number };

export class Report {
  private aims = 0;
  private met = 0;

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

  row(label: string, text: string) {
    this.note(`${label.padEnd(LABEL_WIDTH)} ${text}`);
  }

  summary() {
    return `Aims met: ${this.met} of ${this.aims}.`;
  }
}
