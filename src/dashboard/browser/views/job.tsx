// One job: its hosts by status, and for an orchestration its tree.
import { HostGrid } from "../components/host-grid.tsx";
import { JobActions } from "../components/job-actions.tsx";
import { jobDuration, starter } from "../components/job-parts.tsx";
import { JobTree } from "../components/job-tree.tsx";
import { Facts, Heading, Note, Waiting } from "../components/page.tsx";
import { jobLook, Status } from "../components/status.tsx";
import { type JobDetail, MASTER_HOST } from "../data/api.ts";
import type { Update } from "../data/live.ts";
import { link } from "../data/location.ts";
import { changesJobs, useData } from "../data/use-data.ts";
import { dateAndClock } from "../format.ts";
import type { ViewProps } from "./view.ts";

const JobLink = ({ jid }: { jid: string }) => (
  <a href={link(["jobs", jid])}>
    <code>{jid}</code>
  </a>
);

function About({ job }: { job: JobDetail }) {
  const isPlainTarget = job.targetType === "glob" || job.target === MASTER_HOST;
  return (
    <Facts
      facts={{
        Arguments: job.args && <code>{job.args}</code>,
        [isPlainTarget ? "Target" : `Target (${job.targetType})`]: <code>{job.target}</code>,
        Batch: job.batchSizes?.join(", "),
        By: starter(job),
        Started: dateAndClock(job.createdAt),
        Took: jobDuration(job),
        Jid: <code>{job.jid}</code>,
        "Part of": job.parent && <JobLink jid={job.parent} />,
        "Retry of": job.retryOf && <JobLink jid={job.retryOf} />,
      }}
    />
  );
}

export function JobView({ jid, me, query }: ViewProps & { jid: string }) {
  const isStale = (update: Update, job: JobDetail | undefined) =>
    job?.children.length
      ? changesJobs(update)
      : update.stale.includes("jobs") || update.jobs.some((each) => each.jid === jid || each.parent === jid);
  const loaded = useData("GET job", { jid }, isStale);
  const job = loaded.data;
  return (
    <>
      <Heading
        title={job?.fun ?? "Job"}
        trail={[["Jobs", link(["jobs"])]]}
        badge={job && <Status look={jobLook(job)} />}
      >
        {job && (me.may.run || me.may.runRunners) && <JobActions job={job} />}
      </Heading>
      {job ? (
        <>
          <Note text={job.haltCause} />
          <About job={job} />
          <JobTree job={job} />
          <HostGrid job={job} query={query} />
        </>
      ) : (
        <Waiting loaded={loaded} />
      )}
    </>
  );
}
