// The report of a state run, in the shape of Salt's `highstate` returner: lists of one-key mappings, to keep their order.
import { isStateTag, partsOfTag } from "../formats/state-tag.ts";
import { str } from "../value/repr.ts";
import { asDict, type Dict, dict, Float, isDict, isTruthy, itemsOf, numberOf, type Value } from "../value/value.ts";

export const STYLE = "__style__";

export interface StateReport {
  readonly sections: Value[];
  readonly hasFailed: boolean;
  readonly hasChanged: boolean;
}

const rowsOf = (fields: Readonly<Record<string, Value | undefined>>): Value[] =>
  Array.from(dict(fields), (field) => new Map([field]));

/** Each mapping becomes a list of one-key mappings, sorted. */
export const asRows = (value: Value): Value =>
  isDict(value)
    ? [...value]
        .sort(([a], [b]) => (str(a) < str(b) ? -1 : 1))
        .map(([key, item]): Value => new Map([[key, asRows(item)]]))
    : value;

/** Undefined unless the value is the results of states. */
function statesIn(value: Value | undefined): [string, Dict][] | undefined {
  if (!isDict(value)) return undefined;
  const states = Array.from(value, ([tag, result]): [string, Dict] => [str(tag), asDict(result)]);
  if (!states.every(([tag, result]) => isStateTag(tag) && result.has("result"))) return undefined;
  return states.sort(([, a], [, b]) => numberIn(a, "__run_num__") - numberIn(b, "__run_num__"));
}

const numberIn = (result: Dict, key: string): number => Number(numberOf(result.get(key)) ?? 0);

/** In a dry run, None is a change that is pending. Salt counts it as a failure. */
function styleOf(result: Dict): "failed" | "changed" | "unchanged" {
  if (result.get("result") === null) return "changed";
  if (!isTruthy(result.get("result"))) return "failed";
  return isTruthy(result.get("changes")) ? "changed" : "unchanged";
}

function stateRow([tag, result]: [string, Dict]): Value {
  const { id, fun, name } = partsOfTag(tag);
  const changes = result.get("changes") ?? null;
  const rows = rowsOf({
    function: fun,
    name,
    result: result.get("result"),
    duration: result.get("duration") ?? new Float(0),
    comment: result.get("comment") ?? "",
    changes: isTruthy(changes) ? asRows(changes) : undefined,
    started: result.get("start_time"),
  });
  return new Map<Value, Value>().set(id, rows).set(STYLE, styleOf(result));
}

/** Undefined for a job that ran no states and was not meant to. One that did not compile, or died, has `errors`. */
export function stateReport(record: Dict): StateReport | undefined {
  const returned = record.get("return") ?? null;
  // An orchestration puts its results under the master's id, and may put that under `data`.
  const byHost = asDict(asDict(returned).get("data") ?? returned);
  const results = byHost.get(record.get("id") ?? null) ?? returned;
  const found = statesIn(results);
  const isStateFunction = /^(?:runner\.)?state\./.test(str(record.get("fun") ?? ""));
  const hasErrors = isStateFunction && !found?.length && record.get("retcode") !== 0;
  if (!hasErrors && !found?.length && !(found && isStateFunction)) return undefined;
  const states = found ?? [];
  const count = (style: string) => states.filter(([, result]) => styleOf(result) === style).length;
  const stats = [
    dict({ total: states.length }),
    ...["failed", "unchanged", "changed"].map((style) => dict({ [style]: count(style), [STYLE]: style })),
    dict({ duration: new Float(states.reduce((sum, [, result]) => sum + numberIn(result, "duration"), 0)) }),
  ];
  const job = rowsOf({
    function: record.get("fun"),
    arguments: record.get("fun_args"),
    jid: record.get("jid"),
    success: record.get("success"),
    retcode: record.get("retcode"),
  });
  const errors = hasErrors ? [...(itemsOf(results) ?? [results])] : undefined;
  return {
    sections: rowsOf({ stats, job, errors, states: states.map(stateRow) }),
    hasFailed: hasErrors || count("failed") > 0,
    hasChanged: count("changed") > 0 || states.some(([, result]) => isTruthy(result.get("changes"))),
  };
}
