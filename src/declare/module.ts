import type { FunctionDefinition } from "./function.ts";
import type { StateDefinition } from "./state.ts";

/** What one subject, such as `file`, offers. Keys are the names after the dot. */
export interface Module {
  readonly functions?: Readonly<Record<string, FunctionDefinition>>;
  readonly states?: Readonly<Record<string, StateDefinition>>;
}
