// Events from a minion to the master's bus.
import type { Context } from "../../declare/context.ts";
import { defineFunction } from "../../declare/function.ts";
import type { Module } from "../../declare/module.ts";
import { arg } from "../../value/arg.ts";
import { Failure } from "../../value/failure.ts";
import { type Dict, dict, isTruthy, itemsOf, type Value } from "../../value/value.ts";
import * as states from "./states.ts";

const tag = arg.string("The event's tag. Those of jobs, keys and other minions are refused.");
const preload = arg.unsupported("The master alone says where an event came from.", null);

function fire({ site, job }: Context, tag: string, data: Value): true {
  if (!site.master) throw new Failure("There is no master to send the event to: this call is local.");
  site.master.request("events.fire", dict({ tag, data, jid: job.jid }));
  return true;
}

/** True asks for all of `source`, and a list for those keys. */
function chosen(wanted: Value, source: () => Dict): Dict | undefined {
  if (!isTruthy(wanted)) return undefined;
  const keys = itemsOf(wanted);
  return keys ? new Map([...source()].filter(([key]) => keys.includes(key))) : source();
}

const send = defineFunction({
  doc: "Send an event to the master.",
  example: "myco/deploy/done version=1.4",
  args: {
    tag,
    data: arg.dict("The event's data.").default(new Map()),
    preload,
    with_env: arg.value("Add the environment variables: True, or a list of names.").default(false),
    with_grains: arg.value("Add the grains: True, or a list of names.").default(false),
    with_pillar: arg.value("Add the pillar: True, or a list of keys.").default(false),
    with_env_opts: arg.boolean("Add saltenv and pillarenv.").default(false),
    kwargs: arg.extra("Further data."),
  },
  run({ tag, data, with_env, with_grains, with_pillar, with_env_opts, kwargs }, context) {
    const { saltenv = null, pillarenv = null } = context.config;
    const added = dict({
      environ: chosen(with_env, () => dict(process.env)),
      grains: chosen(with_grains, () => context.grains),
      pillar: chosen(with_pillar, context.pillar),
      ...(with_env_opts ? { saltenv, pillarenv } : {}),
    });
    return fire(context, tag, new Map([...added, ...kwargs, ...data]));
  },
});

const fire_master = defineFunction({
  doc: "Send an event to the master, with its data as given.",
  example: "'{version: 1.4}' myco/deploy/done",
  args: { data: arg.value("The event's data."), tag, preload },
  run: ({ data, tag }, context) => fire(context, tag, data),
});

export default { functions: { send, fire_master }, states } satisfies Module;
