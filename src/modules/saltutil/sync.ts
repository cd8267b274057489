// Delivering extensions from the file server.
import type { Context } from "../../declare/context.ts";
import { defineFunction } from "../../declare/function.ts";
import { collectGrains } from "../../host/grains/index.ts";
import { matchTop } from "../../state/compile/top.ts";
import { Problems } from "../../state/problems.ts";
import { type ArgValues, arg } from "../../value/arg.ts";
import { Failure } from "../../value/failure.ts";
import type { Dict } from "../../value/value.ts";
import { readCopy } from "../extensions/copy.ts";
import { checkEnvironments, environmentsFor, syncByRequest } from "../extensions/deliver.ts";
import { KINDS, type Kind } from "../extensions/folder.ts";
import { dottedName } from "../extensions/sync.ts";
import { namesArg } from "../state/args.ts";

const EVERY_FILE = "Every extension of the environments is delivered.";

const syncArgs = {
  saltenv: namesArg("The environments; by default, base and those that the top file has for this minion.").optional(),
  refresh: arg.boolean("After grains, compile the pillar afresh. Extensions need no refresh.").default(true),
  extmod_whitelist: arg.unsupported(EVERY_FILE),
  extmod_blacklist: arg.unsupported(EVERY_FILE),
  clean_pillar_cache: arg.boolean("Either value does the same: the pillar is always compiled afresh.").default(false),
};

/** A top file or a pillar may be unable to render until the extensions are there. */
function topEnvironments(context: Context): string[] {
  const config = context.site.stateConfig(context.config);
  try {
    return [...matchTop({ ...context, config }, new Problems()).keys()];
  } catch (error) {
    if (error instanceof Failure) return [];
    throw error;
  }
}

function sync(kinds: readonly Kind[], { saltenv, refresh }: ArgValues<typeof syncArgs>, caller: Context): Dict {
  const { config, site } = caller;
  const context = { ...caller, files: site.openFiles() };
  checkEnvironments(context, saltenv ?? []);
  const synced = syncByRequest(context, saltenv ?? environmentsFor(context, topEnvironments(context)), kinds);
  if (kinds.includes("grains") && site.master) {
    const grains = collectGrains(config);
    site.publishGrains(grains);
    if (refresh) site.compilePillar({ ...context, grains }, {});
  }
  return synced;
}

const defineSync = (kind: Kind) =>
  defineFunction({
    doc: `Deliver the extensions in \`_${kind}/\`. Return the names of those that changed, then any warnings.`,
    args: syncArgs,
    run: (args, context) => sync([kind], args, context).get(kind) ?? [],
  });

export const sync_grains = defineSync("grains");
export const sync_modules = defineSync("modules");
export const sync_states = defineSync("states");

export const sync_all = defineFunction({
  doc: "Deliver the extensions in `_grains/`, `_modules/` and `_states/`. Return what changed, by kind.",
  args: syncArgs,
  run: (args, context) => sync(KINDS, args, context),
});

export const refresh_modules = defineFunction({
  doc: "Return True. There is nothing to refresh, since each call finds the extensions that were last delivered.",
  args: { async: arg.boolean("Either value does the same.").default(true) },
  run: () => true,
});

export const list_extmods = defineFunction({
  doc: "Return the names of the extension files that have been delivered, by kind.",
  args: {},
  run(_, { config }) {
    const names = new Map<string, string[]>();
    for (const path of readCopy(config).keys()) {
      const [kind = "", ...parts] = dottedName(path).split(".");
      if (!path.endsWith(".py")) names.getOrInsert(kind, []).push(parts.join("."));
    }
    return names;
  },
});
