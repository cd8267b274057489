// `state_compress_ids`: the states that one id's `names` gave become one state for each result.
import { str } from "../../value/repr.ts";
import { dict, Float, isTruthy, type Value } from "../../value/value.ts";
import { durationMs, type StateResult } from "./state-run.ts";

export const COMPRESSED_CHANGES = "compressed changes";

const field = ({ fields }: StateResult, name: string): string => str(fields.get(name) ?? null);

export function compressIds(states: readonly StateResult[]): StateResult[] {
  const groups = Map.groupBy(states, (state) =>
    JSON.stringify([state.module, state.id, field(state, "__sls__"), state.result]),
  );
  return [...groups.values()].flatMap(([first, ...rest]) =>
    first && rest.length > 0 ? merge(first, rest) : (first ?? []),
  );
}

function merge(first: StateResult, rest: readonly StateResult[]): StateResult {
  const group = [first, ...rest];
  const totalMs = group.reduce((sum, state) => sum + durationMs(state), 0);
  const changed = group.filter(({ changes }) => isTruthy(changes));
  const byName = new Map<Value, Value>(changed.map(({ name, changes }) => [name, changes]));
  return {
    ...first,
    id: `${first.id} (${group.length})`,
    name: ["state_compressed", field(first, "__sls__"), first.id, str(first.result)].join("_"),
    changes: changed.some((state) => state !== first) ? dict({ [COMPRESSED_CHANGES]: byName }) : first.changes,
    count: group.length,
    fields: new Map(first.fields).set("duration", new Float(Number(totalMs.toFixed(3)))),
  };
}
