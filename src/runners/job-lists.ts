// Runners that list jobs.

import { fnmatch } from "../formats/fnmatch.ts";
import { partsOfTag } from "../formats/state-tag.ts";
import { stampOf } from "../host/clock.ts";
import { isFinal, type StoredJob } from "../store/records.ts";
import { arg } from "../value/arg.ts";
import { decodeDict } from "../value/codec.ts";
import { jidAt } from "../value/jid.ts";
import { str } from "../value/repr.ts";
import { type Dict, dict, equals, isDict, type Value } from "../value/value.ts";
import { defineDirectRunner, type RunnerContext } from "./declare.ts";
import {
  display_progress,
  ext_source,
  hasReturned,
  jobSummary,
  jobWithResults,
  originOf,
  runnerFields,
  shownId,
  shownTarget,
  startTime,
} from "./job-views.ts";

const PAGE = 500;

/** A time with no zone is in UTC, as jids are. */
const timeArg = (doc: string) =>
  arg
    .custom(doc, "a time such as '2026-01-31 19:00' or '2026, Jan 31 19:00'", (value) => {
      const text = str(value)
        .trim()
        .replace(/^(\d{4}), (\w{3} \d\d?)/, "$2 $1")
        .replace(/(\d)T(\d)/, "$1 $2");
      const ms = Date.parse(/:\d\d.*(?:Z|UTC|GMT|[+-]\d\d:?\d\d)$/.test(text) ? text : `${text} UTC`);
      return /\d{4}/.test(text) && Number.isFinite(ms) ? ms : undefined;
    })
    .optional();

/** As in Salt, several globs may also be one text with commas between. */
const globsArg = (doc: string) =>
  arg
    .custom(doc, "a glob or a list of globs", (value) =>
      arg
        .strings(doc)
        .parts.convert(value)
        ?.flatMap((text) => text.split(",").map((glob) => glob.trim())),
    )
    .optional();

const outputter = arg.string("The outputter to print the result with.").optional();
const metadata = arg.dict("Only jobs whose metadata has any of these values.").optional();
const functions = globsArg("Only jobs whose function matches.");
const targets = globsArg("Only jobs whose target, as it was typed, matches.");

interface Filter {
  readonly metadata?: Dict | undefined;
  readonly functions?: readonly string[] | undefined;
  readonly targets?: readonly string[] | undefined;
  readonly from?: number | undefined;
  readonly until?: number | undefined;
}

function fits(context: RunnerContext, { job, call }: StoredJob, { metadata, functions, targets }: Filter): boolean {
  const anyMatch = (texts: readonly string[], globs: readonly string[] | undefined) =>
    !globs || globs.some((glob) => texts.some((text) => fnmatch(text, glob)));
  if (!anyMatch([job.fun], functions) || !anyMatch([shownTarget(context, job)].flat(), targets)) return false;
  if (!metadata) return true;
  const own = decodeDict(call).get("metadata");
  return isDict(own) && [...metadata].some(([key, value]) => own.has(key) && equals(own.get(key) ?? null, value));
}

/** Newest first. It reads no further than it must. */
async function newestJobs(
  context: RunnerContext,
  filter: Filter,
  count = Number.POSITIVE_INFINITY,
): Promise<StoredJob[]> {
  const found: StoredJob[] = [];
  const oldest = filter.from === undefined ? "" : jidAt(filter.from);
  for (let before = filter.until === undefined ? undefined : jidAt(filter.until + 1); ; ) {
    const page = (await context.master.call("jobs.list", { before, limit: Math.min(PAGE, Math.max(count, 50)) }))
      .result;
    found.push(...page.filter((stored) => stored.job.jid >= oldest && fits(context, stored, filter)));
    before = page.at(-1)?.job.jid;
    if (before === undefined || before < oldest || found.length >= count) return found.slice(0, count);
  }
}

export const list_jobs = defineDirectRunner({
  doc: "List the jobs in the store, by jid.",
  example: "search_function='state.*' start_time='2026-01-31 19:00'",
  args: {
    ext_source,
    outputter,
    search_metadata: metadata,
    search_function: functions,
    search_target: targets,
    start_time: timeArg("Only jobs made at or after this time."),
    end_time: timeArg("Only jobs made at or before this time."),
    display_progress,
    limit: arg.integer("Only the newest so many.", 1).optional(),
  },
  async run(args, context) {
    context.outputter = args.outputter;
    const { search_metadata: metadata, search_function: functions, search_target: targets } = args;
    const jobs = await newestJobs(
      context,
      { metadata, functions, targets, from: args.start_time, until: args.end_time },
      args.limit,
    );
    return new Map(jobs.reverse().map((stored) => [stored.job.jid, jobSummary(context, stored)]));
  },
});

export const list_jobs_filter = defineDirectRunner({
  doc: "List the newest jobs, oldest first.",
  example: "50",
  args: {
    count: arg.integer("How many.", 1),
    filter_find_job: arg.boolean("Either value does the same, since saltbox never polls with find_job.").default(true),
    ext_source,
    outputter,
    display_progress,
  },
  async run({ count, outputter }, context) {
    context.outputter = outputter;
    return (await newestJobs(context, {}, count))
      .reverse()
      .map((stored) => jobSummary(context, stored).set("JID", stored.job.jid));
  },
});

export const last_run = defineDirectRunner({
  doc: "Show the newest job that fits, with its returns, or False if there is none.",
  example: "function=state.apply",
  args: { ext_source, outputter, metadata, function: functions, target: targets, display_progress },
  async run(args, context) {
    context.outputter = args.outputter;
    const [last] = await newestJobs(
      context,
      { metadata: args.metadata, functions: args.function, targets: args.target },
      1,
    );
    return last ? new Map([[last.job.jid, await jobWithResults(context, last.job.jid)]]) : false;
  },
});

export const active = defineDirectRunner({
  doc: "List the jobs that have not finished everywhere. `Pending` has the hosts that are neither running nor done.",
  args: { display_progress },
  async run(_, context) {
    const entries = (await context.master.call("jobs.open", undefined)).result.map((detail): [Value, Value] => {
      const hosts = detail.hosts.map((host) => ({ ...host, minion: shownId(context, host.minion) }));
      const running = hosts.filter(({ status }) => status === "running");
      const pending = hosts.filter((host) => !isFinal(host) && host.status !== "running");
      const summary = jobSummary(context, detail)
        .set(
          "Running",
          running.map(({ minion, pid }) => new Map([[minion, pid ?? null]])),
        )
        .set(
          "Returned",
          hosts.filter(hasReturned).map(({ minion }) => minion),
        )
        .set("Pending", new Map(pending.map(({ minion, status }) => [minion, status])));
      return [detail.job.jid, summary];
    });
    return new Map(entries);
  },
});

/** A state's tag, as `salt.state deploy`. */
function stepText(tag: string): string {
  const { fun, id } = partsOfTag(tag);
  return `${fun} ${id}`;
}

export const master = defineDirectRunner({
  doc: "List the runners that the master is running, each with the step that it is at and the jobs that it started.",
  args: {},
  run: async (_, context) =>
    (await context.master.call("runners.list", undefined)).result.map((runner) => {
      const { job, hosts, step, master, children = [] } = runner;
      const progress = dict({
        _stamp: stampOf(job.createdAt),
        start_time: startTime(job.jid),
        status: hosts[0]?.status,
        master,
        pid: hosts[0]?.pid ?? null,
        step: step === undefined ? null : stepText(step),
        children: [...children],
        parent: job.lineage?.at(-1),
        origin: originOf(job),
      });
      return new Map([...runnerFields(runner), ...progress]);
    }),
});
