// What `state.disable` has switched off on this host.
import { str } from "../value/repr.ts";
import { type Dict, itemsOf } from "../value/value.ts";

export const DISABLED_GRAIN = "state_runs_disabled";

/** Each is `highstate`, or a name or glob of SLS files or of state functions. */
export const disabledPatterns = (grains: Dict): string[] => itemsOf(grains.get(DISABLED_GRAIN))?.map(str) ?? [];
