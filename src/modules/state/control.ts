// The functions that tell what is running, and that switch runs off and on.
import type { Context } from "../../declare/context.ts";
import { callFunction, defineFunction } from "../../declare/function.ts";
import { DISABLED_GRAIN, disabledPatterns } from "../../state/disabled.ts";
import { runsInProgress } from "../../state/lock.ts";
import { arg } from "../../value/arg.ts";
import { type Dict, dict } from "../../value/value.ts";
import { namesArg } from "./args.ts";

export const running = defineFunction({
  doc: "List the state runs that are in progress or queued on this host.",
  args: { concurrent: arg.boolean("List only those in the way of a concurrent run, which is none.").default(false) },
  run: ({ concurrent }, { config }) => (concurrent ? [] : runsInProgress(config.data_dir)),
});

const states = namesArg("`highstate`, or names or globs of SLS files or state functions.");

function setDisabled(patterns: Iterable<string>, msg: string, context: Context): Dict {
  callFunction(context, "grains.setval", [DISABLED_GRAIN, [...patterns]]);
  return dict({ res: true, msg });
}

export const disable = defineFunction({
  doc: "Refuse these runs on this host until `state.enable` allows them again.",
  example: "highstate",
  args: { states },
  run: ({ states }, context) =>
    setDisabled(new Set([...disabledPatterns(context.grains), ...states]), `Disabled: ${states.join(", ")}`, context),
});

export const enable = defineFunction({
  doc: "Undo `state.disable`.",
  example: "highstate",
  args: { states },
  run({ states }, context) {
    const remaining = disabledPatterns(context.grains).filter((pattern) => !states.includes(pattern));
    return setDisabled(remaining, `Enabled: ${states.join(", ")}`, context);
  },
});

export const list_disabled = defineFunction({
  doc: "List what `state.disable` has switched off.",
  args: {},
  run: (_, { grains }) => disabledPatterns(grains),
});
