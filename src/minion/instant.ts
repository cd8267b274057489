// Answers the functions that are declared instant, such as `test.ping`, inside the minion.

import type { MinionConfig } from "../config/minion.ts";
import { silentJob } from "../declare/context.ts";
import type { Logger } from "../host/log.ts";
import { perform } from "../jobs/perform.ts";
import type { JobRunner } from "../jobs/table.ts";
import { createContext } from "../modules/context.ts";
import { localSite } from "../modules/local-site.ts";
import { registry } from "../modules/registry.ts";
import { decodeDict } from "../value/codec.ts";
import type { Dict } from "../value/value.ts";

/** Looking a function up loads its module, which would then stay in the daemon's memory. */
const MAY_BE_INSTANT = /^test\./;
const CALL_BYTES_MAX = 4096;

export const instantAnswers =
  (config: MinionConfig, grains: () => Dict, log: Logger): JobRunner["answerAtOnce"] =>
  ({ jid, fun }, call) => {
    if (!MAY_BE_INSTANT.test(fun) || call.length > CALL_BYTES_MAX || !registry.findFunction(fun)?.instant)
      return undefined;
    const job = silentJob(jid);
    return perform(
      fun,
      decodeDict(call),
      createContext({ config, grains: grains(), site: localSite(config), job, log }),
    );
  };
