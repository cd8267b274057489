// What a monitoring system asks of the master.
import { limits } from "../../config/limits.ts";
import { Failure } from "../../value/failure.ts";
import type { Core } from "../core.ts";
import type { OperatorTable } from "./gate.ts";
import type { Outside } from "./operator.ts";

export function monitoringOperations(core: Core, outside: Outside): Pick<OperatorTable, "health" | "metrics"> {
  const { store, clock } = core;
  let probe: Promise<void> | undefined;

  /** Checks share a write, so that they cannot pile up behind a disk that hangs. */
  function probeStore(): Promise<void> {
    probe ??= store
      .write([{ op: "probe" }])
      .finally(() => clock.after(limits.storeProbeReuseMs, () => (probe = undefined)));
    return probe;
  }

  const isWritable = () =>
    new Promise<boolean>((resolve) => {
      const deadline = clock.after(limits.metricsStoreMsMax, () => resolve(false));
      void probeStore()
        .then(
          () => resolve(true),
          () => resolve(false),
        )
        .finally(() => deadline.cancel());
    });

  return {
    async health() {
      if (core.cluster?.trouble) throw core.cluster.refusal(Failure);
      await probeStore().catch((error) => {
        throw core.cluster?.refusal(Failure) ?? error;
      });
      return {};
    },
    async metrics() {
      const { metricsText }: typeof import("../metrics/report.ts") = require("../metrics/report.ts");
      // In turn, so that the trial write is not counted in the store's queue.
      const wasWritten = await isWritable();
      return { body: Buffer.from(metricsText(core, await outside.status(), wasWritten)) };
    },
  };
}
