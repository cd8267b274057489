// Counts jobs and their outcomes once they are stored, so that a write which is tried again counts once.
import { tally } from "../../host/tally.ts";
import { isMasterJob, type JobRecord, ORIGIN_KINDS, succeeded } from "../../store/records.ts";
import type { News } from "../events/bus.ts";
import type { BoardListener } from "./board.ts";

export const SIDES = ["minion", "master"] as const;
export const ORIGINS = ["request", ...ORIGIN_KINDS] as const;

const kindsOf = (job: JobRecord) => [isMasterJob(job) ? "master" : "minion", job.origin?.kind ?? "request"];

const andThen = ({ changes, announce }: News, count: () => void): News => ({
  changes,
  announce() {
    count();
    announce();
  },
});

export const counted = (listener: BoardListener): BoardListener => ({
  jobAdded: (stored, ...hosts) =>
    andThen(listener.jobAdded(stored, ...hosts), () => tally("jobs_submitted", ...kindsOf(stored.job))),
  hostFinished: (stored, host, body) =>
    andThen(listener.hostFinished(stored, host, body), () => {
      tally("job_hosts_finished", ...kindsOf(stored.job), host.status);
      if (host.status === "returned" && !succeeded(host)) tally("job_hosts_failed", ...kindsOf(stored.job));
    }),
});
