// Running functions on other minions, and runners on the master, as far as the master's `peer` and `peer_run` allow.
import type { Context } from "../../declare/context.ts";
import { defineFunction } from "../../declare/function.ts";
import type { Module } from "../../declare/module.ts";
import { argListOf, argumentsOf } from "../../formats/published-call.ts";
import { type ArgValues, arg } from "../../value/arg.ts";
import { Failure } from "../../value/failure.ts";
import { str } from "../../value/repr.ts";
import { asDict, type Dict, dict, type Value } from "../../value/value.ts";
import { targetArgs } from "../mine/query.ts";

const operands = arg.value("The arguments: one, or a list. Text such as `key=value` is a keyword.").default(null);

/** Each host's `status`, with `ret`, `retcode` and `out` if it returned. As in Salt, a refused job has no hosts. */
function runJob(operation: string, request: Dict, timeout: number, { site, job, log }: Context): Map<Value, Dict> {
  const { master } = site;
  if (!master) throw new Failure("There is no master to publish through: this call is local.");
  const answer = asDict(master.request(operation, request.set("requestId", crypto.randomUUID()).set("from", job.jid)));
  if (answer.has("refusal")) log.error(str(answer.get("refusal") ?? ""));
  const jid = answer.get("jid");
  if (jid === undefined) return new Map();
  const deadline = performance.now() + timeout * 1000;
  for (let waitMs = timeout * 1000; waitMs > 0; waitMs = deadline - performance.now())
    if (master.request("peers.wait", dict({ jid, waitMs: Math.ceil(Math.min(waitMs, 60_000)) }))) break;
  const hosts = new Map(
    Array.from(asDict(master.request("peers.returns", dict({ jid }))), ([id, host]) => [id, asDict(host)]),
  );
  const silent = [...hosts].filter(([, host]) => !host.has("ret")).map(([id, host]) => `${id} (${host.get("status")})`);
  if (silent.length > 0) log.warning(`Job ${jid} has no return from ${silent.join(", ")}.`);
  return hosts;
}

const publishArgs = {
  tgt: targetArgs.tgt,
  fun: arg.string("The function, or several with commas between."),
  arg: operands,
  tgt_type: targetArgs.tgt_type,
  returner: arg.string("The returners that the targeted minions are to use too.").default(""),
  timeout: arg.number("Seconds to wait. Minions that have not returned by then are left out.").default(5),
};

function publishJob(args: ArgValues<typeof publishArgs>, context: Context, show: (host: Dict) => Value): Dict {
  const { tgt, fun, tgt_type, returner, timeout } = args;
  const request = dict({ target: tgt, targetType: tgt_type, fun, arg: argumentsOf(fun, args.arg), ret: returner });
  const hosts = [...runJob("peers.publish", request, timeout, context)];
  return new Map(hosts.filter(([, host]) => host.has("ret")).map(([id, host]) => [id, show(host)]));
}

const publish = defineFunction({
  doc: "Run a function on other minions, and return what each returned. The master's `peer` must allow it.",
  example: "'web*' network.ip_addrs",
  args: { ...publishArgs, via_master: arg.unsupported("A minion has one link, to one master.", null) },
  run: (args, context) => publishJob(args, context, (host) => host.get("ret") ?? null),
});

const full_data = defineFunction({
  doc: "Like `publish.publish`, with each return under `ret`, and its outputter under `out`.",
  example: "'web*' test.echo hello",
  args: publishArgs,
  run: (args, context) => publishJob(args, context, (host) => dict({ ret: host.get("ret"), out: host.get("out") })),
});

const runner = defineFunction({
  doc: "Run a runner on the master, and return its result. The master's `peer_run` must allow it.",
  example: "manage.up",
  args: { fun: arg.string("The runner."), arg: operands, timeout: arg.number("Seconds to wait for it.").default(180) },
  run({ fun, arg, timeout }, context) {
    const [host] = runJob("peers.run", dict({ fun, arg: argListOf(arg) }), timeout, context).values();
    if (!host) return new Map();
    if (host.has("ret")) return host.get("ret") ?? null;
    throw new Failure(`The runner '${fun}' did not return within ${timeout} s. Its status is '${host.get("status")}'.`);
  },
});

export default { functions: { publish, full_data, runner } } satisfies Module;
