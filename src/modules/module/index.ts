// States that call execution functions.

import { UnknownFunction } from "../../declare/function.ts";
import type { Module } from "../../declare/module.ts";
import { defineState, type Plan, refuse, type StateContext, unchanged } from "../../declare/state.ts";
import type { Step } from "../../declare/steps.ts";
import { type ArgValues, arg } from "../../value/arg.ts";
import { str } from "../../value/repr.ts";
import { type Dict, dict, equals, isDict, type Value } from "../../value/value.ts";
import { type Call, callByKey, callByName } from "./calls.ts";

const args = {
  name: arg.string("The function, unless functions are given as keys."),
  returner: arg.unsupported("The state's result is stored with the job.", null),
  arguments: arg.extra(
    "Either functions as keys, each with a list of its arguments; or the arguments of the function in `name`, where " +
      "`m_name`, `m_names`, `m_fun`, `m_state` and `m_saltenv` stand for those that a state has itself.",
  ),
};

type Args = ArgValues<typeof args>;

const usesKeys = (given: Dict): boolean => given.size > 0 && given.keys().every((key) => str(key).includes("."));

function observe({ name, arguments: given }: Args, { registry }: StateContext): Call[] {
  if (usesKeys(given)) return Array.from(given, ([key, list]) => callByKey(str(key), list, registry));
  return [callByName(name, given, registry)];
}

/** A function fails by returning False, or a mapping with a false `result` or a non-zero `retcode` at any depth. */
const isFailure = (returned: Value): boolean => returned === false || (isDict(returned) && tellsOfFailure(returned));

const tellsOfFailure = (mapping: Dict): boolean =>
  mapping.entries().some(([key, value]) => {
    if ((key === "result" && value === false) || (key === "retcode" && !equals(value, 0))) return true;
    return isDict(value) && tellsOfFailure(value);
  });

function failureText({ label }: Call, returned: Value): string {
  const cause = isDict(returned) ? returned.get("comment") || returned.get("stderr") : "it returned False";
  return `${label} failed${cause ? `: ${str(cause)}` : ""}`;
}

function plan({ arguments: given }: Args, calls: readonly Call[]): Plan {
  const isKeyed = usesKeys(given);
  // As in Salt, functions that are given as keys are the name in the report.
  const name = isKeyed ? calls.map(({ label }) => label) : undefined;
  const problems = calls.flatMap(({ problem }) => problem ?? []);
  const comment = problems.map(({ message }) => message).join("\n");
  if (problems.some((problem) => problem instanceof UnknownFunction)) return { ...refuse(comment), name };
  const sound = calls.filter(({ problem }) => !problem);
  const labels = calls.map(({ label }) => label).join(", ");
  return {
    kind: "change",
    name,
    warnings: calls.flatMap(({ warnings }) => warnings),
    steps: sound.map(({ name, positional, keywords }): Step => ({ op: "call", name, positional, keywords })),
    predicted: { result: null, comment: `${labels} would be called\n${comment}`.trimEnd(), changes: dict() },
    applied(results) {
      const changes: Dict = new Map();
      const failures = problems.map(({ message }) => message);
      for (const [index, call] of sound.entries()) {
        const returned = results[index]?.returned ?? null;
        if (isFailure(returned)) failures.push(failureText(call, returned));
        if (!isKeyed) changes.set("ret", returned);
        else if (!isFailure(returned)) changes.set(call.label, returned);
      }
      return { result: failures.length === 0, comment: failures.join("\n") || `Called ${labels}`, changes };
    },
  };
}

const run = defineState({
  doc: "Call execution functions, on every run. What they return is reported as changes.",
  args,
  reacts: true,
  observe,
  plan,
});

const wait = defineState({
  doc: "Call execution functions, but only when a watched state has changed.",
  args,
  reacts: true,
  observe: (given, context) => (context.triggered ? observe(given, context) : undefined),
  plan: (given, calls) => (calls ? plan(given, calls) : unchanged("")),
});

export default { states: { run, wait, watch: wait } } satisfies Module;
