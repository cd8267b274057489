// Which functions run states, and what one state's result amounts to.
import { type Dict, isTruthy } from "../value/value.ts";

export const isStateRun = (fun: string): boolean =>
  /^state\.(?:apply|test|highstate|top|sls|sls_id|single|low|high|template|template_str)$/.test(fun);

export const isOrchestration = (fun: string): boolean =>
  /^runner\.state\.(?:orch|sls|orchestrate(?:_single|_high)?)$/.test(fun);

export function verdictOf(state: Dict): "failed" | "pending" | "changed" | "unchanged" {
  const result = state.get("result");
  if (result === null) return "pending";
  if (!isTruthy(result)) return "failed";
  return isTruthy(state.get("changes")) ? "changed" : "unchanged";
}
