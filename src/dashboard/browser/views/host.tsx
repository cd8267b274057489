// One host: what is known of it, and its jobs.
import { Ago } from "../components/ago.tsx";
import { Disclosure } from "../components/disclosure.tsx";
import { Labels, LastResult, systemOf } from "../components/host-parts.tsx";
import { JobList } from "../components/job-list.tsx";
import { Output } from "../components/output.tsx";
import { Empty, Facts, Heading, Note, Waiting } from "../components/page.tsx";
import { PRESENCES, Status } from "../components/status.tsx";
import type { HostDetail } from "../data/api.ts";
import { link } from "../data/location.ts";
import { useData } from "../data/use-data.ts";
import { duration } from "../format.ts";
import type { ViewProps } from "./view.ts";

const JOBS_PAGE_SIZE = 20;
const SKEW_SHOWN_MS_MIN = 2000;

function About({ host }: { host: HostDetail }) {
  const isAway = host.presence !== "connected";
  const skewMs = host.clockSkewMs ?? 0;
  return (
    <>
      {isAway && <Note text={host.closeReason && `It has no link: ${host.closeReason}.`} />}
      <Facts
        facts={{
          "Last state run": <LastResult host={host} />,
          Ran: host.lastRun && <Ago at={host.lastRun.at} />,
          "Last seen": isAway && host.lastSeenAt !== undefined && <Ago at={host.lastSeenAt} />,
          Address: host.address,
          System: [systemOf(host), host.grains.cpuarch].filter(Boolean).join(", "),
          Minion: host.kind === "salt" ? "Salt" : "saltbox",
          Version: host.version,
          Clock:
            Math.abs(skewMs) >= SKEW_SHOWN_MS_MIN && `${duration(Math.abs(skewMs))} ${skewMs > 0 ? "fast" : "slow"}`,
          Labels: Object.keys(host.labels).length > 0 && <Labels host={host} />,
        }}
      />
      {host.allGrains && (
        <div class="card">
          <Disclosure summary={<b>Grains</b>}>
            <Output text={host.allGrains} />
          </Disclosure>
        </div>
      )}
    </>
  );
}

export function HostView({ id, me, query }: ViewProps & { id: string }) {
  const loaded = useData("GET host", { id }, ({ stale }) => stale.includes("fleet"));
  const host = loaded.data;
  return (
    <>
      <Heading
        title={id}
        trail={[["Fleet", link(["fleet"])]]}
        badge={host && <Status look={PRESENCES[host.presence]} />}
      >
        {host && me.may.run && (
          <>
            <a class="button" href={link(["schedules"], { host: id })}>
              Schedules
            </a>
            <a class="button primary" href={link(["run"], { target: id, type: "list" })}>
              Run here…
            </a>
          </>
        )}
      </Heading>
      {host ? <About host={host} /> : <Waiting loaded={loaded} />}
      <h2>Jobs</h2>
      <JobList
        query={{ host: id, before: query.before, limit: JOBS_PAGE_SIZE }}
        empty={<Empty title="No job has run here" />}
      />
    </>
  );
}
