// The results of a state run as a page shows them: in run order, with each diff apart, and of a bounded size.

import { limits } from "../../config/limits.ts";
import { verdictOf } from "../../formats/state-runs.ts";
import { isStateTag, partsOfTag } from "../../formats/state-tag.ts";
import { str } from "../../value/repr.ts";
import { asDict, type Dict, isDict, isTruthy, itemsOf, numberOf, type Value } from "../../value/value.ts";
import type { State, StateResult } from "./contract.ts";
import { valueText } from "./texts.ts";

const NAME_LENGTH_MAX = 300;
/** What a text still gets when the room for all is used up. */
const SHORT_LENGTH = 200;
const DAY_MS = 86_400_000;
const URGENCY: readonly StateResult[] = ["failed", "changed", "pending", "unchanged"];

export function namesIn(tag: string): Pick<State, "id" | "fun" | "name"> {
  const { id, fun, name } = partsOfTag(tag);
  const short = (text: string) => text.slice(0, NAME_LENGTH_MAX);
  return { id: short(id), fun: short(fun), name: short(name) };
}

/** Undefined unless the value is the results of states. An orchestration has them under the master's id. */
export function resultsIn(value: Value, isOrchestration: boolean): Dict | undefined {
  const results = isOrchestration ? [...asDict(asDict(value).get("data") ?? value).values()][0] : value;
  const isResult = ([tag, result]: [Value, Value]) => isStateTag(str(tag)) && asDict(result).has("result");
  return isDict(results) && results.size > 0 && results.entries().every(isResult) ? results : undefined;
}

function numberIn(state: Dict, key: string): number | undefined {
  const number = Number(numberOf(state.get(key)));
  return Number.isFinite(number) ? number : undefined;
}

function timeOfDayMs(state: Dict): number | undefined {
  const time = state.get("start_time");
  const parts = typeof time === "string" ? /^(\d\d):(\d\d):(\d\d(?:\.\d+)?)$/.exec(time) : null;
  return parts ? ((Number(parts[1]) * 60 + Number(parts[2])) * 60 + Number(parts[3])) * 1000 : undefined;
}

const textIn = (state: Dict, key: string): string | undefined => {
  const value = state.get(key);
  return typeof value === "string" ? value.slice(0, NAME_LENGTH_MAX) : undefined;
};

const linesOf = (value: Value | undefined): string[] =>
  value === undefined ? [] : (itemsOf(value) ?? [value]).map(str);

export function shownStates(results: Dict): { results: State[]; resultsLeftOut: number } {
  const inOrder = Array.from(results, ([tag, result]) => ({ tag: str(tag), state: asDict(result) }))
    .sort((a, b) => (numberIn(a.state, "__run_num__") ?? 0) - (numberIn(b.state, "__run_num__") ?? 0))
    .map((each, place) => ({ ...each, place, result: verdictOf(each.state) }));
  const firstMs = inOrder[0] && timeOfDayMs(inOrder[0].state);
  let room = limits.shownStatesLengthMax;
  function spend(value: Value) {
    const shown = valueText(value, Math.min(limits.shownTextLengthMax, Math.max(SHORT_LENGTH, room)));
    room -= shown.text.length;
    return shown;
  }

  // Failures get the room first.
  const kept = inOrder
    .toSorted((a, b) => URGENCY.indexOf(a.result) - URGENCY.indexOf(b.result))
    .slice(0, limits.shownStatesMax)
    .map(({ tag, state, place, result }): [number, State] => {
      const given = state.get("changes") ?? null;
      const diff = asDict(given).get("diff");
      const changes =
        typeof diff === "string"
          ? new Map(
              asDict(given)
                .entries()
                .filter(([key]) => key !== "diff"),
            )
          : given;
      const warnings = linesOf(state.get("warnings")).map((warning) => `Warning: ${warning}`);
      const startMs = timeOfDayMs(state);
      const shown = {
        ...namesIn(tag),
        sls: textIn(state, "__sls__"),
        result,
        comment: spend([...linesOf(state.get("comment")), ...warnings].join("\n")),
        diff: typeof diff === "string" ? spend(diff) : undefined,
        changes: isTruthy(changes) ? spend(changes) : undefined,
        startMs: startMs === undefined || firstMs === undefined ? undefined : (startMs - firstMs + DAY_MS) % DAY_MS,
        durationMs: numberIn(state, "duration"),
        jid: textIn(state, "__jid__"),
      };
      return [place, shown];
    });
  return {
    results: kept.sort(([a], [b]) => a - b).map(([, state]) => state),
    resultsLeftOut: inOrder.length - kept.length,
  };
}
