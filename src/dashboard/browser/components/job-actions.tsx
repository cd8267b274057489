// Cancelling a job, and running it again where it did not succeed.
import { useMemo, useState } from "preact/hooks";
import { type Job, MASTER_HOST, newRequestId, RequestFailure, request } from "../data/api.ts";
import { draft } from "../data/draft.ts";
import { go, link } from "../data/location.ts";
import { plural, sum } from "../format.ts";
import { Confirm } from "./confirm.tsx";

const RETRIED = ["failed", "died", "offline", "expired", "cancelled", "skipped"] as const;

export function JobActions({ job }: { job: Job }) {
  const [asked, ask] = useState<"cancel" | "retry">();
  const requestId = useMemo(newRequestId, [asked]);
  const { jid } = job;
  const hosts = plural(sum(RETRIED.map((status) => job.counts[status] ?? 0)), "host");
  const mayRetry = !job.isOpen && job.target !== MASTER_HOST && RETRIED.some((status) => job.counts[status]);
  const command = <pre>{`${job.fun} ${job.args}`}</pre>;
  const retry = async () => {
    const started = await request("POST retry", { jid, requestId });
    if (!started.jid) throw new RequestFailure(409, started.warnings.join("\n") || "No host is left to retry.");
    go(link(["jobs", started.jid]));
  };
  return (
    <>
      {job.isOpen && (
        <button type="button" onClick={() => ask("cancel")}>
          Cancel job
        </button>
      )}
      {mayRetry && (
        <button type="button" onClick={() => ask("retry")}>
          Retry on {hosts}
        </button>
      )}
      {draft.value.dryRunJid === jid && (
        <a class="button primary" href={link(["run"])}>
          Run for real…
        </a>
      )}
      {asked === "cancel" && (
        <Confirm
          title="Cancel this job?"
          verb="Cancel the job"
          isDestructive
          action={() => request("POST cancel", { jid })}
          onClose={() => ask(undefined)}
        >
          {command}
          <p>
            Hosts that have not started it will not. Those that are running it are stopped, and may be left part done.
          </p>
        </Confirm>
      )}
      {asked === "retry" && (
        <Confirm title={`Retry on ${hosts}?`} verb="Retry" action={retry} onClose={() => ask(undefined)}>
          {command}
          <p>It runs again, as a new job, on each host where it did not succeed.</p>
        </Confirm>
      )}
    </>
  );
}
