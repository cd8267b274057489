// `state.orchestrate`: the work of the master's runner, which a minion can do too if it has only ordinary states.
import { callFunction, defineFunction } from "../../declare/function.ts";
import { dict } from "../../value/value.ts";
import { exclude, mods, snapshotArgs, test } from "./args.ts";

const { saltenv, pillar, pillarenv, pillar_enc } = snapshotArgs;

export const orchestrate = defineFunction({
  doc: "Apply SLS files on this host, and return as the runner of this name does. The salt.* states need the runner.",
  example: "deploy",
  outputter: "highstate",
  args: { mods, saltenv, test, exclude, pillar, pillarenv, pillar_enc },
  run({ mods, saltenv, test, exclude, pillar, pillarenv }, context) {
    const keywords = dict({ saltenv, test, exclude: [...exclude], pillar, pillarenv });
    const results = callFunction(context, "state.sls", [mods], keywords);
    const retcode = Number(context.job.retcode !== 0);
    context.job.retcode = retcode;
    return dict({ data: new Map([[context.config.id, results]]), outputter: "highstate", retcode });
  },
});
