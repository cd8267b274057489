// What a monitoring system asks of the master.
import { encode } from "../../value/codec.ts";
import type { Core } from "../core.ts";
import type { OperatorTable } from "./gate.ts";
import type { Outside } from "./operator.ts";

export function monitoringOperations(core: Core, outside: Outside): Pick<OperatorTable, "health" | "metrics"> {
  return {
    async health() {
      await core.store.write([{ op: "probe" }]);
      return {};
    },
    metrics: async () => ({ body: encode(await outside.status()) }),
  };
}
