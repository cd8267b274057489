// The clients that run a function on minions: local, local_async, local_batch and local_subset.
import { limits } from "../../config/limits.ts";
import { type MasterConfig, masterKeys } from "../../config/master.ts";
import type { Client } from "../../config/rest.ts";
import { bind } from "../../declare/bind.ts";
import { functionsOf, toArgList } from "../../formats/call.ts";
import type { HostRecord } from "../../store/records.ts";
import { TARGET_TYPES } from "../../target/index.ts";
import { type ArgValues, arg } from "../../value/arg.ts";
import { encode } from "../../value/codec.ts";
import { Failure } from "../../value/failure.ts";
import { type Dict, dict, itemsOf, type Value } from "../../value/value.ts";
import { followJob, type JobRequest, submitJob } from "../../wire/follow-job.ts";
import { hostValue } from "../../wire/host-result.ts";
import type { Call } from "../call.ts";
import { argumentsOf } from "./lowstate.ts";

const NO_POLLING = "Has no effect: the master knows who is connected and what runs.";

const fields = {
  tgt: arg.strings("The target."),
  fun: arg.strings("The function, or several."),
  arg: arg.list("Its arguments, or a list for each function.").default([]),
  kwarg: arg.dict("Its keyword arguments.").optional(),
  tgt_type: arg.oneOf("How the target is read.", TARGET_TYPES).optional(),
  expr_form: arg.oneOf("The older name of tgt_type, which pepper sends.", TARGET_TYPES).optional(),
  delimiter: arg.string("What parts the keys of a grain or pillar target.").optional(),
  timeout: arg.number("Seconds to wait for a host that is silent.").optional(),
  deliver_within: arg.number("Seconds to keep the job for a host that is away.").optional(),
  full_return: arg.boolean("Give each host's retcode and the jid too.").default(false),
  raw: arg.boolean("Give each host's return as its event has it.").default(false),
  metadata: arg.value("Stored with the job.").optional(),
  ret: arg.string("Returners.").optional(),
  ret_config: arg.string("Their alternative settings.").optional(),
  ret_kwargs: arg.dict("Settings for them.").optional(),
  batch: arg.string("Hosts at a time.").optional(),
  batch_wait: arg.number("Seconds that a finished host keeps its place.").default(0),
  failhard: arg.boolean("Start no further host of a batch after a failure.").optional(),
  subset: arg.integer("How many of the hosts.", 1).optional(),
  sub: arg.integer("The older name of subset.", 1).optional(),
  jid: arg.unsupported("The master names its jobs.", ""),
  gather_job_timeout: arg.value(NO_POLLING).optional(),
  batch_presence_ping_timeout: arg.value(NO_POLLING).optional(),
  batch_presence_ping_gather_job_timeout: arg.value(NO_POLLING).optional(),
  expect_minions: arg.value("Has no effect: every host is in the answer.").optional(),
};

type Fields = ArgValues<typeof fields>;

/** Salt's defaults. */
const BATCH = "10%";
const SUBSET = 3;

function argListOf(names: readonly string[], { arg: given, kwarg }: Fields): Value[] {
  if (names.length === 1) return toArgList(argumentsOf(names[0] ?? "", given, kwarg));
  if (kwarg?.size || given.length > names.length || !given.every(itemsOf))
    throw new Failure("With several functions, 'arg' must hold a list for each, and there can be no 'kwarg'.");
  return names.map((name, index) => toArgList(argumentsOf(name, itemsOf(given[index]) ?? [], undefined)));
}

function targetOf({ tgt, tgt_type, expr_form, delimiter }: Fields) {
  const targetType = tgt_type ?? expr_form ?? "glob";
  if (targetType === "list") return { targetType, target: tgt.flatMap((ids) => ids.split(/[,\s]+/)).filter(Boolean) };
  if (tgt.length !== 1 && targetType !== "compound") throw new Failure("A list as 'tgt' needs 'tgt_type: list'.");
  return { targetType, target: tgt.join(" "), delimiter };
}

function requestOf(config: MasterConfig, client: Client, given: Fields): JobRequest {
  const { ret, ret_config, ret_kwargs, metadata, timeout, deliver_within, failhard = config.failhard } = given;
  const fun = given.fun.join();
  const names = functionsOf(fun);
  if (names.includes("")) throw new Failure("'fun' lacks a function's name.");
  const sizes = given.batch ?? (client === "local_batch" ? BATCH : undefined);
  const seconds = timeout || config.timeout || masterKeys.timeout.read("timeout", null);
  const call = { arg: argListOf(names, given), metadata: metadata ?? undefined, ret: ret || undefined };
  return {
    ...targetOf(given),
    fun,
    body: encode(dict({ ...call, ret_config, ret_kwargs })),
    timeoutMs: Math.min(seconds * 1000, limits.openJobMsMax),
    deliverWithinMs: deliver_within === undefined ? undefined : deliver_within * 1000,
    subset: given.subset ?? given.sub ?? (client === "local_subset" ? SUBSET : undefined),
    batch: sizes ? { sizes, waitMs: given.batch_wait * 1000, failuresMax: failhard ? 1 : undefined } : undefined,
  };
}

/** As in Salt, a host that has not returned is False. `jobs.status` has the cause. */
function shown(jid: string, host: HostRecord, body: Uint8Array, { raw, full_return, fun }: Fields): Value {
  if (host.status !== "returned") return false;
  const { minion: id, retcode, success, outputter: out } = host;
  const ret = hostValue(jid, host, body);
  const data = dict({ id, jid, fun: fun.join(), return: ret, retcode, success, out });
  if (raw) return dict({ tag: `salt/job/${jid}/ret/${id}`, data });
  return full_return ? dict({ ret, out, retcode, jid }) : ret;
}

/** Checks the command. What it returns runs it, and gives its items of the answer. */
export function prepareLocal(call: Call, client: Client, command: Dict): () => Promise<Value[]> {
  const given = bind(fields, [], command);
  const request = requestOf(call.config, client, given);
  return async () => {
    const { signal, master } = call;
    const { jid } = await submitJob(master, request, () => {});
    if (jid === undefined) return client === "local_batch" ? [] : [dict()];
    if (client === "local_async") {
      const { result } = await master.call("jobs.get", { jid });
      return [dict({ jid, minions: result?.hosts.map(({ minion }) => minion) ?? [] })];
    }
    const returns: Dict = new Map();
    const onResult = (host: HostRecord, body: Uint8Array) => returns.set(host.minion, shown(jid, host, body, given));
    await followJob(master, jid, { timeoutMs: request.timeoutMs, signal, onResult, onNotice() {} });
    if (client !== "local_batch") return [returns];
    return Array.from(returns, ([id, value]) => (given.raw && value ? value : new Map([[id, value]])));
  };
}
