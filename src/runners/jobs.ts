// Runners about one job.
import { type HostRecord, isFinal, MASTER_HOST, noSuchJob, SALT_JOURNAL, succeeded } from "../store/records.ts";
import { arg } from "../value/arg.ts";
import { type Dict, dict } from "../value/value.ts";
import { remainsOf } from "../wire/host-result.ts";
import type { JobDetail } from "../wire/operations.ts";
import { byMinion, defineDirectRunner } from "./declare.ts";
import {
  childrenOf,
  display_progress,
  ext_source,
  hasReturned,
  hostResults,
  jid,
  jobDetail,
  jobWithResults,
  originOf,
  shownId,
  shownResults,
} from "./job-views.ts";

const example = "20260101120000000000";

export const lookup_jid = defineDirectRunner({
  doc: "Show what each host returned for a job.",
  example,
  args: {
    jid,
    ext_source,
    returned: arg.boolean("Include the hosts that returned.").default(true),
    missing: arg.boolean("Include the hosts that did not, with the reason.").default(false),
    display_progress,
  },
  async run({ jid, returned, missing }, context) {
    const detail = (await context.master.call("jobs.get", { jid })).result;
    if (!detail) {
      // Scripts written for Salt expect an empty mapping.
      context.notice(noSuchJob(jid).message);
      context.retcode = 1;
      return new Map();
    }
    const results = await shownResults(context, detail);
    const left = results.filter((host) => !hasReturned(host)).length;
    if (left > 0 && !missing) context.notice(`${left} host(s) gave no return. See: saltbox runner jobs.status ${jid}`);
    context.outputter = results.find((host) => host.outputter)?.outputter;
    const shown = results.filter((host) => (hasReturned(host) ? returned : missing));
    return byMinion(shown, (host) => host.value());
  },
});

export const list_job = defineDirectRunner({
  doc: "Show a job: what was asked, of which hosts, and what they returned.",
  example,
  args: { jid, ext_source, display_progress },
  run: async ({ jid }, context) => new Map([["jid", jid], ...(await jobWithResults(context, jid))]),
});

export const print_job = defineDirectRunner({
  doc: "Show what list_job does, under the job's id.",
  example,
  args: { jid, ext_source },
  run: async ({ jid }, context) => new Map([[jid, await jobWithResults(context, jid)]]),
});

export const exit_success = defineDirectRunner({
  doc: "Say for each host of a job whether it returned, and succeeded.",
  example,
  args: { jid, ext_source },
  async run({ jid }, context) {
    const { hosts } = await jobDetail(context, jid);
    return byMinion(
      hosts.map((host) => ({ ...host, minion: shownId(context, host.minion) })),
      succeeded,
    );
  },
});

const timeText = (ms: number | undefined) => (ms === undefined ? undefined : new Date(ms).toISOString());

const statusOf = (host: HostRecord, detail: JobDetail): Dict =>
  dict({
    status: host.status,
    cause: host.cause || undefined,
    retcode: hasReturned(host) ? host.retcode : undefined,
    pid: host.pid,
    kind: host.journalId === SALT_JOURNAL ? "salt" : undefined,
    sent: timeText(host.sentAt),
    started: timeText(host.startedAt),
    [isFinal(host) ? "finished" : "since"]: timeText(host.changedAt),
    origin: originOf(detail.job),
    parent: detail.job.lineage?.at(-1),
    children: childrenOf(detail),
  });

export const status = defineDirectRunner({
  doc: "Show each host's status for a job, with its cause and times. A job that was cut off shows what it had done.",
  example,
  args: { jid },
  async run({ jid }, context) {
    const detail = await jobDetail(context, jid);
    const { hosts } = detail;
    if (!hosts.some((host) => host.hasBody && !hasReturned(host)))
      return byMinion(hosts, (host) => statusOf(host, detail));
    return byMinion(await hostResults(context, jid), (host) => {
      if (hasReturned(host) || !host.hasBody) return statusOf(host, detail);
      const { stderr, output, states } = remainsOf(host.body);
      return statusOf(host, detail).set("output", output).set("stderr", stderr).set("finished_states", new Map(states));
    });
  },
});

export const watch = defineDirectRunner({
  doc: "Follow a job as `saltbox run` does: print each host's result, and wait for those still to come.",
  example,
  args: { jid },
  async run({ jid }, context) {
    await jobDetail(context, jid);
    context.retcode = Number(!(await context.attend(jid)));
    return undefined;
  },
});

export const cancel = defineDirectRunner({
  doc: "Cancel a job: hosts that have not started it never will, and it is ended on those that run it. So are the jobs that it started.",
  example,
  args: { jid },
  async run({ jid }, context) {
    const before = (await jobDetail(context, jid)).hosts.filter((host) => !isFinal(host));
    const { wasOpen } = (await context.master.call("jobs.cancel", { jid })).result;
    if (!wasOpen) context.notice(`Job ${jid} had already finished on every host.`);
    return byMinion(before, ({ minion, status }) =>
      status === "unreachable" && minion !== MASTER_HOST ? "to be cancelled when it is back" : "cancelling",
    );
  },
});
