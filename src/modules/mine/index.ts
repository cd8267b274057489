// The mine of a host without a master: it holds that host's own data only.
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import type { Context } from "../../declare/context.ts";
import { callFunction, defineFunction } from "../../declare/function.ts";
import type { Module } from "../../declare/module.ts";
import { readValues, writeValues } from "../../host/stored-values.ts";
import { TARGET_TYPES } from "../../target/index.ts";
import { arg } from "../../value/arg.ts";
import { Failure } from "../../value/failure.ts";
import { str } from "../../value/repr.ts";
import { type Dict, isDict, itemsOf, type Value } from "../../value/value.ts";

function minePath({ config, site }: Context): string {
  if (site.master) throw new Failure("The master keeps no mine. It is available only with --local.");
  return join(config.data_dir, "mine");
}

/** `settings` is a mapping of keywords, or a list of operands and such mappings. */
function collect(name: string, settings: Value, context: Context): Value {
  const items = isDict(settings) ? [settings] : (itemsOf(settings) ?? []);
  const keywords: Dict = new Map(items.filter(isDict).flatMap((item) => [...item]));
  const called = str(keywords.get("mine_function") ?? name);
  // The last two restrict other hosts, and there are none.
  for (const key of ["mine_function", "allow_tgt", "allow_tgt_type"]) keywords.delete(key);
  const operands = items.filter((item) => !isDict(item));
  return callFunction(context, called, operands, keywords);
}

const update = defineFunction({
  doc: "Run the `mine_functions` of the configuration and pillar, and keep what they return. Only without a master.",
  args: {
    clear: arg.boolean("Drop what was kept before.").default(false),
    mine_functions: arg.dict("The functions to run in place of the configured ones.").optional(),
  },
  run({ clear, mine_functions }, context) {
    const path = minePath(context);
    const mine: Dict = clear ? new Map() : readValues(path);
    const configured = [context.pillar(), context.config.options].map((source) => source.get("mine_functions") ?? null);
    const wanted = mine_functions ?? new Map(configured.filter(isDict).flatMap((functions) => [...functions]));
    for (const [name, settings] of wanted) mine.set(name, collect(str(name), settings, context));
    mkdirSync(context.config.data_dir, { recursive: true, mode: 0o700 });
    writeValues(path, mine);
    return true;
  },
});

const get = defineFunction({
  doc: "Return what `mine.update` kept, by minion id, if this host matches the target. Only without a master.",
  example: "'*' network.ip_addrs",
  args: {
    tgt: arg.value("The target."),
    fun: arg.value("A function's name. Several, in a list or with commas between, give a mapping by name."),
    tgt_type: arg.oneOf("How to read the target.", TARGET_TYPES).default("glob"),
    exclude_minion: arg.boolean("Leave this host out.").default(false),
  },
  run({ tgt, fun, tgt_type, exclude_minion }, context) {
    const mine = readValues(minePath(context));
    if (exclude_minion || !callFunction(context, `match.${tgt_type}`, [tgt])) return new Map();
    const names = itemsOf(fun)?.map(str) ?? str(fun).split(",");
    const byId = (name: string): Dict => new Map([[context.config.id, mine.get(name) ?? null]]);
    const found = new Map(names.filter((name) => mine.has(name)).map((name) => [name, byId(name)]));
    return typeof fun === "string" && names.length === 1 ? (found.get(fun) ?? new Map()) : found;
  },
});

export default { functions: { get, update } } satisfies Module;
