// The steps that start jobs on the master itself: runners and wheel functions.
import { bind } from "../../declare/bind.ts";
import { defineState, type Outcome, type Plan, type StateContext } from "../../declare/state.ts";
import { succeeded } from "../../store/records.ts";
import { type ArgValues, arg } from "../../value/arg.ts";
import { encode } from "../../value/codec.ts";
import { str } from "../../value/repr.ts";
import { asDict, type Dict, dict, isDict, isTruthy, itemsOf, type Value } from "../../value/value.ts";
import type { JobAnswers } from "../../wire/blocking-master.ts";
import type { RunnerRequest } from "../../wire/follow-job.ts";
import { hostValue } from "../../wire/host-result.ts";
import { argListOf, operatorOf } from "./step.ts";

const callArgs = {
  name: arg.string("The function."),
  arg: arg.list("Its arguments.").default([]),
  kwarg: arg.dict("Its keyword arguments.").default(new Map()),
  saltenv: arg.string("Passed on. Another orchestration gets this one's environment by default.").optional(),
  further: arg.extra("Further keyword arguments."),
};

type Call = ArgValues<typeof callArgs>;
type Kind = "runner" | "wheel";

const ORCHESTRATES = new Set(["state.orchestrate", "state.orch", "state.sls"]);

const observe = (_: unknown, context: StateContext) => ({ operator: operatorOf(context), saltenv: context.saltenv });
type Found = ReturnType<typeof observe>;

function requestOf(kind: Kind, { name, arg: given, kwarg, saltenv, further }: Call, found: Found): RunnerRequest {
  const named = given.length > 1 || given.some((item) => str(item).startsWith("saltenv="));
  const inherited = dict({ saltenv: ORCHESTRATES.has(name) && !named ? found.saltenv : undefined });
  const keywords = new Map([...inherited, ...kwarg, ...further, ...dict({ saltenv })]);
  return { fun: `${kind}.${name}`, body: encode(dict({ arg: argListOf(name, given, keywords) })) };
}

function resultOf(answers: JobAnswers | undefined) {
  const { jid = "", hosts: [answer] = [] } = answers ?? {};
  const value = answer ? hostValue(jid, answer.host, answer.body) : null;
  // Salt's runners also report a failure as a mapping with this key.
  return { jid, value, isSuccess: answer !== undefined && succeeded(answer.host) && !asDict(value).has("Error") };
}

const startJobs = (
  { operator }: Found,
  requests: readonly RunnerRequest[],
  pending: string,
  applied: (jobs: readonly JobAnswers[]) => Outcome,
): Plan => ({
  kind: "change",
  steps: [{ op: "jobs", operator, keeping: "all", requests }],
  predicted: { result: null, comment: pending, changes: new Map() },
  applied: ([ran]) => applied(ran?.jobs ?? []),
});

const stepFor = (kind: Kind, noun: string) =>
  defineState({
    doc: `Run a ${noun} on the master, as a job of its own.`,
    args: callArgs,
    observe,
    plan: (call, found) =>
      startJobs(found, [requestOf(kind, call, found)], `The ${noun} ${call.name} would run.`, ([answers]) => {
        const { jid, value, isSuccess } = resultOf(answers);
        const comment = `The ${noun} ${call.name} ${isSuccess ? "succeeded" : "failed"}.`;
        return { result: isSuccess, comment, changes: dict({ return: value }), jid };
      }),
  });

export const runner = stepFor("runner", "runner");
export const wheel = stepFor("wheel", "wheel function");

/** Each runner's settings are a mapping, or a list of mappings as a state's arguments are. */
function callsOf(value: Value): Map<string, Call> | undefined {
  const entries = typeof value === "string" ? dict({ [value]: null }) : value;
  if (!isDict(entries)) return undefined;
  const calls = new Map<string, Call>();
  for (const [label, settings] of entries) {
    const parts = itemsOf(settings) ?? (settings === null ? [] : [settings]);
    if (!parts.every(isDict)) return undefined;
    calls.set(str(label), bind(callArgs, [], new Map([["name", label], ...parts.flatMap((part) => [...part])])));
  }
  return calls;
}

const isOrchestration = (value: Value): boolean =>
  isDict(value) && value.get("outputter") === "highstate" && value.has("data");

/** Of an orchestration's return: by host and tag, the changes of each step that has any. */
function changesIn(orchestration: Value): Dict {
  const ofStep = (step: Value) => {
    const changes = asDict(asDict(step).get("changes"));
    return changes.get("out") === "highstate" ? (changes.get("ret") ?? changes) : changes;
  };
  // A tree that failed to compile has a list of errors in place of its steps.
  const ofHost = (steps: Value) => (isDict(steps) ? mapTruthy(steps, ofStep) : steps);
  return mapTruthy(asDict(asDict(orchestration).get("data")), ofHost);
}

const mapTruthy = (map: Dict, change: (value: Value) => Value): Dict =>
  new Map(Array.from(map, ([key, value]) => [key, change(value)] as const).filter(([, value]) => isTruthy(value)));

export const parallel_runners = defineState({
  doc: "Run several runners at once, each as a job of its own. The step fails if any of them does.",
  args: {
    name: arg.string("Names the step."),
    runners: arg.custom(
      "By a label of your choice, each runner's `name`, `arg` and `kwarg`. The label is the default name.",
      "a mapping of labels to lists of arguments",
      callsOf,
    ),
  },
  observe,
  plan({ runners }, found) {
    const labels = [...runners.keys()];
    const requests = Array.from(runners.values(), (call) => requestOf("runner", call, found));
    return startJobs(found, requests, `These runners would run: ${labels.join(", ")}`, (jobs) => {
      const results = labels.map((label, index) => ({ label, ...resultOf(jobs[index]) }));
      const ret: Dict = new Map(results.map(({ label, value }) => [label, value]));
      return {
        result: results.every(({ isSuccess }) => isSuccess),
        comment: results
          .map(({ label, jid, isSuccess }) => `${label} ${isSuccess ? "succeeded" : "failed"}, as job ${jid}.`)
          .join("\n"),
        changes: ret.values().every(isOrchestration) ? mapTruthy(ret, changesIn) : dict({ ret }),
      };
    });
  },
});
