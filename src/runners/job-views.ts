// Jobs as Salt's runners show them.

import { masterId } from "../config/master.ts";
import { stampOf } from "../host/clock.ts";
import {
  type HostRecord,
  isMasterJob,
  type JobRecord,
  MASTER_HOST,
  noSuchJob,
  type StoredJob,
} from "../store/records.ts";
import { arg } from "../value/arg.ts";
import { decodeDict } from "../value/codec.ts";
import { isJid } from "../value/jid.ts";
import { str } from "../value/repr.ts";
import { type Dict, dict, type Value } from "../value/value.ts";
import { hostValue } from "../wire/host-result.ts";
import type { JobDetail, WatchItem } from "../wire/operations.ts";
import { byMinion, type RunnerContext } from "./declare.ts";

export const jid = arg.custom("The job's id.", "a jid of 20 digits", (value) =>
  isJid(str(value)) ? str(value) : undefined,
);
export const ext_source = arg.unsupported("Every job is in the master's store.", null);
export const display_progress = arg.unsupported("A look-up is one query, with no progress to show.");

const MONTHS = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"];

export const startTime = (jid: string): string =>
  jid.replace(
    /^(\d{4})(\d\d)(\d\d)(\d\d)(\d\d)(\d\d)/,
    (_, year, month, day, hour, minute, second) =>
      `${year}, ${MONTHS[Number(month) - 1]} ${day} ${hour}:${minute}:${second}.`,
  );

/** Salt's views show a runner's job under the master's id. */
export const shownId = ({ config }: RunnerContext, minion: string): string =>
  minion === MASTER_HOST ? masterId(config) : minion;

export const shownTarget = (context: RunnerContext, { target }: JobRecord): string | string[] =>
  typeof target === "string" ? shownId(context, target) : [...target];

export const originOf = ({ origin }: JobRecord): Dict | undefined => origin && dict({ [origin.kind]: origin.name });

export const childrenOf = ({ children }: JobDetail): string[] | undefined =>
  children?.length ? [...children] : undefined;

/** The fields by which Salt describes a runner's job, in its events and its job cache. */
export const runnerFields = ({ job: { fun, jid, user }, call }: StoredJob): Dict =>
  dict({ fun, jid, user, fun_args: decodeDict(call).get("arg") });

export function jobSummary(context: RunnerContext, { job, call }: StoredJob): Dict {
  const fields = decodeDict(call);
  return dict({
    Function: job.fun,
    Arguments: fields.get("arg"),
    Target: shownTarget(context, job),
    "Target-type": job.targetType,
    User: job.user,
    Metadata: fields.get("metadata"),
    StartTime: startTime(job.jid),
    Origin: originOf(job),
    Parent: job.lineage?.at(-1),
  });
}

export async function jobDetail({ master }: RunnerContext, jid: string): Promise<JobDetail> {
  const { result } = await master.call("jobs.get", { jid });
  if (result) return result;
  throw noSuchJob(jid);
}

export interface HostResult extends HostRecord {
  readonly body: Uint8Array;
  /** The return, or the text that says why there is none. */
  value(): Value;
}

/** Every host as it stands now. */
export async function hostResults({ master }: RunnerContext, jid: string): Promise<HostResult[]> {
  const results: HostResult[] = [];
  const onItem = (item: WatchItem, body: Uint8Array) => {
    for (const host of "hosts" in item ? item.hosts : [])
      results.push({ ...host, body, value: () => hostValue(jid, host, body) });
  };
  await master.call("jobs.watch", { jid, isSnapshot: true }, { onItem });
  return results;
}

export const hasReturned = ({ status }: HostRecord): boolean => status === "returned";

/** As `hostResults`, in Salt's shape: a runner's return is inside a record of its job. */
export async function shownResults(context: RunnerContext, stored: StoredJob): Promise<HostResult[]> {
  const results = await hostResults(context, stored.job.jid);
  if (!isMasterJob(stored.job)) return results;
  return results.map((host) => {
    const ending = () => dict({ _stamp: stampOf(host.changedAt), return: host.value(), success: host.success });
    return {
      ...host,
      minion: shownId(context, host.minion),
      // No other outputter looks inside the record.
      outputter: host.outputter === "highstate" ? host.outputter : undefined,
      value: hasReturned(host) ? () => new Map([...runnerFields(stored), ...ending()]) : host.value,
    };
  });
}

export async function jobWithResults(context: RunnerContext, jid: string): Promise<Dict> {
  const detail = await jobDetail(context, jid);
  const results = await shownResults(context, detail);
  const result = byMinion(results.filter(hasReturned), ({ value, retcode, success, outputter }) =>
    dict({ return: value(), retcode, success, out: outputter }),
  );
  const minions = results.map((host) => host.minion).sort();
  const rest = dict({ Children: childrenOf(detail), Minions: minions, Result: result });
  return new Map([...jobSummary(context, detail), ...rest]);
}
