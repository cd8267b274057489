// A minion's pillar, compiled on the spot from what the master knows of it.
import { withOptions } from "../config/minion.ts";
import type { TopEntry, TopName } from "../target/top.ts";
import { arg } from "../value/arg.ts";
import { decodeDict } from "../value/codec.ts";
import { type Dict, dict, type Value } from "../value/value.ts";
import { Unavailable } from "../wire/local.ts";
import { defineDirectRunner, type RunnerContext } from "./declare.ts";

const compiler = (): typeof import("../pillar/compile.ts") => require("../pillar/compile.ts");

async function storedFor(id: string, { master, notice }: RunnerContext) {
  try {
    const [record] = (await master.call("cache.get", { ids: [id] })).result;
    if (!record?.grains) notice(`The master has no grains for '${id}', so only those that you give are used.`);
    return record;
  } catch (error) {
    if (!(error instanceof Unavailable)) throw error;
    notice(`The master is not running, so the stored grains and labels of '${id}' are left out.`);
    return undefined;
  }
}

/** What a pillar worker would have for this minion. */
async function standIn(minion: string | undefined, given: Dict, runner: RunnerContext) {
  const { createContext }: typeof import("../modules/context.ts") = require("../modules/context.ts");
  const { masterContext }: typeof import("../modules/master-site.ts") = require("../modules/master-site.ts");
  const id = minion ?? "*";
  const stored = id === "*" ? undefined : await storedFor(id, runner);
  const known = stored?.grains ? decodeDict(stored.grains) : dict({ fqdn: id });
  const { job, log } = runner;
  const { config, site, registry } = masterContext(runner.config, job, log);
  const grains = new Map([...known, ...given]).set("id", id);
  return {
    context: createContext({ config: withOptions(config, dict({ id })), grains, site, registry, job, log }),
    labels: stored?.labels ? decodeDict(stored.labels) : new Map(),
  };
}

const saltenv = arg.string("The file environment.").default("base");

export const show_pillar = defineDirectRunner({
  doc: "Compile a minion's pillar from its stored grains and labels. The minion is not asked.",
  example: "web1 os=Debian",
  args: {
    minion: arg.string("The id. By default, the pillar is the one that any minion gets.").default("*"),
    saltenv,
    pillarenv: arg.string("The one pillar environment to use.").optional(),
    kwargs: arg.extra("Grains, in place of the stored ones of these names."),
  },
  async run({ minion, saltenv, pillarenv, kwargs }, runner) {
    const { context, labels } = await standIn(minion, kwargs, runner);
    return compiler().compilePillar(context, { saltenv, pillarenv }, labels);
  },
});

function itemData(item: TopName | TopEntry): Value {
  if (!("sls" in item)) return dict({ subfilter: new Map([[item.target, entryData(item)]]) });
  return item.environment === undefined ? item.sls : new Map([[item.environment, item.sls]]);
}

const entryData = ({ type, items }: TopEntry): Value[] => [
  ...(type === "compound" ? [] : [dict({ match: type })]),
  ...items.map(itemData),
];

export const show_top = defineDirectRunner({
  doc: "Show the whole pillar top file, as it is rendered for a minion.",
  example: "web1",
  args: { minion: arg.string("The id whose grains the template sees.").optional(), saltenv },
  async run({ minion, saltenv }, runner) {
    const { context, labels } = await standIn(minion, new Map(), runner);
    const sections = compiler().pillarTop(context, { saltenv }, labels);
    const targets = (entries: readonly TopEntry[]) => new Map(entries.map((each) => [each.target, entryData(each)]));
    return new Map(Array.from(sections, ([environment, entries]) => [environment, targets(entries)]));
  },
});

export const clear_pillar_cache = defineDirectRunner({
  doc: "Return False, as Salt does without `pillar_cache`. The master compiles afresh for every request.",
  args: { minion: arg.string("Any target does the same.").default("*"), kwargs: arg.extra("So does any keyword.") },
  run: async () => false,
});
export { clear_pillar_cache as show_pillar_cache };
