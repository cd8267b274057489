import type { Me } from "../data/api.ts";
import type { Place } from "../data/location.ts";

/** What every view is given. */
export interface ViewProps {
  readonly me: Me;
  readonly query: Place["query"];
}
