// What `salt.state` and `salt.function` share: the job on the targeted hosts, and the verdict on it.
import { limits } from "../../config/limits.ts";
import { masterKeys } from "../../config/master.ts";
import type { Outcome, StateContext } from "../../declare/state.ts";
import type { Step } from "../../declare/steps.ts";
import type { Status } from "../../store/records.ts";
import { TARGET_TYPES } from "../../target/index.ts";
import { type ArgValues, arg } from "../../value/arg.ts";
import { encode } from "../../value/codec.ts";
import { str } from "../../value/repr.ts";
import { type Dict, dict, itemsOf, type Value } from "../../value/value.ts";
import type { HostAnswer, JobAnswers, JobsRequest } from "../../wire/blocking-master.ts";
import { hostValue } from "../../wire/host-result.ts";
import { namesArg } from "../state/args.ts";
import { awaitedStarts, restartNote } from "./restarts.ts";
import { operatorOf } from "./step.ts";

const NO_SSH = "saltbox reaches hosts only through their minions.";

export const rolloutArgs = {
  tgt: arg.custom("The hosts.", "a target or a list of ids", (value) =>
    itemsOf(value) ? itemsOf(value)?.map(str) : arg.string("").parts.convert(value),
  ),
  tgt_type: arg.oneOf("How `tgt` is read.", TARGET_TYPES).default("glob"),
  expect_minions: arg.boolean("Fail if a targeted host is offline or unreachable.").default(true),
  fail_minions: namesArg("Hosts whose failure does not count.").default([]),
  allow_fail: arg.integer("How many other hosts may fail.", 0).default(0),
  timeout: arg.number("Seconds to wait for a host that is unreachable. One that is running is waited for.").optional(),
  batch: arg.string("Hosts at a time: a count, a percentage, or waves such as 1,10%.").optional(),
  batch_wait: arg.number("Seconds that a finished host keeps its place in the batch.").default(0),
  subset: arg.integer("Only so many of the hosts, picked at random.", 1).optional(),
  failhard: arg
    .boolean("Stop the batch once more than `allow_fail` hosts failed, and the run if the step did.")
    .optional(),
  reboots: arg.boolean("Whether the hosts may restart during the job. By default, the steps show that.").optional(),
  ret: namesArg("Returners for the job.").default([]),
  ret_config: arg.string("The returners' alternative configuration.").optional(),
  ret_kwargs: arg.dict("Settings for the returners.").optional(),
  ssh: arg.unsupported(NO_SSH),
  roster: arg.unsupported(NO_SSH, null),
};

type RolloutArgs = ArgValues<typeof rolloutArgs>;

export const observeRollout = (context: StateContext) => ({
  operator: operatorOf(context),
  timeout: masterKeys.timeout.read("timeout", context.config.options.get("timeout") || null),
  failhard: context.config.failhard,
  awaitedStarts: awaitedStarts(context.upcoming ?? []),
});

export type Surroundings = ReturnType<typeof observeRollout>;

interface Call {
  readonly fun: string;
  readonly argList: Value[];
  readonly keeping: JobsRequest["keeping"];
  /** The seconds to wait for an unreachable host, if the step names none. */
  readonly timeout: number;
  readonly isReboot?: boolean;
}

export function jobStep(
  args: RolloutArgs,
  found: Surroundings,
  { fun, argList, keeping, timeout, isReboot }: Call,
): Step {
  const { tgt, tgt_type, batch, subset, ret, ret_config, ret_kwargs } = args;
  const targetType = tgt_type === "glob" && typeof tgt !== "string" ? "list" : tgt_type;
  const failuresMax = (args.failhard ?? found.failhard) ? args.allow_fail + 1 : undefined;
  const mayGoDown = args.reboots === false ? undefined : args.reboots || isReboot || [...found.awaitedStarts];
  const stops = { failuresMax, mayFail: args.fail_minions, mayGoDown };
  const request = {
    fun,
    target: targetType === "list" && typeof tgt === "string" ? tgt.split(/[,\s]+/).filter(Boolean) : tgt,
    targetType,
    timeoutMs: Math.min((args.timeout || timeout) * 1000, limits.openJobMsMax),
    subset,
    batch: batch === undefined ? undefined : { sizes: batch, waitMs: args.batch_wait * 1000, ...stops },
    body: encode(dict({ arg: argList, ret: ret.join(",") || undefined, ret_config, ret_kwargs })),
  };
  return { op: "jobs", operator: found.operator, keeping, requests: [request] };
}

