// The live list of jobs.
import { Chips, Choice, Search } from "../components/filters.tsx";
import { JobList } from "../components/job-list.tsx";
import { Empty, Heading } from "../components/page.tsx";
import { HOST_STATUSES } from "../components/status.tsx";
import { link, oneOf } from "../data/location.ts";
import type { ViewProps } from "./view.ts";

const JOB_STATUSES = {
  open: HOST_STATUSES.running,
  failed: { ...HOST_STATUSES.failed, label: "Failed or incomplete" },
  ok: HOST_STATUSES.ok,
};

const ORIGINS = {
  user: "By users",
  schedule: "By schedules",
  reaction: "By reactions",
  startup: "At start-up",
  peer: "By peers",
};

export function JobsView({ me, query }: ViewProps) {
  const filters = {
    search: query.search,
    status: oneOf(JOB_STATUSES, query.status),
    origin: oneOf(ORIGINS, query.origin),
    before: query.before,
  };
  const empty = Object.values(filters).some(Boolean) ? (
    <Empty title="No job matches">
      <a href={link(["jobs"])}>Show all jobs</a>
    </Empty>
  ) : (
    <Empty title="No jobs yet">
      Jobs appear here as they start, whoever starts them. {me.may.run && <a href={link(["run"])}>Run one</a>}
    </Empty>
  );
  return (
    <>
      <Heading title="Jobs" badge={!me.may.readJobs && <span class="muted">Only your own</span>} />
      <div class="toolbar">
        <Search label="Search jobs" hint="Search function, target, user or jid" />
        <Chips label="Filter by status" name="status" looks={JOB_STATUSES} />
        <Choice label="Started by" name="origin" choices={{ "": "By anything", ...ORIGINS }} />
      </div>
      <JobList query={filters} empty={empty} />
    </>
  );
}
