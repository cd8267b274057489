// Reads the return of a state run, which any host may have filled with anything.
import { splitTag } from "../../formats/state-tag.ts";
import { str } from "../../value/repr.ts";
import { type Dict, isDict, itemsOf, numberOf, type Value } from "../../value/value.ts";

export interface StateResult {
  /** `module.function` in two parts. */
  readonly module: string;
  readonly fun: string;
  readonly id: string;
  readonly name: string;
  /** Null means that a dry run found something to do. */
  readonly result: boolean | null;
  readonly changes: Value;
  readonly comment: string;
  readonly warnings: readonly string[] | undefined;
  /** How many states this one stands for, after `state_compress_ids`. */
  readonly count: number;
  /** Everything that the state returned. */
  readonly fields: Dict;
}

function readState(tag: Value, fields: Value): StateResult | undefined {
  if (typeof tag !== "string" || !isDict(fields)) return undefined;
  const { module, id, name, fun, isWhole } = splitTag(tag);
  const result = fields.get("result");
  if (!isWhole || (result !== null && typeof result !== "boolean")) return undefined;
  const comment = fields.get("comment");
  const warnings = fields.get("warnings");
  return {
    module,
    fun,
    id,
    name,
    result,
    changes: fields.get("changes") ?? null,
    comment: comment === undefined ? "" : str(comment),
    warnings: warnings === undefined ? undefined : (itemsOf(warnings) ?? [warnings]).map(str),
    count: 1,
    fields,
  };
}

const runNumber = ({ fields }: StateResult): number => Number(numberOf(fields.get("__run_num__")) ?? 0);

/** The states in the order in which they ran, or undefined for any other data. */
export function readStateRun(value: Value): StateResult[] | undefined {
  if (!isDict(value)) return undefined;
  const states: StateResult[] = [];
  for (const [tag, fields] of value) {
    const state = readState(tag, fields);
    if (!state) return undefined;
    states.push(state);
  }
  return states.sort((a, b) => runNumber(a) - runNumber(b));
}

/** Older releases of Salt give the duration as text, with its unit. */
export function durationMs({ fields }: StateResult): number {
  const duration = fields.get("duration");
  return (typeof duration === "string" ? Number.parseFloat(duration) : Number(numberOf(duration))) || 0;
}
