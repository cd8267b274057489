// The jobs that a caller sees, counted over the hosts that they see.
import { limits } from "../../config/limits.ts";
import {
  type HostRecord,
  hasFailure,
  hasOpen,
  isFinal,
  isMasterJob,
  type JobRecord,
  type JobTally,
  MASTER_HOST,
  standingOf,
} from "../../store/records.ts";
import type { TallyQuery } from "../../store/store.ts";
import { literalIds } from "../../target/index.ts";
import { encodedField } from "../../wire/checked.ts";
import type { FleetResults, HostStanding, JobOverview } from "../../wire/fleet-operations.ts";
import type { Reply } from "../../wire/local-server.ts";
import type { Params } from "../../wire/operations.ts";
import type { Caller } from "../access/caller.ts";
import { seenHosts, seenJob } from "../access/job-view.ts";
import type { Core } from "../core.ts";
import { jsonOfSlices, slicesOf } from "./slices.ts";

const TARGET_LENGTH_MAX = 300;
const HIDDEN_TARGET = "(not shown)";
const ARG_LIST_BYTES_MAX = 4096;

export const viewOf = (core: Core, caller: Caller | undefined): JobView => new JobView(core, caller);

function hostStanding(host: HostRecord): HostStanding {
  const { minion, cause, states, startedAt = host.sentAt, changedAt } = host;
  const durationMs = isFinal(host) && startedAt !== undefined ? Math.max(0, changedAt - startedAt) : undefined;
  return { id: minion, status: standingOf(host), cause: cause || undefined, durationMs, states };
}

class JobView {
  /** The hosts that are counted, for a caller who does not see all. */
  private readonly among: Promise<Set<string> | undefined>;

  constructor(
    private readonly core: Core,
    private readonly caller: Caller | undefined,
  ) {
    this.among = this.countedHosts();
  }

  async list({ search, status, jids, ...query }: Params<"fleet.jobs">): Promise<FleetResults["fleet.jobs"]> {
    const { caller } = this;
    const { host } = query;
    if (host !== undefined && host !== MASTER_HOST && caller?.sees(host) === false) return { jobs: [] };
    const among = await this.among;
    const isWanted = ({ job, counts }: JobTally) => {
      if (status === "open" && !hasOpen(counts)) return false;
      if (status === "ok" && (hasOpen(counts) || hasFailure(counts))) return false;
      if (!search || !among) return true;
      // The store has also searched the names of hosts that the caller does not see.
      const { jid, fun, user, target } = shownJob(job, caller);
      return [jid, fun, user, target].flat().join(" ").toLowerCase().includes(search.toLowerCase());
    };
    const listed = jids ?? (status === "open" ? [...this.core.board.jobs.keys()] : undefined);
    const asked = { ...query, jids: listed, text: search, isFailed: status === "failed" };
    const { tallies, next } = await this.find(asked, isWanted, limits.jobSearchMsMax);
    return { jobs: tallies.map((tally) => overviewOf(tally, caller)), next };
  }

  async detail(jid: string): Promise<Reply<FleetResults["fleet.job"]>> {
    const { caller } = this;
    const { board, store, ownHost } = this.core;
    const [tally] = (await this.find({ jids: [jid], limit: 1 })).tallies;
    if (!tally) return {};
    const { job } = tally;
    const among = await this.among;
    const records = board.jobs.get(jid)?.records ?? (await store.hosts(jid));
    const body = await jsonOfSlices(records, (slice) =>
      (caller ? seenHosts(slice, job, caller) : slice).map(hostStanding),
    );
    const descendants: JobTally[] = [];
    let isTreeCut = false;
    for (let parents = [jid]; parents.length > 0 && !isTreeCut; ) {
      const limit = limits.jobTreeJobsMax + 1 - descendants.length;
      const { tallies, next } = await this.find({ parents, limit }, undefined, limits.jobSearchMsMax);
      isTreeCut = next !== undefined;
      descendants.push(...tallies);
      parents = tallies.map((child) => child.job.jid);
    }
    const result = {
      job: overviewOf(tally, caller),
      haltCause: job.haltCause,
      batchSizes: among ? undefined : job.batch?.sizes,
      descendants: descendants.slice(0, limits.jobTreeJobsMax).map((each) => overviewOf(each, caller)),
      isTreeCut,
      step: isMasterJob(job) && board.jobs.has(jid) ? await ownHost.stepOf(jid) : undefined,
    };
    return { result, body };
  }

