// A job in a line: its hosts by status, and a table of such lines.
import type { Job, StatusCounts } from "../data/api.ts";
import { link } from "../data/location.ts";
import { duration, number, sum } from "../format.ts";
import { Ago } from "./ago.tsx";
import { Table } from "./page.tsx";
import { HOST_STATUSES, jobLook, keysOf, Status } from "./status.tsx";

/** One failure among thousands must still show. */
const SHARE_MIN = 0.02;

const statusesIn = (counts: StatusCounts) =>
  keysOf(HOST_STATUSES)
    .map((status) => ({ ...HOST_STATUSES[status], count: counts[status] ?? 0 }))
    .filter(({ count }) => count > 0);

export const countsText = (counts: StatusCounts): string =>
  statusesIn(counts)
    .map(({ label, count }) => `${number(count)} ${label.toLowerCase()}`)
    .join(", ");

export function StatusBar({ counts }: { counts: StatusCounts }) {
  const parts = statusesIn(counts);
  const total = sum(parts.map(({ count }) => count));
  return (
    <span class="bar" aria-hidden="true">
      {parts.map(({ label, tone, count }) => (
        <span key={label} class={tone} style={{ flexGrow: Math.max(count / total, SHARE_MIN) * 100 }} />
      ))}
    </span>
  );
}

export const starter = ({ origin, user }: Job): string => (origin ? `${origin.kind} ${origin.name}` : user);

export const jobDuration = (job: Job): string => (job.isOpen ? "" : duration(job.changedAt - job.createdAt));

/** With `host`, each line leads to that host's result. */
export function JobTable({ jobs, host }: { jobs: readonly Job[]; host?: string | undefined }) {
  return (
    <Table
      label="Jobs"
      columns={[host ? "On all hosts" : "Status", "Command", "Target", "Hosts", "By", "Started", "Took"]}
    >
      {jobs.map((job) => (
        <tr key={job.jid}>
          <td>
            <Status look={jobLook(job)} />
          </td>
          <td class="clipped wide" title={`${job.fun} ${job.args}`}>
            <a href={link(["jobs", job.jid, ...(host ? [host] : [])])}>
              <b>{job.fun}</b> <code>{job.args}</code>
            </a>
          </td>
          <td class="clipped" title={job.target}>
            <code>{job.target}</code>
          </td>
          <td class="counts">
            <StatusBar counts={job.counts} />
            {countsText(job.counts)}
          </td>
          <td class="clipped muted">{starter(job)}</td>
          <td class="muted">
            <Ago at={job.createdAt} />
          </td>
          <td class="muted whole">{jobDuration(job)}</td>
        </tr>
      ))}
    </Table>
  );
}
