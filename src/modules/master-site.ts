// The context of functions and states that run on the master: in orchestrations, reactions and `salt.cmd`.
import { type MasterConfig, masterId } from "../config/master.ts";
import { minionConfig } from "../config/minion.ts";
import type { Context, JobReporter } from "../declare/context.ts";
import type { Logger } from "../host/log.ts";
import { encode } from "../value/codec.ts";
import { Failure } from "../value/failure.ts";
import { str } from "../value/repr.ts";
import { type Dict, deepCopy, dict, isDict, type Value } from "../value/value.ts";
import { BlockingMaster } from "../wire/blocking-master.ts";
import { createContext } from "./context.ts";
import { registryWithExtensions } from "./extensions/registry.ts";
import { localSite } from "./local-site.ts";

/** What a minion would ask over its link, and the master's own code asks as an operator. */
const REQUESTS = new Map<string, (operator: BlockingMaster, argument: Dict) => Value>([
  [
    "events.fire",
    (operator, argument) => {
      const data = argument.get("data") ?? null;
      const event = { tag: str(argument.get("tag") ?? ""), parent: operator.parentJid };
      operator.ask("events.fire", event, encode(isDict(data) ? data : dict({ data })));
      return true;
    },
  ],
]);

/** A job with a jid is one of the master's own, and the jobs that it starts are linked to it. */
export function masterContext(config: MasterConfig, job: JobReporter, log: Logger): Context {
  const own = minionConfig(deepCopy(config.options).set("id", masterId(config)));
  const operator = new BlockingMaster(config.sock_dir, job.jid || undefined);
  function request(operation: string, argument: Dict = new Map()): Value {
    const answer = REQUESTS.get(operation);
    if (answer) return answer(operator, argument);
    throw new Failure(`'${operation}' is for minions, and this runs on the master.`);
  }
  const site = { ...localSite(own), master: { request }, operator };
  return createContext({ config: own, site, job, log, registry: registryWithExtensions(own) });
}
