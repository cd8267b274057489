// The schedules of the master or of one host, and the jobs that schedules have started.
import { useEffect, useState } from "preact/hooks";
import { Disclosure } from "../components/disclosure.tsx";
import { JobList } from "../components/job-list.tsx";
import { Output } from "../components/output.tsx";
import { Alert, Empty, Heading, Note } from "../components/page.tsx";
import { type Look, Status } from "../components/status.tsx";
import { request, type Schedule, type Schedules } from "../data/api.ts";
import { go, link } from "../data/location.ts";
import { useAction } from "../data/use-data.ts";
import type { ViewProps } from "./view.ts";

const JOBS_PAGE_SIZE = 20;

function lookOf({ error, isEnabled }: Schedule): Look {
  if (error) return { label: "Broken", tone: "bad", shape: "cross" };
  return isEnabled
    ? { label: "Enabled", tone: "good", shape: "dot" }
    : { label: "Disabled", tone: "quiet", shape: "dash" };
}

function ScheduleRow({ schedule }: { schedule: Schedule }) {
  const summary = (
    <>
      <Status look={lookOf(schedule)} />
      <b class="clipped">{schedule.name}</b>
      <code class="clipped muted">{schedule.fun}</code>
      <code class="clipped end">{schedule.when}</code>
    </>
  );
  return (
    <Disclosure summary={summary} startsOpen={Boolean(schedule.error)}>
      <Note text={schedule.error} />
      <Output text={schedule.definition} />
    </Disclosure>
  );
}

/** Asking a host is a job, so this asks once and does not follow. */
function ScheduleList({ host }: { host: string | undefined }) {
  const [answer, setAnswer] = useState<Schedules>();
  const { error, perform } = useAction();
  const load = () => perform(async () => setAnswer(await request("POST schedules", { host })));
  useEffect(() => void load(), []);
  const problem = error ?? answer?.cause;
  if (problem)
    return (
      <>
        <Alert text={problem} />
        <button type="button" onClick={load}>
          Ask again
        </button>
      </>
    );
  if (!answer) return <p class="loading">Loading…</p>;
  if (answer.schedules.length === 0)
    return (
      <Empty title="No schedules">
        Add one with <code>saltbox {host ? "run HOST" : "runner"} schedule.add NAME function=… minutes=30</code>.
      </Empty>
    );
  return (
    <>
      {!answer.isEnabled && <Note text="The scheduler is disabled here, so none of these runs." />}
      <div class="card">
        {answer.schedules.map((schedule) => (
          <ScheduleRow key={schedule.name} schedule={schedule} />
        ))}
      </div>
    </>
  );
}

export function SchedulesView({ me, query: { host, before } }: ViewProps) {
  const choose = (event: Event & { currentTarget: HTMLFormElement }) => {
    event.preventDefault();
    go(link(["schedules"], { host: String(new FormData(event.currentTarget).get("host")).trim() }));
  };
  return (
    <>
      <Heading title="Schedules" badge={<span class="muted">on {host ?? "the master"}</span>} />
      <form class="toolbar" onSubmit={choose}>
        <input key={host} class="search" name="host" aria-label="Host" placeholder="A host's id" defaultValue={host} />
        <button type="submit">Show</button>
        {host && <a href={link(["schedules"])}>The master's schedules</a>}
      </form>
      {host || me.may.readMasterSchedules ? (
        <ScheduleList key={host} host={host} />
      ) : (
        <Empty title="Name a host">You may not read the master's own schedules.</Empty>
      )}
      <h2>Scheduled runs {host ? `on ${host}` : "across the fleet"}</h2>
      <JobList
        query={{ origin: "schedule", host, before, limit: JOBS_PAGE_SIZE }}
        empty={<Empty title="No scheduled run is on record" />}
      />
    </>
  );
}
