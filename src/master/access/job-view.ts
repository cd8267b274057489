// What a caller sees of a job: nothing that names a host which they may not target.
import { type HostRecord, isMasterJob, type JobRecord } from "../../store/records.ts";
import type { JobDetail } from "../../wire/operations.ts";
import { callOf } from "../jobs/submit.ts";
import type { Caller } from "./caller.ts";

/** Another's target may name other hosts, unless it is a glob. It is shown as the list of those that they see. */
export const showsTarget = (job: JobRecord, caller: Caller): boolean => caller.owns(job) || job.targetType === "glob";

export const isFromUnseenPeer = ({ origin }: JobRecord, caller: Caller): boolean =>
  origin?.kind === "peer" && !caller.sees(origin.name);

export const UNSEEN_PEER = "peer";

/** A halted batch gives the names of the hosts that failed. */
export const seenCause = (cause: string, job: JobRecord, caller: Caller): string =>
  caller.seesAllHosts || caller.owns(job)
    ? cause
    : cause.replace(/^(The batch stopped after).*/s, "$1 too many failed.");

export const seenHosts = (hosts: readonly HostRecord[], job: JobRecord, caller: Caller): HostRecord[] =>
  hosts
    .filter(({ minion }) => caller.seesOn(job, minion))
    .map((host) => (host.status === "skipped" ? { ...host, cause: seenCause(host.cause, job, caller) } : host));

/** `seen` are those of the job's hosts that the caller sees. */
export function seenJob(job: JobRecord, seen: readonly string[], caller: Caller): JobRecord {
  if (caller.seesAllHosts || isMasterJob(job)) return job;
  const { batch } = job;
  const own = (ids: readonly string[] | undefined) => ids?.filter((id) => caller.sees(id));
  return {
    ...job,
    requestId: "",
    batch: batch && {
      ...batch,
      mayFail: own(batch.mayFail),
      mayGoDown: batch.mayGoDown === true || own(batch.mayGoDown),
    },
    ...(showsTarget(job, caller) ? {} : { target: seen, targetType: "list" }),
    ...(isFromUnseenPeer(job, caller) ? { user: UNSEEN_PEER, origin: undefined } : {}),
  };
}

/** The job with only the hosts that the caller sees, or undefined if there are none. */
export function seenPart<Detail extends JobDetail>(detail: Detail, caller: Caller): Detail | undefined {
  const hosts = seenHosts(detail.hosts, detail.job, caller);
  if (hosts.length === 0) return undefined;
  const ids = hosts.map(({ minion }) => minion);
  const job = seenJob(detail.job, ids, caller);
  // The call has a copy of the target; that of a retry has the first job's.
  const call = job === detail.job ? detail.call : callOf(detail.call, job.target, job.targetType);
  return { ...detail, job, call, hosts };
}
