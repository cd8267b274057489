// The table that ends each host's part of the highstate outputter.
import { floatText } from "../../value/repr.ts";
import { durationMs, type StateResult } from "./state-run.ts";
import type { Style } from "./style.ts";

/** What was counted while the states were printed. */
export interface Tally {
  changed: number;
  warned: number;
}

/** States that ran in parallel count with the longest of them. */
function runTimeMs(states: readonly StateResult[]): number {
  let [inTurn, inParallel] = [0, 0];
  for (const state of states) {
    if (state.fields.has("__parallel__")) inParallel = Math.max(inParallel, durationMs(state));
    else inTurn += durationMs(state);
  }
  return inTurn + inParallel;
}

export function stateTotals(host: string, states: readonly StateResult[], tally: Tally, style: Style): string {
  const count = (result: boolean | null) => states.reduce((sum, s) => sum + (s.result === result ? s.count : 0), 0);
  const [passed, pending, failed] = [count(true), count(null), count(false)];
  const total = passed + pending + failed;
  const digits = total === 0 ? 0 : String(Math.max(passed, pending, failed, tally.warned)).length;
  const width = "Succeeded: ".length + digits;
  const rule = "-".repeat(width);
  const row = (label: string, value: number | string) =>
    `${label}: ${String(value).padStart(width - label.length - 2)}`;
  const share = (part: number) => floatText(Number(fixed((part / total) * 100, 2)));
  const failedColor = failed > 0 ? "red" : "cyan";

  const notes = [];
  if (pending > 0) notes.push(style.paint("boldYellow", `unchanged=${pending}`));
  if (tally.changed > 0) notes.push(style.paint("green", `changed=${tally.changed}`));
  const lines = [
    style.paint("cyan", `\nSummary for ${host}\n${rule}`),
    style.paint("green", row("Succeeded", passed + pending)) + (notes.length > 0 ? ` (${notes.join(", ")})` : ""),
    style.paint(failedColor, row("Failed", failed)),
  ];
  if (style.settings.state_output_pct && total > 0) {
    lines.push(style.paint("green", row("Success %", share(passed + pending))));
    lines.push(style.paint(failedColor, row("Failure %", share(failed))));
  }
  if (tally.warned > 0) lines.push(style.paint("boldRed", row("Warnings", tally.warned)));
  lines.push(style.paint("cyan", `${rule}\nTotal states run: ${String(total).padStart(width - 7)}`));
  if (style.settings.state_output_profile) {
    const ms = runTimeMs(states);
    const [time, unit] = ms > 999 ? [ms / 1000, "s"] : [ms, "ms"];
    lines.push(style.paint("cyan", `Total run time: ${fixed(time, 3).padStart(width - 5)} ${unit}`));
  }
  return lines.join("\n");
}

/** `toFixed`, but an exact tie goes to the even digit, as in Python. */
function fixed(value: number, places: number): string {
  const scaled = value * 10 ** places;
  const isTie = Number.isInteger(value * 2 ** (places + 1)) && scaled % 1 === 0.5;
  return (isTie ? (2 * Math.round(scaled / 2)) / 10 ** places : value).toFixed(places);
}
