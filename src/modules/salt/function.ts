// `salt.function`: one execution function on the targeted hosts, as one step.
import { callFunction, functionNamed } from "../../declare/function.ts";
import { defineState, type StateContext } from "../../declare/state.ts";
import { succeeded } from "../../store/records.ts";
import { arg } from "../../value/arg.ts";
import { explain } from "../../value/failure.ts";
import { isTruthy, itemsOf, type Value } from "../../value/value.ts";
import { isRebootCall, wentDownAsExpected } from "./restarts.ts";
import { type Judge, jobStep, observeRollout, rolloutArgs, targetText, verdict } from "./rollout.ts";
import { argListOf } from "./step.ts";

/** The function is looked up now, so that a wrong name fails the step before any host has run. */
function checkerFor(name: string | undefined, context: StateContext): (returned: Value) => boolean {
  if (name === undefined) return () => true;
  functionNamed(context.registry, name);
  return (returned) => isTruthy(callFunction(context, name, [returned]));
}

export const functionStep = defineState({
  doc: "Run an execution function on the targeted hosts. A host fails by its return code, or by returning False.",
  args: {
    name: arg.string("The function."),
    arg: arg.value("A list of its arguments. Text is split at its blanks.").default(null),
    kwarg: arg.dict("Its keyword arguments.").optional(),
    fail_function: arg
      .string("A function on the master that gets each return, and answers True if it is good.")
      .optional(),
    ...rolloutArgs,
  },
  looksAhead: true,
  observe: ({ fail_function }, context) => ({ ...observeRollout(context), isGood: checkerFor(fail_function, context) }),
  plan(args, found) {
    const { name: fun, arg: given, reboots } = args;
    const words = typeof given === "string" ? given.split(/\s+/).filter(Boolean) : undefined;
    const argList = argListOf(fun, words ?? itemsOf(given) ?? (given === null ? [] : [given]), args.kwarg);
    const isReboot = reboots ?? isRebootCall(fun, argList);
    const keeping = args.fail_function === undefined ? "fitting" : "all";
    const complaints = new Set<string>();

    function isGood(value: Value): boolean {
      try {
        return value !== false && found.isGood(value);
      } catch (error) {
        complaints.add(`fail_function could not judge a return. ${explain(error)}`);
        return false;
      }
    }

    const judge: Judge = {
      what: fun,
      isReboot,
      returned: ({ host }, value) =>
        succeeded(host) && (value === undefined || isGood(value)) ? "succeeded" : "failed",
      wasRestarted: (answer) => wentDownAsExpected(answer, { ...found, reboots, isReboot }),
    };
    return {
      kind: "change",
      steps: [jobStep(args, found, { fun, argList, keeping, timeout: found.timeout, isReboot })],
      predicted: { result: null, comment: `${fun} would run on '${targetText(args)}'.`, changes: new Map() },
      warnings: words ? ["'arg' is text, so it is split at its blanks. Write it as a list."] : [],
      applied([ran]) {
        const outcome = verdict(args, ran?.jobs?.[0], judge);
        // As in Salt, a function that no host answered has failed, even if none was expected to.
        const wasHeard = outcome.changes.size > 0;
        return { ...outcome, result: wasHeard && outcome.result, comment: [outcome.comment, ...complaints].join("\n") };
      },
    };
  },
});
