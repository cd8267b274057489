// The mine, from the master.
import { masterId } from "../config/master.ts";
import { callBody } from "../formats/call.ts";
import { answerTo, queryArgs, requestFor, targetArgs } from "../modules/mine/query.ts";
import { succeeded } from "../store/records.ts";
import { arg } from "../value/arg.ts";
import { decodeDict, encode } from "../value/codec.ts";
import { type Dict, dict } from "../value/value.ts";
import { followJob, submitJob } from "../wire/follow-job.ts";
import { hostValue } from "../wire/host-result.ts";
import { defineDirectRunner, defineRunner } from "./declare.ts";

export const get = defineDirectRunner({
  doc: "Show what minions have put in the mine. `allow_tgt` applies to the master's id; `cache.mine` shows all.",
  example: "'*' network.ip_addrs",
  args: queryArgs,
  async run(query, { master, config }) {
    const { body } = await master.call("mine.read", { reader: masterId(config) }, { body: encode(requestFor(query)) });
    return answerTo(query, decodeDict(body));
  },
});

export const update = defineRunner({
  doc: "Have minions update the mine now.",
  example: "'web*'",
  args: {
    ...targetArgs,
    clear: arg.boolean("Drop what was kept before.").default(false),
    mine_functions: arg.value("The functions to run in place of the configured ones.").default(null),
  },
  async run({ tgt, tgt_type, ...keywords }, context) {
    const { master, config, notice: onNotice } = context;
    const timeoutMs = config.timeout * 1000;
    const body = callBody({ positional: [], keywords: dict(keywords) });
    const { jid } = await submitJob(
      master,
      { target: tgt, targetType: tgt_type, fun: "mine.update", timeoutMs, body },
      onNotice,
    );
    const results: Dict = new Map();
    if (jid === undefined) return results;
    await followJob(master, jid, {
      timeoutMs,
      onNotice,
      onResult(host, returned) {
        results.set(host.minion, hostValue(jid, host, returned));
        if (!succeeded(host)) context.retcode = 1;
      },
    });
    return results;
  },
});
