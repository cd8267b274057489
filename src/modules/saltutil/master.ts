// Acting as an operator of the master: on the master itself, or on a minion that shares its host and -c folder.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { loadOptions } from "../../config/load.ts";
import { type MasterConfig, masterConfig, masterKeys } from "../../config/master.ts";
import { declares } from "../../declare/bind.ts";
import type { Context } from "../../declare/context.ts";
import type { Arguments } from "../../formats/arguments.ts";
import { callBody } from "../../formats/call.ts";
import { checkArguments } from "../../runners/execute.ts";
import { runnerNamed } from "../../runners/extensions.ts";
import { lookUp } from "../../runners/look-up.ts";
import { jobFunOf } from "../../runners/registry.ts";
import { Failure } from "../../value/failure.ts";
import { str } from "../../value/repr.ts";
import { type Dict, dict, type Value } from "../../value/value.ts";
import { BlockingMaster } from "../../wire/blocking-master.ts";
import { operatorName } from "../../wire/follow-job.ts";
import { hostValue } from "../../wire/host-result.ts";

export function masterOf({ config, site }: Context): { config: MasterConfig; operator: BlockingMaster } {
  if (site.operator) {
    const options = new Map(config.options);
    // In a pillar, the id is the minion's.
    if (!config.id.endsWith("_master")) options.delete("id");
    return { config: masterConfig(options), operator: site.operator };
  }
  const file = join(config.config_dir, "master");
  if (!existsSync(file) && !existsSync(`${file}.d`))
    throw new Failure(`This works only on the master's host, and there is no ${file} to find the master by.`);
  const own = masterConfig(loadOptions("master", masterKeys, config.config_dir, new Map()).options);
  return { config: own, operator: new BlockingMaster(own.sock_dir) };
}

export interface Ran {
  readonly value: Value;
  readonly retcode: number;
  /** Undefined for a look-up, which is no job. */
  readonly jid?: string | undefined;
}

/** A direct runner makes no job. One that throws, or gives no return, throws here. */
export function runOnMaster(context: Context, name: string, call: Arguments, saltenv?: string): Ran {
  const { config, operator } = masterOf(context);
  const runner = runnerNamed(config, name);
  const passesOn = saltenv !== undefined && declares(runner.args, "saltenv");
  const given = passesOn ? { ...call, keywords: new Map(call.keywords).set("saltenv", saltenv) } : call;
  checkArguments(name, runner, given);
  if (runner.isDirect) {
    const isForTemplate = context.caller === "template";
    const request = { ...given, name, parentJid: operator.parentJid, isForTemplate, isStored: !isForTemplate };
    return lookUp(config, request, context.log);
  }
  const [job] = operator.runJobs({ fun: jobFunOf(name), body: callBody(given) });
  const [answer] = job?.hosts ?? [];
  if (!answer || job?.jid === undefined) throw new Failure(`The master made no job of ${name}.`);
  const value = hostValue(job.jid, answer.host, answer.body);
  const { status, retcode = 1 } = answer.host;
  const hasThrown = retcode !== 0 && typeof value === "string" && value.startsWith("ERROR: ");
  if (status !== "returned" || hasThrown) throw new Failure(str(value).replace(/^ERROR: /, ""));
  return { value, retcode, jid: job.jid };
}

/** The data of Salt's return event. A failure is part of it. */
export function fullReturn(name: string, call: Arguments, run: () => Ran): Dict {
  let ran: Ran;
  try {
    ran = run();
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    ran = { value: `ERROR: ${error.message}`, retcode: 1 };
  }
  return dict({
    fun: jobFunOf(name),
    jid: ran.jid ?? null,
    user: operatorName(),
    fun_args: call.keywords.size > 0 ? [...call.positional, call.keywords] : call.positional,
    return: ran.value,
    success: ran.retcode === 0,
  });
}
