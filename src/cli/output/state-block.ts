// One state in the highstate outputter: as a block of labelled lines, or as one line.

import { wrapText } from "../../formats/wrap.ts";
import { strip } from "../../render/jinja/python/whitespace.ts";
import { str } from "../../value/repr.ts";
import { isDict, isTruthy, itemsOf } from "../../value/value.ts";
import { rejoin } from "./lines.ts";
import type { StateResult } from "./state-run.ts";
import type { Color, Style } from "./style.ts";

/** Where the values of a block start. */
export const MARGIN = " ".repeat(14);

const WARNING_WIDTH = 80;

const shownName = (state: StateResult, { settings }: Style): string =>
  settings.state_output.endsWith("_id") ? state.id : state.name;

function timing({ fields }: StateResult, { settings }: Style): { started: string; duration: string } | undefined {
  const [started, duration = ""] = [fields.get("start_time"), fields.get("duration")];
  if (started === undefined || !settings.state_output_profile) return undefined;
  return { started: str(started), duration: str(duration) };
}

/** A state may return `data`, which follows its comment. */
function dataText({ fields }: StateResult): string {
  const data = fields.get("data");
  if (data === undefined) return "";
  if (isDict(data)) return Array.from(data, ([key, value]) => `\n\t\t${str(key)}: ${str(value)}`).join("");
  return (itemsOf(data) ?? [data]).map((item) => ` ${str(item)}`).join("");
}

/** `changesText` is finished text, with its own colours. */
export function fullState(state: StateResult, changesText: string, color: Color, style: Style): string {
  const row = (label: string, text: string) => `    ${style.paint(color, `${label.padStart(8)}: ${text}`)}`;
  const name = shownName(state, style);
  const times = timing(state, style);
  const lines = [
    style.paint(color, "----------"),
    row("ID", state.id),
    row("Function", `${state.module}.${state.fun}`),
  ];
  if (name !== state.id) lines.push(row("Name", name));
  lines.push(row("Result", str(state.result)));
  lines.push(row("Comment", rejoin(strip(state.comment), `\n${MARGIN}`) + dataText(state)));
  if (times) lines.push(row("Started", times.started), row("Duration", times.duration && `${times.duration} ms`));
  lines.push(`${style.code(color)}     Changes:   ${changesText}${style.code("reset")}`);
  if (state.warnings) {
    const wrapped = wrapText(state.warnings.join("\n"), WARNING_WIDTH - MARGIN.length).join(`\n${MARGIN}`);
    lines.push(`   ${style.paint("boldRed", ` Warnings: ${wrapped.trimStart()}`)}`);
  }
  return lines.join("\n");
}

export function outcomeOf({ result, changes }: StateResult): "Failed" | "Differs" | "Changed" | "Clean" {
  if (result === true) return isTruthy(changes) ? "Changed" : "Clean";
  return result === false ? "Failed" : "Differs";
}

export function terseState(state: StateResult, color: Color, style: Style): string {
  const [name, outcome, times] = [shownName(state, style), outcomeOf(state), timing(state, style)];
  const warnings = state.warnings ? style.paint("boldRed", `Warnings:\n${state.warnings.join("\n")}`) : "";
  if (style.settings.state_tabular) {
    const when = times ? `${times.started} [${times.duration.padStart(7)} ms] ` : "";
    const columns = `${state.module.padStart(10)}.${state.fun.padEnd(10)} ${outcome.padEnd(7)}`;
    return `${warnings && `${warnings}\n`}${style.paint(color, `${when}${columns}   Name: ${name}`)}`;
  }
  const when = times ? ` - Started: ${times.started} - Duration: ${times.duration} ms` : "";
  const line = ` Name: ${name} - Function: ${state.module}.${state.fun} - Result: ${outcome}${when}`;
  return `${warnings} ${style.paint(color, line)}`;
}
