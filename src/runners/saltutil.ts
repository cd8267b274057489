// Copies extensions from `file_roots` to the master's own folder, from which it runs them.
import { KINDS, type Kind } from "../modules/extensions/folder.ts";
import { type ArgValues, arg } from "../value/arg.ts";
import type { Dict } from "../value/value.ts";
import { defineDirectRunner, type RunnerContext } from "./declare.ts";
import { hostContext } from "./host-context.ts";

const everyFile = arg.unsupported("Every extension of the environments is synced.");

const syncArgs = {
  saltenv: arg.string("The environments, with commas between.").default("base"),
  extmod_whitelist: everyFile,
  extmod_blacklist: everyFile,
};

function sync(kinds: readonly Kind[], { saltenv }: ArgValues<typeof syncArgs>, context: RunnerContext): Dict {
  const delivery: typeof import("../modules/extensions/deliver.ts") = require("../modules/extensions/deliver.ts");
  const host = hostContext(context);
  const environments = saltenv.split(",").map((name) => name.trim());
  delivery.checkEnvironments(host, environments);
  return delivery.syncByRequest(host, environments, kinds);
}

const defineSync = (kind: Kind) =>
  defineDirectRunner({
    doc: `Sync the extensions in \`_${kind}/\` to the master. Return the names of those that changed, then any warnings.`,
    args: syncArgs,
    run: async (args, context) => sync([kind], args, context).get(kind) ?? [],
  });

export const sync_grains = defineSync("grains");
export const sync_modules = defineSync("modules");
export const sync_runners = defineSync("runners");
export const sync_states = defineSync("states");

export const sync_all = defineDirectRunner({
  doc: "Sync `_grains/`, `_modules/`, `_states/` and `_runners/` to the master. Return what changed, by kind.",
  args: syncArgs,
  run: async (args, context) => sync([...KINDS, "runners"], args, context),
});
