// The clients that run a function on the master: runner, wheel, and their _async forms.
import type { Client } from "../../config/rest.ts";
import { type Arguments, typeArgument } from "../../formats/arguments.ts";
import { callBody, toArgList } from "../../formats/call.ts";
import { DELAY_MS_MAX, stampOf } from "../../host/clock.ts";
import { arg } from "../../value/arg.ts";
import { Failure } from "../../value/failure.ts";
import { jidAt } from "../../value/jid.ts";
import { type Dict, dict, type Value } from "../../value/value.ts";
import { followJob, submitJob } from "../../wire/follow-job.ts";
import { hostValue } from "../../wire/host-result.ts";
import type { Call } from "../call.ts";
import { HttpFailure } from "../route.ts";
import { type Outcome, runDirectly } from "./direct.ts";
import { argumentsOf } from "./lowstate.ts";

/** Any other field is a keyword argument. Pepper sends positional ones as `args`. */
const OWN_FIELDS: readonly Value[] = ["fun", "arg", "args", "kwarg", "timeout", "full_return"];

function argumentsIn(command: Dict): Arguments {
  const list = ["arg", "args"].flatMap((key) => arg.list("").default([]).read(key, command.get(key)));
  const kwarg = arg.dict("").optional().read("kwarg", command.get("kwarg"));
  const loose = [...command].filter(([key]) => !OWN_FIELDS.includes(key));
  const { positional, keywords } = argumentsOf("", list, new Map([...loose, ...(kwarg ?? [])]));
  return { positional: positional.map((value) => (typeof value === "string" ? typeArgument(value) : value)), keywords };
}

async function submit(call: Call, fun: string, given: Arguments): Promise<string> {
  return (await submitJob(call.master, { fun, body: callBody(given) }, () => {})).jid ?? "";
}

/** `fun` starts with `runner.` or `wheel.`. A look-up makes no job, and has no jid. */
export async function runOnMaster(
  call: Call,
  fun: string,
  given: Arguments,
  seconds = call.config.rest_timeout,
): Promise<Outcome & { readonly jid?: string }> {
  await call.master.call("runners.check", { fun }, { body: callBody(given) });
  const overdue = new AbortController();
  const timer = setTimeout(() => overdue.abort(), Math.min(seconds * 1000, DELAY_MS_MAX));
  const signal = AbortSignal.any([call.signal, overdue.signal]);
  const late = (rest: string) => new HttpFailure(504, `${fun} did not end within ${seconds} s${rest}`);
  try {
    let outcome = await runDirectly(call, fun, given, signal).catch((error) => {
      throw signal.aborted ? late(", and was stopped.") : error;
    });
    if (outcome) return outcome;
    const jid = await submit(call, fun, given);
    if (!signal.aborted) {
      await followJob(call.master, jid, {
        timeoutMs: Number.POSITIVE_INFINITY,
        signal,
        onNotice() {},
        onResult: (host, body) => (outcome = { value: hostValue(jid, host, body), retcode: host.retcode ?? 1 }),
      });
    }
    if (!outcome) throw late(`. It carries on as job ${jid}.`);
    return { ...(outcome as Outcome), jid };
  } finally {
    clearTimeout(timer);
  }
}

/** Checks the command. What it returns runs it, and gives its items of the answer. */
export function prepareRunner(call: Call, client: Client, command: Dict): () => Promise<Value[]> {
  const isWheel = client.startsWith("wheel");
  const name = arg.string("").read("fun", command.get("fun"));
  // A runner named `wheel.key.accept` would get past a master that has turned the wheel clients off.
  if (!/^\w+\.\w+$/.test(name)) throw new Failure("'fun' must be a module and a function, such as jobs.list_jobs.");
  const fun = `${isWheel ? "wheel" : "runner"}.${name}`;
  const given = argumentsIn(command);
  const seconds = arg.number("").optional().read("timeout", command.get("timeout")) || undefined;
  const isFull = arg.boolean("").default(false).read("full_return", command.get("full_return"));
  const tagOf = (jid: string) => `salt/${isWheel ? "wheel" : "run"}/${jid}`;
  return async () => {
    if (client.endsWith("_async")) {
      const jid = await submit(call, fun, given);
      return [dict({ tag: tagOf(jid), jid })];
    }
    const { value, retcode, jid = jidAt(Date.now()) } = await runOnMaster(call, fun, given, seconds);
    if (!isWheel && !isFull) return [value];
    const tag = tagOf(jid);
    const _stamp = stampOf(Date.now());
    const data = { fun, jid, user: call.session.identity.user, _stamp, return: value, success: retcode === 0 };
    if (isWheel) return [dict({ tag, data: dict({ ...data, tag }) })];
    return [dict({ tag: `${tag}/ret`, data: dict({ ...data, fun_args: toArgList(given) }) })];
  };
}
