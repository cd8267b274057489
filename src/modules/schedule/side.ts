// The minion's schedule, as a function or state reaches it.
import { join } from "node:path";
import { minionKeys } from "../../config/minion.ts";
import type { Context } from "../../declare/context.ts";
import { callFunction, functionNamed } from "../../declare/function.ts";
import { readValues } from "../../host/stored-values.ts";
import type { Side } from "../../schedule/desk.ts";
import { configuredSchedule } from "../../schedule/reread.ts";
import { Failure } from "../../value/failure.ts";
import { asDict, type Dict } from "../../value/value.ts";

/** A local pillar, or else what the minion last had. Neither a broken pillar nor an absent master stops an edit. */
function pillarAtHand({ config, pillar, log }: Context): Dict {
  try {
    const local = config.file_client === "local" ? pillar() : new Map();
    return local.has("schedule") || local.has("whens") ? local : readValues(join(config.data_dir, "pillar-settings"));
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    log.warning(`The pillar's scheduled jobs are left out. ${error.message}`);
    return new Map();
  }
}

export function minionSide(context: Context): Side {
  if (context.site.operator)
    throw new Failure("On the master, use the runners schedule.*, through salt.runner in a state.");
  return {
    role: "minion",
    config: context.config,
    log: context.log,
    withoutDaemon() {
      const pillar = pillarAtHand(context);
      const whens = new Map([...asDict(context.grains.get("whens")), ...asDict(pillar.get("whens"))]);
      return { pillar: asDict(pillar.get("schedule")), whens };
    },
    checkFunction: (name) => void functionNamed(context.registry, name),
    reread() {
      if (context.site.master) callFunction(context, "saltutil.refresh_pillar");
      return configuredSchedule("minion", minionKeys, context.config.config_dir);
    },
  };
}
