// An operator's operations on what the master keeps of each minion.
import type { Operation } from "../../wire/operations.ts";
import type { Core } from "../core.ts";
import type { OperatorTable } from "./gate.ts";
import { readMine } from "./mine.ts";

type CacheOperation = Extract<Operation, `${"cache" | "mine"}.${string}`>;

export function cacheOperations(core: Core): Pick<OperatorTable, CacheOperation> {
  const { keys, roster, targeting, mine } = core;
  return {
    "cache.get": ({ ids }) => ({
      result: ids
        .filter((id) => keys.isAccepted(id))
        .map((id) => ({ id, grains: roster.storedGrains(id), labels: roster.record(id)?.labels })),
    }),

    "cache.pillar": async ({ id }) => ({ body: await targeting.pillarOf(id) }),

    async "cache.mine"({ ids }, { stream }) {
      using answer = await mine.dump(ids, stream.signal);
      return { body: answer.body };
    },

    async "cache.clear"({ ids, kinds, fun }) {
      if (kinds.includes("grains")) await roster.clearGrains(ids);
      if (kinds.includes("mine")) await mine.remove(ids, fun);
      if (kinds.includes("pillar")) for (const id of ids) targeting.setPillar(id, undefined);
      return {};
    },

    async "mine.read"({ reader }, { body, stream }) {
      using answer = await readMine(core, { id: reader, signal: stream.signal, isOnMaster: true }, body);
      return { body: answer.body };
    },
  };
}
