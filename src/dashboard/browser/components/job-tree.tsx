// An orchestration: its steps, the jobs that each started, and theirs.
import type { JobDetail, JobNode } from "../data/api.ts";
import { link } from "../data/location.ts";
import { duration } from "../format.ts";
import { countsText, StatusBar } from "./job-parts.tsx";
import { Note } from "./page.tsx";
import { jobLook, STATE_RESULTS, Status } from "./status.tsx";

function Branch({ job }: { job: JobNode }) {
  return (
    <li>
      <div class="line">
        <Status look={jobLook(job)} />
        <a class="clipped" href={link(["jobs", job.jid])}>
          <b>{job.fun}</b> <code>{job.args}</code>
        </a>
        <span class="clipped muted">
          on <code>{job.target}</code>
        </span>
        <span class="counts end">
          <StatusBar counts={job.counts} />
          {countsText(job.counts)}
        </span>
      </div>
      <Branches jobs={job.children} />
    </li>
  );
}

const Branches = ({ jobs }: { jobs: readonly JobNode[] }) =>
  jobs.length === 0 ? null : (
    <ul>
      {jobs.map((job) => (
        <Branch key={job.jid} job={job} />
      ))}
    </ul>
  );

export function JobTree({ job: { steps, children, isTreeCut } }: { job: JobDetail }) {
  if (steps.length + children.length === 0) return null;
  const inSteps = new Set(steps.flatMap(({ jids }) => jids));
  const loose = children.filter(({ jid }) => !inSteps.has(jid)).map((job) => <Branch key={job.jid} job={job} />);
  // While it runs, the jobs without a step are those of the steps that are over.
  const isRunning = steps.some(({ result }) => result === "running");
  return (
    <section aria-labelledby="steps">
      <h2 id="steps">{steps.length > 0 ? "Steps" : "Jobs that it started"}</h2>
      <ul class="card tree">
        {isRunning && loose}
        {steps.map((step, index) => (
          <li key={index}>
            <div class="line">
              <Status look={STATE_RESULTS[step.result]} />
              <b class="clipped">{step.id}</b>
              <code class="muted">{step.fun}</code>
              <span class="muted end">{duration(step.durationMs)}</span>
            </div>
            {step.result === "failed" && <p class="comment">{step.comment}</p>}
            <Branches jobs={children.filter(({ jid }) => step.jids.includes(jid))} />
          </li>
        ))}
        {!isRunning && loose}
      </ul>
      {isTreeCut && <Note text="The tree is too large to show whole. Open a job to see those below it." />}
    </section>
  );
}
