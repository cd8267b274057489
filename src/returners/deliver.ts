// Gives one outcome to one returner, inside that returner's process.
import type { ReturnerName } from "../config/returners.ts";
import type { Context } from "../declare/context.ts";
import { MASTER_HOST } from "../store/records.ts";
import { Failure } from "../value/failure.ts";
import { str } from "../value/repr.ts";
import { type Dict, dict, isDict } from "../value/value.ts";
import { hostValue } from "../wire/host-result.ts";
import type { Returner } from "./declare.ts";
import type { ReturnerOrder } from "./launch.ts";
import { readSettings } from "./settings.ts";

const RETURNERS: Readonly<Record<ReturnerName, () => { readonly default: Returner }>> = {
  highstate: () => require("./highstate.ts"),
  rawfile_json: () => require("./rawfile-json.ts"),
  syslog: () => require("./syslog.ts"),
  webhook: () => require("./webhook.ts"),
};

export async function deliver(order: ReturnerOrder, call: Dict, body: Uint8Array, context: Context): Promise<void> {
  const kwargs = call.get("ret_kwargs") ?? new Map();
  if (!isDict(kwargs)) throw new Failure("The job's return_kwargs must be a mapping.");
  for (const key of kwargs.keys()) {
    if (order.names.some((name) => Object.hasOwn(RETURNERS[name]().default.settings, str(key)))) continue;
    context.log.warning(`No returner of this job has the setting '${str(key)}', which is in its return_kwargs.`);
  }
  const returner = RETURNERS[order.name]().default;
  const overrides = { alternative: str(call.get("ret_config") ?? ""), kwargs };
  const settings = readSettings(order.name, returner.settings, overrides, context);
  await returner.deliver(recordOf(order, call, body, context), settings, context);
}

/** Salt's also has `ret_kwargs`, which would send one returner's password to another. */
function recordOf({ jid, fun, outcome }: ReturnerOrder, call: Dict, body: Uint8Array, { config }: Context): Dict {
  const { status, cause, success, retcode, outputter } = outcome;
  const minion = config.options.get("__role") === "master" ? MASTER_HOST : config.id;
  return dict({
    success,
    return: hostValue(jid, { minion, status, cause, changedAt: 0 }, body),
    retcode,
    jid,
    fun,
    fun_args: call.get("arg") ?? [],
    id: config.id,
    out: outputter,
    metadata: call.get("metadata"),
    schedule: call.get("schedule"),
    ret_config: call.get("ret_config"),
    ...(status === "returned" ? {} : { status, cause }),
  });
}
