// Bringing the minion's standing grains and pillar up to date.
import type { Context } from "../../declare/context.ts";
import { defineFunction } from "../../declare/function.ts";
import { collectGrains } from "../../host/grains/index.ts";
import { arg } from "../../value/arg.ts";
import { computeGrains } from "../extensions/grains.ts";

const clean = (what: string) =>
  arg.boolean(`Either value does the same, since ${what} is always compiled afresh.`).default(true);

function recompilePillar(context: Context): true {
  context.site.compilePillar(context, {});
  return true;
}

export const refresh_pillar = defineFunction({
  doc: "Compile the pillar afresh. When this returns, functions, templates and targets all see the new one.",
  args: {
    wait: arg.boolean("Either value does the same, since the refresh is always waited for.").default(true),
    timeout: arg.unsupported("The master limits the time that a pillar may take.", 30),
    clean_cache: clean("the pillar"),
  },
  run: (_, context) => recompilePillar(context),
});

export const refresh_grains = defineFunction({
  doc: "Collect the grains afresh, and tell the master.",
  args: {
    refresh_pillar: arg.boolean("Compile the pillar afresh too.").default(true),
    clean_pillar_cache: clean("the pillar"),
  },
  run({ refresh_pillar }, context) {
    for (const warning of computeGrains(context).warnings) context.log.warning(warning);
    const grains = collectGrains(context.config);
    context.site.publishGrains(grains);
    return refresh_pillar ? recompilePillar({ ...context, grains }) : true;
  },
});
