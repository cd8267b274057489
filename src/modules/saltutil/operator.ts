// Runners, wheel functions and jobs on minions, from a function, a state or a template.
import { defineFunction } from "../../declare/function.ts";
import { argumentsOf, callArgs, furtherCallArgs, kwarg, requestFor } from "../../runners/minion-call.ts";
import { succeeded } from "../../store/records.ts";
import { arg } from "../../value/arg.ts";
import { str } from "../../value/repr.ts";
import { type Dict, dict } from "../../value/value.ts";
import { hostValue } from "../../wire/host-result.ts";

const master = (): typeof import("./master.ts") => require("./master.ts");

export const runner = defineFunction({
  doc: "Run a runner, and return its result. It works on the master, and on a minion that shares its -c folder.",
  example: "manage.up",
  args: {
    name: arg.string("The runner."),
    arg: callArgs.arg,
    kwarg,
    full_return: arg.boolean("Return `fun`, `jid`, `success` and `return`, even if it fails.").default(false),
    saltenv: arg.string("Passed on to a runner that takes it.").optional(),
    jid: arg.unsupported("A job is linked by itself to the one that starts it.", null),
    kwargs: arg.extra("More keyword arguments."),
  },
  run({ name, full_return, saltenv, ...args }, context) {
    const call = argumentsOf(args.arg, new Map([...args.kwarg, ...args.kwargs]));
    const run = () => master().runOnMaster(context, name, call, saltenv);
    if (full_return) return master().fullReturn(name, call, run);
    const { value, retcode } = run();
    if (context.caller !== "template") context.job.retcode ||= retcode;
    return value;
  },
});

export const wheel = defineFunction({
  doc: "Run a wheel function, where `saltutil.runner` works. Return `fun`, `jid`, `success` and `return`.",
  example: "key.accept web1",
  args: {
    name: arg.string("The function."),
    args: arg.rest("Its arguments."),
    kwargs: arg.extra("Its keyword arguments."),
  },
  run({ name, args, kwargs }, context) {
    const call = { positional: [...args], keywords: kwargs };
    return master().fullReturn(`wheel.${name}`, call, () => master().runOnMaster(context, `wheel.${name}`, call));
  },
});

export const cmd = defineFunction({
  doc: "Run a function on minions, where `saltutil.runner` works. Return `ret`, `retcode` and `jid` for each.",
  example: "'web*' test.ping",
  args: {
    ...callArgs,
    kwarg,
    ssh: arg.unsupported("saltbox reaches hosts only through their minions."),
    ...furtherCallArgs,
    expect_minions: arg.boolean("Include the hosts that gave no return, with `failed` and the cause.").default(false),
  },
  run(args, context) {
    const { config, operator } = master().masterOf(context);
    const [{ jid = "", hosts = [], notices = [] } = {}] = operator.runJobs(requestFor(args, config.timeout));
    for (const notice of notices) context.log.warning(notice);
    const results: Dict = new Map();
    for (const { host, body } of hosts) {
      const ret = hostValue(jid, host, body);
      const { minion, status, retcode = 1, outputter: out } = host;
      const failed = status !== "returned" || undefined;
      if (failed && !args.expect_minions) context.log.warning(`${minion}: ${str(ret)}`);
      else results.set(minion, dict({ ret, retcode, jid, out, failed }));
      if (!succeeded(host) && context.caller !== "template") context.job.retcode ||= 1;
    }
    return results;
  },
});
