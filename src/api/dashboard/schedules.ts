// The schedule of the master, or of a host, from `schedule.list`.
import * as v from "valibot";
import { limits } from "../../config/limits.ts";
import { TRIGGER_OPTIONS } from "../../schedule/options.ts";
import { succeeded } from "../../store/records.ts";
import { str } from "../../value/repr.ts";
import { asDict, type Dict, dict, isDict, itemsOf, type Value } from "../../value/value.ts";
import { followJob } from "../../wire/follow-job.ts";
import { hostValue } from "../../wire/host-result.ts";
import type { Call } from "../call.ts";
import type { Schedule, Schedules } from "./contract.ts";
import { asRunner, callBody, dataRoute, hostId } from "./requests.ts";
import { delivery } from "./run.ts";
import { cutText, valueText } from "./texts.ts";

const LINE_LENGTH_MAX = 1000;
const TIMING = [...TRIGGER_OPTIONS, "timezone", "splay", "run_on_start"];
const AS_DATA = { positional: [], keywords: dict({ return_yaml: false }) };

const lineOf = (value: Value): string => cutText((itemsOf(value) ?? [value]).map(str).join(", "), LINE_LENGTH_MAX).text;

const scheduleOf = (name: Value, item: Dict): Schedule => ({
  name: lineOf(name),
  fun: lineOf(item.get("function") ?? ""),
  when: TIMING.flatMap((key) => (item.get(key) ? `${key}: ${lineOf(item.get(key) ?? null)}` : [])).join(", "),
  isEnabled: item.get("enabled") !== false,
  error: item.has("error") ? lineOf(item.get("error") ?? null) : undefined,
  definition: valueText(item),
});

const listed = (all: Dict): Schedules => ({
  isEnabled: all.get("enabled") !== false,
  schedules: [...all].flatMap(([name, item]) => (isDict(item) ? scheduleOf(name, item) : [])),
});

const unanswered = (cause: Value): Schedules => ({ isEnabled: true, schedules: [], cause: lineOf(cause) });

async function ofMaster(call: Call): Promise<Schedules> {
  const master = await asRunner(call, "runner.schedule.list", AS_DATA);
  const { list }: typeof import("../../runners/schedule.ts") = require("../../runners/schedule.ts");
  const { unattendedContext }: typeof import("../../runners/execute.ts") = require("../../runners/execute.ts");
  const { config, log } = call.api;
  const job = { jid: "", isFollowed: false, retcode: 0, output() {}, stateFinished() {} };
  const context = unattendedContext({ config, master, log, job, isStored: false, isForTemplate: false, notice() {} });
  return listed(asDict(await list.call([], AS_DATA.keywords, context)));
}

async function ofHost(call: Call, id: string): Promise<Schedules> {
  const { master } = call;
  const job = {
    ...delivery(call, crypto.randomUUID()),
    fun: "schedule.list",
    target: [id],
    targetType: "list" as const,
  };
  const { jid } = (await master.call("jobs.submit", job, { body: callBody(AS_DATA) })).result;
  if (jid === undefined) return unanswered(`No accepted key has the id '${id}'.`);
  let answer = unanswered(`It has not answered within ${limits.scheduleAnswerMsMax / 1000} s. See job ${jid}.`);
  await followJob(master, jid, {
    timeoutMs: job.timeoutMs,
    signal: AbortSignal.any([call.signal, AbortSignal.timeout(limits.scheduleAnswerMsMax)]),
    onNotice() {},
    onResult(host, body) {
      const value = body.length > limits.shownStatesLengthMax ? "It is too large to show." : hostValue(jid, host, body);
      answer = succeeded(host) && isDict(value) ? listed(value) : unanswered(host.cause || value);
    },
  });
  return answer;
}

export const schedules = dataRoute({ host: v.optional(hostId) }, ({ host }, call) =>
  host === undefined ? ofMaster(call) : ofHost(call, host),
);
