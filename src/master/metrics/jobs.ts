// The metrics on jobs.

import { counter, gauge } from "../../formats/prometheus.ts";
import { type Tallied, tallied } from "../../host/tally.ts";
import { FINAL_STATUSES, isMasterJob, MASTER_HOST, OPEN_STATUSES } from "../../store/records.ts";
import type { Core } from "../core.ts";
import { ORIGINS, SIDES } from "../jobs/counted.ts";

export const totals =
  (name: Tallied) =>
  (...kinds: string[]) =>
    tallied(name, ...kinds);

/** For a figure of the whole fleet. Of a cluster's masters only the leader gives it, so that sums and alerts are right. */
export const fleetGauge = ({ leads }: Core): typeof gauge => (leads() ? gauge : () => "");

/** By status: how many of the minions' parts in open jobs have it, and since when the oldest has. */
function openParts({ board }: Core): Map<string, { count: number; since: number }> {
  const parts = new Map<string, { count: number; since: number }>(
    OPEN_STATUSES.map((status) => [status, { count: 0, since: Infinity }]),
  );
  for (const open of board.jobs.values()) {
    if (isMasterJob(open.job)) continue;
    for (const { record } of open.hosts.values()) {
      const part = parts.get(record.status);
      if (!part) continue;
      part.count++;
      part.since = Math.min(part.since, record.changedAt);
    }
  }
  return parts;
}

export function jobMetrics(core: Core): string[] {
  const { board, clock } = core;
  const common = fleetGauge(core);
  const age = (since = Infinity) => Math.max(0, Math.round(clock.wallMs() - since)) / 1000;
  const parts = openParts(core);
  const runners = board.jobsOn(MASTER_HOST).flatMap(({ jid }) => board.jobs.get(jid)?.records ?? []);
  const starts = runners.filter(({ status }) => status === "running").map((host) => host.startedAt ?? host.changedAt);
  const byOrigin = { side: SIDES, origin: ORIGINS };
  return [
    common("saltbox_jobs_open", "Jobs that have not finished everywhere, runners included.", () => board.jobs.size),
    common("saltbox_job_hosts_open", "Minions' unfinished parts in jobs.", (status) => parts.get(status)?.count, {
      status: OPEN_STATUSES,
    }),
    common(
      "saltbox_job_hosts_open_oldest_seconds",
      "The longest that one of those parts has had its status.",
      (status) => age(parts.get(status)?.since),
      { status: OPEN_STATUSES },
    ),
    counter(
      "saltbox_jobs_submitted_total",
      "Jobs that the master handed out, which leaves out those that a minion started by itself.",
      totals("jobs_submitted"),
      byOrigin,
    ),
    counter(
      "saltbox_job_hosts_finished_total",
      "Hosts' parts in jobs, by how they ended.",
      totals("job_hosts_finished"),
      {
        ...byOrigin,
        status: FINAL_STATUSES,
      },
    ),
    counter("saltbox_job_hosts_failed_total", "Returns with a non-zero retcode.", totals("job_hosts_failed"), byOrigin),
    common("saltbox_runners_running", "Runner and wheel jobs that are running.", () => starts.length),
    common("saltbox_runners_waiting", "Those that have yet to start.", () => runners.length - starts.length),
    common("saltbox_runner_oldest_seconds", "How long the oldest has been running.", () => age(Math.min(...starts))),
  ];
}
