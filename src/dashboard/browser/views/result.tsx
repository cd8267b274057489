// What one job did on one host.
import { JobActions } from "../components/job-actions.tsx";
import { Output } from "../components/output.tsx";
import { Empty, Facts, Heading, Note, Waiting } from "../components/page.tsx";
import { StateList } from "../components/state-list.tsx";
import { HOST_STATUSES, Status } from "../components/status.tsx";
import { TimeChart } from "../components/time-chart.tsx";
import { type HostReturn, MASTER_HOST } from "../data/api.ts";
import { link, type Place } from "../data/location.ts";
import { useData } from "../data/use-data.ts";
import { dateAndClock, duration, plural } from "../format.ts";
import type { ViewProps } from "./view.ts";

const AWAITED = ["queued", "sent", "running", "unreachable"];

function Returned({ result, query }: { result: HostReturn; query: Place["query"] }) {
  const { job, results, resultsLeftOut } = result;
  const hasText = [result.value, result.output, result.stderr].some((each) => each?.text);
  return (
    <>
      <Note text={result.cause} />
      <Facts
        facts={{
          Command: <code>{`${job.fun} ${job.args}`}</code>,
          Started: result.startedAt !== undefined && dateAndClock(result.startedAt),
          Took: duration(result.durationMs),
          "Return code": result.retcode,
          Mode: result.states?.isDryRun && "Dry run: nothing was changed",
        }}
      />
      {resultsLeftOut > 0 && <Note text={`For size, this leaves out ${plural(resultsLeftOut, "state")}.`} />}
      {results && (
        <div class="with-aside">
          <StateList states={results} query={query} />
          <TimeChart states={results} />
        </div>
      )}
      <Output title="Return" text={result.value} />
      <Output title="The end of its output" text={result.output} />
      <Output title="The end of its stderr" text={result.stderr} />
      {!results &&
        !hasText &&
        (AWAITED.includes(result.status) ? (
          <Empty title="No return yet">It will appear here when it comes.</Empty>
        ) : (
          <Empty title="No output" />
        ))}
    </>
  );
}

export function ResultView({ jid, host, me, query }: ViewProps & { jid: string; host: string }) {
  const loaded = useData(
    "GET return",
    { jid, host },
    ({ jobs, stale }, known) =>
      known?.job.isOpen !== false && (stale.includes("jobs") || jobs.some((job) => job.jid === jid)),
  );
  const result = loaded.data;
  return (
    <>
      <Heading
        title={host}
        trail={[
          ["Jobs", link(["jobs"])],
          [result?.job.fun ?? jid, link(["jobs", jid])],
        ]}
        badge={result && <Status look={HOST_STATUSES[result.status]} />}
      >
        {host !== MASTER_HOST && (
          <a class="button" href={link(["fleet", host])}>
            About this host
          </a>
        )}
        {result && result.status !== "ok" && (me.may.run || me.may.runRunners) && <JobActions job={result.job} />}
      </Heading>
      {result ? <Returned result={result} query={query} /> : <Waiting loaded={loaded} />}
    </>
  );
}
