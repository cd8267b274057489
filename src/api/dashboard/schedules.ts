// The schedule of the master, or of a host, from `schedule.list`.

import * as v from "valibot";
import { limits } from "../../config/limits.ts";
import { callBody } from "../../formats/call.ts";
import { TRIGGER_OPTIONS } from "../../schedule/options.ts";
import { succeeded } from "../../store/records.ts";
import { str } from "../../value/repr.ts";
import { type Dict, dict, isDict, itemsOf, type Value } from "../../value/value.ts";
import { followJob } from "../../wire/follow-job.ts";
import { hostValue } from "../../wire/host-result.ts";
import type { Call } from "../call.ts";
import { runDirectly } from "../salt/direct.ts";
import type { Schedule, Schedules } from "./contract.ts";
import { dataRoute, hostId } from "./requests.ts";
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
  // A Salt minion that has none lists one empty entry.
  schedules: [...all].flatMap(([name, item]) => (isDict(item) && item.size > 0 ? scheduleOf(name, item) : [])),
});

const unanswered = (cause: Value): Schedules => ({ isEnabled: true, schedules: [], cause: lineOf(cause) });

const patience = ({ signal }: Call) => AbortSignal.any([signal, AbortSignal.timeout(limits.scheduleAnswerMsMax)]);

async function ofMaster(call: Call): Promise<Schedules> {
  const fun = "runner.schedule.list";
  await call.master.call("runners.check", { fun }, { body: callBody(AS_DATA) });
  const value = (await runDirectly(call, fun, AS_DATA, patience(call)))?.value ?? null;
  return isDict(value) ? listed(value) : unanswered(value);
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
    signal: patience(call),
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
