// A job's hosts as tiles, with those that need attention first.
import { useMemo } from "preact/hooks";
import type { JobDetail, JobHost } from "../data/api.ts";
import { link, offsetOf, oneOf, type Place } from "../data/location.ts";
import { duration } from "../format.ts";
import { Chips, Pager, Search } from "./filters.tsx";
import { StatusBar } from "./job-parts.tsx";
import { Empty } from "./page.tsx";
import { HOST_STATUSES, keysOf, Status, stateSummary } from "./status.tsx";

const PAGE_SIZE = 240;

function Tile({ jid, host: { id, status, cause, states, durationMs } }: { jid: string; host: JobHost }) {
  const look = HOST_STATUSES[status];
  const detail = (status === "ok" || status === "failed") && states ? stateSummary(states) : cause;
  return (
    <li>
      <a class={`tile is-${look.tone}`} href={link(["jobs", jid, id])} title={detail ? `${id}\n${detail}` : id}>
        <b class="clipped">{id}</b>
        <span class="line">
          <Status look={look} />
          <span class="muted end">{duration(durationMs)}</span>
        </span>
        {detail && <span class="cause muted">{detail}</span>}
      </a>
    </li>
  );
}

export function HostGrid({ job, query }: { job: JobDetail; query: Place["query"] }) {
  const status = oneOf(HOST_STATUSES, query.status);
  const search = query.search?.trim().toLowerCase() ?? "";
  const hosts = useMemo(() => {
    const found = job.hosts.filter(({ id }) => id.toLowerCase().includes(search));
    return (status ? [status] : keysOf(HOST_STATUSES)).flatMap((each) => found.filter((host) => host.status === each));
  }, [job, status, search]);
  const offset = offsetOf(query);
  const isSingle = job.hosts.length === 1;
  return (
    <section aria-labelledby="hosts">
      <h2 id="hosts">{isSingle ? "Result" : "Hosts"}</h2>
      {!isSingle && (
        <>
          <StatusBar counts={job.counts} />
          <div class="toolbar">
            <Search label="Search this job's hosts" hint="Search hosts" />
            <Chips label="Filter by status" name="status" looks={HOST_STATUSES} counts={job.counts} />
          </div>
        </>
      )}
      {hosts.length === 0 && <Empty title="No host matches" />}
      <ul class="tiles">
        {hosts.slice(offset, offset + PAGE_SIZE).map((host) => (
          <Tile key={host.id} jid={job.jid} host={host} />
        ))}
      </ul>
      <Pager total={hosts.length} size={PAGE_SIZE} />
    </section>
  );
}