  async returnOf(jid: string, minion: string): Promise<Reply<FleetResults["fleet.return"]>> {
    const { caller } = this;
    const { board, store } = this.core;
    const [tally] = (await this.find({ jids: [jid], limit: 1 })).tallies;
    if (!tally) return {};
    const open = board.jobs.get(jid)?.hosts.get(minion);
    const records = open ? [open.record] : await store.hosts(jid, minion);
    const [host] = caller ? seenHosts(records, tally.job, caller) : records;
    if (!host) return {};
    const body = host.hasBody ? await store.body(jid, minion) : undefined;
    const bytes = body?.length ?? 0;
    return {
      result: { job: overviewOf(tally, caller), standing: hostStanding(host), host, bytes },
      body: bytes > limits.shownReturnBytesMax ? undefined : body,
    };
  }

  private async countedHosts(): Promise<Set<string> | undefined> {
    const { caller, core } = this;
    if (!caller || caller.seesAllHosts) return undefined;
    const seen = new Set<string>();
    for await (const slice of slicesOf(core.keys.accepted())) for (const id of slice) if (caller.sees(id)) seen.add(id);
    return seen.add(MASTER_HOST);
  }

  /** Asks the store until the page is full, the jobs are at an end, or the time is up. */
  private async find(query: TallyQuery, isWanted = (_: JobTally) => true, patienceMs = Number.POSITIVE_INFINITY) {
    const { caller, core } = this;
    const seen = await this.among;
    const among = seen && [...seen];
    // A job that is counted has a host that the caller sees, so any such host stands for it.
    const isSeen = ({ job }: JobTally) =>
      caller?.seesOn(job, isMasterJob(job) ? MASTER_HOST : (among?.[0] ?? "")) ?? true;
    const deadline = performance.now() + patienceMs;
    const tallies: JobTally[] = [];
    for (let { before } = query; ; ) {
      const page = await core.store.tallies({ ...query, among, before });
      tallies.push(...page.tallies.filter((tally) => isSeen(tally) && isWanted(tally)));
      const last = tallies[query.limit - 1];
      if (last) return { tallies: tallies.slice(0, query.limit), next: last.job.jid };
      if (page.next === undefined || performance.now() > deadline) return { tallies, next: page.next };
      before = page.next;
    }
  }
}

/** A target that could name other hosts is cut to those that the caller sees, or is not shown. */
function shownJob(job: JobRecord, caller: Caller | undefined): JobRecord {
  if (!caller || caller.seesAllHosts) return job;
  const listed = job.targetType === "list" ? literalIds(job.target, "list") : undefined;
  return seenJob(job, listed?.filter((id) => caller.sees(id)) ?? [HIDDEN_TARGET], caller);
}

function overviewOf({ job, call, counts, changedAt }: JobTally, caller: Caller | undefined): JobOverview {
  const { jid, fun, user, target: given, targetType, createdAt, origin, retryOf } = shownJob(job, caller);
  const target = [given].flat().slice(0, TARGET_LENGTH_MAX).join(",");
  const argList = call && encodedField(call, "arg")?.bytes;
  return {
    jid,
    fun,
    user,
    target: target.length > TARGET_LENGTH_MAX ? `${target.slice(0, TARGET_LENGTH_MAX)}…` : target,
    targetType,
    argList: argList && argList.length <= ARG_LIST_BYTES_MAX ? argList : undefined,
    createdAt,
    changedAt,
    counts,
    isCancelled: job.isCancelled ?? false,
    origin,
    parent: job.lineage?.at(-1),
    retryOf,
  };
}
