// Execution functions from a runner: on the master itself, or on minions.
import type { Context } from "../declare/context.ts";
import { succeeded } from "../store/records.ts";
import { arg } from "../value/arg.ts";
import { str } from "../value/repr.ts";
import { type Dict, dict } from "../value/value.ts";
import { followJob, submitJob } from "../wire/follow-job.ts";
import { hostValue } from "../wire/host-result.ts";
import { defineRunner } from "./declare.ts";
import { hostContext } from "./host-context.ts";
import { callArgs, furtherCallArgs, kwarg, requestFor } from "./minion-call.ts";

export const cmd = defineRunner({
  doc: "Run an execution function on the master, which needs no minion there.",
  example: "cmd.run 'df -h'",
  args: {
    fun: arg.string("The function."),
    args: arg.rest("Its arguments."),
    with_pillar: arg.boolean("Give it the master's own pillar, instead of an empty one.").default(false),
    kwargs: arg.extra("Its keyword arguments."),
  },
  async run({ fun, args, with_pillar, kwargs }, runner) {
    const { execute }: typeof import("../modules/execute.ts") = require("../modules/execute.ts");
    const host = hostContext(runner);
    const context: Context = with_pillar ? host : { ...host, pillar: () => new Map() };
    const { value, retcode, outputter } = execute({ fun, positional: args, keywords: kwargs }, context);
    runner.retcode = retcode;
    // A minion's outputter expects returns by id.
    runner.outputter = outputter === "highstate" ? undefined : outputter;
    return value;
  },
});

export const execute = defineRunner({
  doc: "Run an execution function on minions, and return each one's result. One that gave none has False.",
  example: "'web*' cmd.run '[uptime]'",
  args: {
    ...callArgs,
    jid: arg.unsupported("The master numbers every job itself.", ""),
    kwarg,
    ...furtherCallArgs,
    full_return: arg.boolean("Give `ret`, `retcode` and `jid` for each host.").default(false),
  },
  async run(args, context) {
    const { master, config, notice } = context;
    const request = requestFor(args, config.timeout);
    const { jid } = await submitJob(master, request, notice);
    const results: Dict = new Map();
    if (jid === undefined) {
      notice("No minion matched the target.");
      return results;
    }
    await followJob(master, jid, {
      timeoutMs: request.timeoutMs,
      onNotice: notice,
      onResult(host, body) {
        const ret = hostValue(jid, host, body);
        const hasReturned = host.status === "returned";
        if (!hasReturned) notice(`${host.minion}: ${str(ret)}`);
        if (!succeeded(host)) context.retcode = 1;
        const shown = args.full_return ? dict({ ret, retcode: host.retcode, jid, out: host.outputter }) : ret;
        results.set(host.minion, hasReturned && shown);
      },
    });
    return results;
  },
});
