// The jobs that run on this minion.
import { constants } from "node:os";
import type { Context } from "../../declare/context.ts";
import { defineFunction } from "../../declare/function.ts";
import { fnmatch } from "../../formats/fnmatch.ts";
import { arg } from "../../value/arg.ts";
import { str } from "../../value/repr.ts";
import { type Dict, dict, isDict, itemsOf } from "../../value/value.ts";

const { SIGTERM, SIGKILL } = constants.signals;
const jid = arg.string("The job's id.");

/** All but the job that is asking. With no minion to ask, there are none. */
const otherJobs = ({ site, job }: Context): Dict[] =>
  (itemsOf(site.master?.request("minion.running")) ?? [])
    .filter(isDict)
    .filter((other) => other.get("jid") !== job.jid);

function signal({ site }: Context, jid: string, signal: number): string {
  const pid = site.master?.request("minion.signal", dict({ jid, signal })) ?? null;
  return pid === null ? "" : `Signal ${signal} sent to job ${jid} at pid ${str(pid)}`;
}

const signalAll = (context: Context, number: number): string[] =>
  otherJobs(context).map((job) => signal(context, str(job.get("jid") ?? ""), number));

export const running = defineFunction({
  doc: "List the jobs that are running on the minion.",
  args: {},
  run: (_, context) => otherJobs(context),
});

export const is_running = defineFunction({
  doc: "List the running jobs whose function matches a glob.",
  example: "'state.*'",
  args: { fun: arg.string("The glob.") },
  run: ({ fun }, context) => otherJobs(context).filter((job) => fnmatch(str(job.get("fun") ?? ""), fun)),
});

export const find_job = defineFunction({
  doc: "Describe one job if it is running; otherwise return an empty mapping.",
  example: "20260101120000000000",
  args: { jid },
  run: ({ jid }, context) => otherJobs(context).find((job) => job.get("jid") === jid) ?? new Map(),
});

export const signal_job = defineFunction({
  doc: "Send a signal to a job and its commands. After SIGTERM, whatever is left gets SIGKILL two seconds later.",
  example: "20260101120000000000 15",
  args: { jid, sig: arg.integer("The signal's number.", 1, 64) },
  run: ({ jid, sig }, context) => signal(context, jid, sig),
});

export const term_job = defineFunction({
  doc: "End a job and its commands with SIGTERM, and whatever is left two seconds later with SIGKILL.",
  example: "20260101120000000000",
  args: { jid },
  run: ({ jid }, context) => signal(context, jid, SIGTERM),
});

export const kill_job = defineFunction({
  doc: "End a job and its commands with SIGKILL.",
  example: "20260101120000000000",
  args: { jid },
  run: ({ jid }, context) => signal(context, jid, SIGKILL),
});

export const term_all_jobs = defineFunction({
  doc: "Do what term_job does to every running job.",
  args: {},
  run: (_, context) => signalAll(context, SIGTERM),
});

export const kill_all_jobs = defineFunction({
  doc: "Do what kill_job does to every running job.",
  args: {},
  run: (_, context) => signalAll(context, SIGKILL),
});