export const targetText = ({ tgt }: RolloutArgs): string => [tgt].flat().join(",");

/** A host without a return has its status, unless it restarted as expected. */
type Fate =
  Exclude<Status, "returned"> | "succeeded" | "changed" | "would change" | "unchanged" | "restarted" | "failed";

const SOUND: readonly Fate[] = ["succeeded", "changed", "would change", "unchanged", "restarted"];
const ABSENT: readonly Fate[] = ["offline", "unreachable", "sent", "expired"];

export interface Judge {
  /** The job, as it opens a sentence. */
  readonly what: string;
  /** The `out` of the changes. */
  readonly outputter?: string;
  /** The job restarts every host that runs it, even one that returns first. */
  readonly isReboot: boolean;
  /** `value` is undefined for a return that was left out. */
  returned(answer: HostAnswer, value: Value | undefined): Fate;
  wasRestarted(answer: HostAnswer): boolean;
}

export function verdict(args: RolloutArgs, answers: JobAnswers | undefined, judge: Judge): Outcome {
  const { jid, hosts = [], notices = [] } = answers ?? {};
  if (jid === undefined) {
    const comment = [`No minion matches the target '${targetText(args)}'.`, ...notices].join("\n");
    return { result: !args.expect_minions, comment, changes: new Map() };
  }
  const judged = hosts.map((answer) => judgeHost(jid, answer, judge)).sort((a, b) => (a.id < b.id ? -1 : 1));
  const isMissed = (fate: Fate) => !args.expect_minions && ABSENT.includes(fate);
  const unsound = judged.filter(({ fate }) => !SOUND.includes(fate));
  const counted = unsound.filter(({ id, fate }) => !args.fail_minions.includes(id) && !isMissed(fate));
  // A job that was stopped is not a few hosts' bad luck, which is what `allow_fail` is for.
  const wasStopped = counted.some(({ fate }) => fate === "skipped" || fate === "cancelled");
  const hasFailed = wasStopped || counted.length > args.allow_fail;

  const shown = judged.filter(({ fate }) => fate !== "unchanged" && !isMissed(fate));
  const ret: Dict = new Map(shown.map(({ id, value }) => [id, value]));
  const tally = `${judge.what} succeeded on ${judged.length - unsound.length} of ${judged.length} host(s)`;
  const byFate = Map.groupBy(judged, ({ fate }) => fate);
  const comment = [
    unsound.length > 0 && !hasFailed ? `${tally}, which the step allows.` : `${tally}.`,
    ...Array.from(byFate, ([fate, alike]) => `${labelOf(fate)}: ${alike.map(({ id }) => id).join(", ")}`),
    ...notices,
  ].join("\n");
  const restarted = judged.filter(({ fate }) => fate === "restarted" || (judge.isReboot && fate === "succeeded"));
  return {
    result: hasFailed ? false : byFate.has("would change") ? null : true,
    comment,
    changes: ret.size > 0 ? dict({ out: judge.outputter, ret }) : new Map(),
    jid,
    note: restartNote(
      jid,
      restarted.map(({ id }) => id),
    ),
  };
}

const labelOf = (fate: Fate): string =>
  fate === "sent" ? "No response" : fate.replace(/^./, (first) => first.toUpperCase());

function judgeHost(jid: string, answer: HostAnswer, judge: Judge): { id: string; fate: Fate; value: Value } {
  const { host, body, omitted } = answer;
  const { minion: id, status } = host;
  if (omitted) {
    const value = `The return is left out for its size. See: saltbox runner jobs.lookup_jid ${jid}`;
    return { id, fate: judge.returned(answer, undefined), value };
  }
  const value = hostValue(jid, host, body);
  if (status === "returned") return { id, fate: judge.returned(answer, value), value };
  if (!judge.wasRestarted(answer)) return { id, fate: status, value };
  const [, ...remains] = str(value).split("\n");
  return { id, fate: "restarted", value: ["The host went down during the job, as expected.", ...remains].join("\n") };
}
