// `salt.state`: a state run on the targeted hosts, as one step.
import { limits } from "../../config/limits.ts";
import { defineState, refuse } from "../../declare/state.ts";
import type { StepResult } from "../../declare/steps.ts";
import { toArgList } from "../../formats/call.ts";
import { succeeded } from "../../store/records.ts";
import { arg } from "../../value/arg.ts";
import { asDict, dict, isDict, isTruthy, type Value } from "../../value/value.ts";
import { remainsOf } from "../../wire/host-result.ts";
import { namesArg } from "../state/args.ts";
import { wentDownAsExpected } from "./restarts.ts";
import { type Judge, jobStep, observeRollout, rolloutArgs, verdict } from "./rollout.ts";

const hasResult = (states: ReadonlyMap<Value, Value>, result: boolean | null): boolean =>
  states.values().some((one) => asDict(one).get("result") === result);

export const state = defineState({
  doc: "Run states on the targeted hosts. A dry run is passed down to them.",
  args: {
    name: arg.string("Names the step."),
    highstate: arg.boolean("Apply what the top file assigns.").default(false),
    sls: namesArg("The SLS files to apply.").default([]),
    top: arg.string("Apply what this top file assigns.").optional(),
    saltenv: arg.string("The hosts' file environment.").optional(),
    pillarenv: arg.string("The hosts' pillar environment.").optional(),
    pillar: arg.dict("Values to merge over the hosts' pillar.").optional(),
    test: arg.boolean("The `test` of the hosts' runs. In a dry run of the orchestration it is always True.").optional(),
    exclude: arg.value("The SLS files and IDs to leave out, as for `state.sls`.").optional(),
    queue: arg.value("Wait for a host's earlier state run instead of failing.").optional(),
    concurrent: arg.boolean("Run even beside another state run of the host.").optional(),
    ...rolloutArgs,
    orchestration_jid: arg.unsupported("A job is always linked to the orchestration that starts it.", null),
  },
  looksAhead: true,
  observe: (_, context) => observeRollout(context),
  plan(args, found) {
    const { highstate, top, sls, saltenv, pillarenv, pillar, exclude, queue, concurrent, reboots } = args;
    if (!highstate && !top && sls.length === 0) return refuse("Give 'sls', 'top' or 'highstate: True'.");
    const fun = highstate ? "state.highstate" : top ? "state.top" : "state.sls";
    const positional = highstate ? [] : [top || sls.join(",")];
    const mayRestart = reboots ?? found.awaitedStarts.size > 0;
    const timeout = mayRestart ? Math.max(found.timeout, limits.rebootMsMax / 1000) : found.timeout;

    function run(test: boolean | undefined) {
      const keywords = dict({ test, saltenv, pillarenv, pillar, exclude, queue, concurrent });
      const judge: Judge = {
        what: `${test ? "The dry run of " : ""}${[fun, ...positional].join(" ")}`,
        outputter: "highstate",
        isReboot: false,
        returned({ host, omitted }, value) {
          if (omitted === "unchanged") return "unchanged";
          if (!succeeded(host) || !(omitted || isDict(value))) return "failed";
          if (!isDict(value)) return test ? "would change" : "changed";
          const hasChanges = value.values().some((one) => isTruthy(asDict(one).get("changes")));
          return test && (hasChanges || hasResult(value, null)) ? "would change" : hasChanges ? "changed" : "unchanged";
        },
        // Only a host that is back can say which states had finished.
        wasRestarted: (answer) =>
          !test &&
          answer.host.status === "died" &&
          wentDownAsExpected(answer, { ...found, reboots, isReboot: false }) &&
          !hasResult(remainsOf(answer.body).states, false),
      };
      return {
        steps: [
          jobStep(args, found, { fun, argList: toArgList({ positional, keywords }), keeping: "changes", timeout }),
        ],
        applied: ([ran]: readonly StepResult[]) => verdict(args, ran?.jobs?.[0], judge),
      };
    }

    const predicted = { result: null, comment: `${fun} would run.`, changes: new Map() };
    return { kind: "change", ...run(args.test), rehearsal: run(true), predicted };
  },
});
