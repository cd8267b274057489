// The highstate outputter: each host's states in the order in which they ran, then its totals.
import { stripEnd } from "../../render/jinja/python/whitespace.ts";
import { str } from "../../value/repr.ts";
import { type Dict, isDict, isInt, isTruthy, type Value } from "../../value/value.ts";
import { COMPRESSED_CHANGES, compressIds } from "./compress-ids.ts";
import { joinedLines, rejoin } from "./lines.ts";
import { nested } from "./nested.ts";
import { fullState, MARGIN, terseState } from "./state-block.ts";
import { readStateRun, type StateResult } from "./state-run.ts";
import { stateTotals, type Tally } from "./state-totals.ts";
import type { Color, Outputter, Style } from "./style.ts";

/** Finished text, and the number of changes in it. */
interface Part {
  readonly text: string;
  readonly changed: number;
}

/** A state with one of these names ran states of its own, and has their results as its changes. */
const NESTING_NAMES = new Set<Value | undefined>(["state.orch", "state.orchestrate", "state.sls"]);

const NO_RETURN = /^(?:Minion|Runner) did not return\. \[/;

export const highstate: Outputter = (data, style, hasFailed) => hostsText(data, { style, hasFailed, depth: 1 });

interface Scope {
  readonly style: Style;
  readonly hasFailed: boolean;
  /** How many runs hold this one, itself included. */
  readonly depth: number;
}

function hostsText(data: Value, scope: Scope): string {
  const hosts = unwrap(data);
  if (typeof hosts === "string") return scope.style.safe(hosts);
  if (!isDict(hosts)) return nested(hosts, scope.style, scope.hasFailed);
  return Array.from(hosts, ([host, value]) => hostPart(str(host), value, scope).text).join("\n");
}

/** An orchestration's hosts come inside `return` and `data`, and a stored job's inside its record too. */
function unwrap(data: Value): Value {
  if (!isDict(data)) return data;
  const [only] = data.size === 1 ? data.values() : [];
  if (isDict(only) && only.has("jid") && only.has("fun") && isDict(only.get("return"))) return unwrap(only);
  const inner = data.get("return") ?? data.get("data");
  // A minion may be called `data` too.
  if (isDict(inner) && !readStateRun(inner)) return unwrap(inner);
  return isInt(data.get("retcode") ?? null) && hasMaster(data) ? withoutKey(data, "retcode") : data;
}

const hasMaster = (hosts: Dict): boolean => [...hosts.keys()].some((host) => str(host).endsWith("_master"));

const withoutKey = (map: Dict, key: string): Dict => new Map([...map].filter(([name]) => name !== key));

function hostPart(host: string, value: Value, scope: Scope): Part {
  const { style } = scope;
  const heading = (color: Color) => style.paint(color, `${style.stripped(host)}:`);
  const states = readStateRun(value);
  if (states) {
    const { lines, color, tally } = runLines(host, states, scope);
    return { text: [heading(color), ...lines].join("\n"), changed: tally.changed };
  }
  // A minion's own `state.orchestrate`.
  if (isDict(value) && value.get("outputter") === "highstate" && isDict(value.get("data")))
    return { text: hostsText(value, scope), changed: 0 };
  if (Array.isArray(value)) {
    const errors = value.map((error) => style.paint("boldRed", `----------\n    ${style.stripped(str(error))}`));
    const title = `    ${style.paint("boldRed", "Data failed to compile:")}`;
    return { text: [heading("boldRed"), title, ...errors].join("\n"), changed: 0 };
  }
  // What an orchestration's `salt.function` returned, which counts as a change.
  if (typeof value === "string" || typeof value === "boolean" || isInt(value)) {
    const text = joinedLines(str(value));
    // Or why a host of a step has no return, which Salt has no words for.
    const isMissing = NO_RETURN.test(text ?? "");
    const body =
      text === undefined ? "" : `\n${style.paintLines(isMissing ? "red" : "green", `    ${text}`, "", "    ")}`;
    return { text: heading(isMissing ? "red" : "cyan") + body, changed: Number(!isMissing) };
  }
  return { text: nested(new Map([[host, value]]), style, scope.hasFailed), changed: 0 };
}

function runLines(host: string, given: readonly StateResult[], scope: Scope) {
  const { style } = scope;
  const states = style.settings.state_compress_ids ? compressIds(given) : given;
  const tally: Tally = { changed: 0, warned: 0 };
  const lines: string[] = [];
  let hostColor: Color = "green";
  for (const state of states) {
    const changes = changesPart(state, scope);
    const color = stateColor(state, changes.changed > 0);
    const form = stateForm(state, changes.changed > 0, style);
    tally.changed += changes.changed;
    if (state.result !== true) hostColor = color;
    if (form === "terse") lines.push(terseState(state, color, style));
    if (form === "full") lines.push(fullState(state, changes.text, color, style));
    if (form === "full" && state.warnings) tally.warned++;
  }
  lines.push(stateTotals(host, states, tally, style));
  return { lines, color: hostColor, tally };
}

function stateColor({ result }: StateResult, hasChanged: boolean): Color {
  if (result === true) return hasChanged ? "cyan" : "green";
  return result === false ? "red" : "boldYellow";
}

function stateForm({ result }: StateResult, hasChanged: boolean, { settings }: Style): "full" | "terse" | "hidden" {
  const isClean = result === true && !hasChanged;
  if (isClean && (settings.state_output_diff || !settings.state_verbose)) return "hidden";
  const isListed = (results: readonly Value[]) => results.some((entry) => str(entry).split(",").includes(str(result)));
  switch (settings.state_output.replace("_id", "")) {
    case "terse":
      return "terse";
    case "mixed":
      return result === false ? "full" : "terse";
    case "changes":
      return isClean ? "terse" : "full";
    case "filter":
      if (isListed(settings.state_output_terse)) return "terse";
      return isListed(settings.state_output_exclude) ? "hidden" : "full";
    default:
      return "full";
  }
}

function changesPart({ module, changes, fields, count }: StateResult, scope: Scope): Part {
  const { style, depth } = scope;
  // In a dry run it has none, and a `salt.function` of such a name has its hosts under `ret`.
  const lacksRun = module === "salt" && !(isDict(changes) && changes.has("return"));
  if (NESTING_NAMES.has(fields.get("name")) && !lacksRun) {
    const margin = MARGIN.repeat(depth);
    const run = hostsText(changes, { style, hasFailed: false, depth: depth + 1 });
    return { text: margin + rejoin(`\n${run}`, `\n${margin}`), changed: 1 };
  }
  if (!isTruthy(changes)) return { text: "", changed: 0 };
  if (!isDict(changes)) return { text: style.safe(`Invalid Changes data: ${str(changes)}`), changed: 1 };
  const hosts = changes.get("ret");
  if (isDict(hosts) && changes.get("out") === "highstate") {
    const parts = Array.from(hosts, ([host, value]) =>
      hostPart(str(host), value, { style, hasFailed: false, depth: 1 }),
    );
    const text = parts.map((part) => rejoin(`\n${joinedLines(part.text)}`, `\n${MARGIN}`)).join("");
    return { text, changed: Number(parts.some((part) => part.changed > 0)) };
  }
  const byName = count > 1 ? changes.get(COMPRESSED_CHANGES) : undefined;
  return { text: `\n${stripEnd(nested(changes, style, false, MARGIN))}`, changed: isDict(byName) ? byName.size : 1 };
}
