// Jobs as Salt's runners show them.
import { type HostRecord, noSuchJob, type StoredJob } from "../store/records.ts";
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

const startTime = (jid: string): string =>
  jid.replace(
    /^(\d{4})(\d\d)(\d\d)(\d\d)(\d\d)(\d\d)/,
    (_, year, month, day, hour, minute, second) =>
      `${year}, ${MONTHS[Number(month) - 1]} ${day} ${hour}:${minute}:${second}.`,
  );

export function jobSummary({ job, call }: StoredJob): Dict {
  const fields = decodeDict(call);
  return dict({
    Function: job.fun,
    Arguments: fields.get("arg"),
    Target: typeof job.target === "string" ? job.target : [...job.target],
    "Target-type": job.targetType,
    User: job.user,
    Metadata: fields.get("metadata"),
    StartTime: startTime(job.jid),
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

export async function jobWithResults(context: RunnerContext, jid: string): Promise<Dict> {
  const detail = await jobDetail(context, jid);
  const results = await hostResults(context, jid);
  const result = byMinion(results.filter(hasReturned), ({ value, retcode, success, outputter }) =>
    dict({ return: value(), retcode, success, out: outputter }),
  );
  return jobSummary(detail)
    .set("Minions", results.map((host) => host.minion).sort())
    .set("Result", result);
}
