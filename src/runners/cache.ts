// What the master keeps of each minion: its grains, its pillar and its part of the mine.
import { limits } from "../config/limits.ts";
import { targetArgs } from "../modules/mine/query.ts";
import { type ArgValues, arg } from "../value/arg.ts";
import { decodeDict } from "../value/codec.ts";
import { Failure } from "../value/failure.ts";
import type { Dict, Value } from "../value/value.ts";
import { Unavailable } from "../wire/local.ts";
import type { Params } from "../wire/operations.ts";
import { defineDirectRunner, type RunnerContext } from "./declare.ts";

type Target = ArgValues<typeof targetArgs>;

async function idsOf({ tgt, tgt_type }: Target, { master, notice }: RunnerContext): Promise<string[]> {
  const { result } = await master.call("targets.resolve", { target: tgt, targetType: tgt_type });
  for (const warning of result.warnings) notice(warning);
  return [...result.minions];
}

const mappingIn = (bytes: Uint8Array | undefined): Dict => (bytes?.length ? decodeDict(bytes) : new Map());

/** As in Salt, a minion of which nothing is kept has an empty mapping. */
const lookUp = (doc: string, read: (ids: string[], context: RunnerContext) => Promise<Iterable<[Value, Value]>>) =>
  defineDirectRunner({
    doc,
    example: "'web*'",
    args: { ...targetArgs, tgt: targetArgs.tgt.default("*") },
    async run(target, context) {
      const ids = await idsOf(target, context);
      const found: Dict = new Map(ids.map((id) => [id, new Map()]));
      while (ids.length > 0)
        for (const [id, data] of await read(ids.splice(0, limits.cacheIdsMax), context)) found.set(id, data);
      return found;
    },
  });

export const grains = lookUp("Show the grains that minions last reported.", async (ids, { master }) =>
  (await master.call("cache.get", { ids })).result.map(({ id, grains }) => [id, mappingIn(grains)]),
);

export const pillar = lookUp(
  "Show the pillar that targets match. What the master lacks is compiled.",
  async (ids, context) => {
    const found: Dict = new Map();
    for (const id of ids) {
      try {
        found.set(id, mappingIn((await context.master.call("cache.pillar", { id })).body));
      } catch (error) {
        if (!(error instanceof Failure) || error instanceof Unavailable) throw error;
        context.notice(`The pillar of ${id} cannot be compiled: ${error.message}`);
        context.retcode = 1;
      }
    }
    return found;
  },
);

export const mine = lookUp(
  "Show all that minions have in the mine, whatever its `allow_tgt`.",
  async (ids, { master }) => mappingIn((await master.call("cache.mine", { ids })).body),
);

const clearArgs = { ...targetArgs, tgt: targetArgs.tgt.optional() };

/** As in Salt, no target clears nothing. */
async function clear(
  { tgt, tgt_type }: ArgValues<typeof clearArgs>,
  what: Omit<Params<"cache.clear">, "ids">,
  context: RunnerContext,
) {
  if (tgt === undefined) return false;
  await context.master.call("cache.clear", { ...what, ids: await idsOf({ tgt, tgt_type }, context) });
  return true;
}

const clearing = (doc: string, ...kinds: Params<"cache.clear">["kinds"]) =>
  defineDirectRunner({
    doc,
    example: "'web*'",
    args: clearArgs,
    run: (target, context) => clear(target, { kinds }, context),
  });

export const clear_grains = clearing(
  "Forget the stored grains. Targets see a minion's while it stays connected.",
  "grains",
);
export const clear_pillar = clearing("Forget the pillar that targets match, so that it is compiled afresh.", "pillar");
export const clear_mine = clearing("Remove the minions' data from the mine.", "mine");
export const clear_all = clearing("Forget the minions' grains, pillar and mine.", "grains", "pillar", "mine");

export const clear_mine_func = defineDirectRunner({
  doc: "Remove one function of the minions from the mine.",
  example: "'web*' clear_mine_func_flag=network.ip_addrs",
  args: { ...clearArgs, clear_mine_func_flag: arg.string("Its name in the mine.").optional() },
  run: async ({ clear_mine_func_flag: fun, ...target }, context) =>
    fun !== undefined && clear(target, { kinds: ["mine"], fun }, context),
});
