// A page of jobs that follows the master.
import type { ComponentChildren } from "preact";
import type { JobsQuery } from "../data/api.ts";
import { linkHere } from "../data/location.ts";
import { changesJobs, useData } from "../data/use-data.ts";
import { JobTable } from "./job-parts.tsx";
import { Empty, Waiting } from "./page.tsx";

export function JobList({ query, empty }: { query: JobsQuery; empty: ComponentChildren }) {
  const loaded = useData("GET jobs", query, changesJobs);
  if (!loaded.data) return <Waiting loaded={loaded} />;
  const { jobs, next } = loaded.data;
  const none = next ? <Empty title="None among these jobs">Older ones have not been searched yet.</Empty> : empty;
  return (
    <>
      {jobs.length > 0 ? <JobTable jobs={jobs} host={query.host} /> : none}
      {(next || query.before) && (
        <nav class="pager" aria-label="Pages">
          <a class="button" href={linkHere({})} aria-disabled={!query.before} onClick={() => scrollTo(0, 0)}>
            Newest
          </a>
          <a
            class="button"
            href={linkHere({ before: next ?? query.before })}
            aria-disabled={!next}
            onClick={() => scrollTo(0, 0)}
          >
            Older
          </a>
        </nav>
      )}
    </>
  );
}
