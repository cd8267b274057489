// The record of every unfinished job on every host. It carries out what `decide` says, and knows no wire.
import { limits } from "../../config/limits.ts";
import { type Clock, every, type Timer } from "../../host/clock.ts";
import type { Logger } from "../../host/log.ts";
import { type HostRecord, isFinal, isMasterJob, type JobRecord, type StoredJob } from "../../store/records.ts";
import { retryingStale, Stale } from "../../store/stale.ts";
import type { Store } from "../../store/store.ts";
import { messageOf } from "../../value/failure.ts";
import type { Outcome, Phase } from "../../wire/messages.ts";
import type { Cluster } from "../cluster/cluster.ts";
import type { News } from "../events/bus.ts";
import type { Roster } from "../hosts/roster.ts";
import { batchState } from "./batch.ts";
import { type Action, deadlines, decide, type Facts, withPhase, withStatus } from "./decide.ts";
import { finalRecord } from "./final-record.ts";
import { Notes } from "./notes.ts";
import { type OpenHost, OpenJob } from "./open-job.ts";
import { OpenJobs } from "./open-jobs.ts";
import { Reach } from "./reach.ts";

export interface BoardListener {
  /** `keyless` are the hosts that the target lists and that have no accepted key. */
  jobAdded(job: StoredJob, minions: readonly string[], keyless: readonly string[]): News;
  hostFinished(job: StoredJob, host: HostRecord, body: Uint8Array | undefined): News;
}

interface BoardParts {
  readonly store: Store;
  readonly roster: Roster;
  readonly clock: Clock;
  readonly log: Logger;
  readonly listener: BoardListener;
  readonly cluster?: Cluster | undefined;
}

/** Catches the one deadline that has no timer: a host that never comes back. */
const SWEEP_MS = 3_600_000;

export class JobBoard extends OpenJobs {
  private readonly reach: Reach;
  private readonly notes: Notes;
  private sweeper: Timer | undefined;

  constructor(private readonly parts: BoardParts) {
    super();
    this.reach = new Reach(parts.roster, parts.cluster);
    this.notes = new Notes(parts, this.reach);
    parts.roster.onChange((minion) => {
      for (const host of this.hostsByMinion.get(minion) ?? []) this.review(host);
    });
  }

  /** Takes up the jobs that were unfinished when the master last stopped. It decides nothing until `resume`. */
  async load(source: Pick<Store, "openJids" | "job" | "hosts"> = this.parts.store): Promise<void> {
    for (const jid of await source.openJids()) {
      const stored = await source.job(jid);
      if (!stored) continue;
      const open = new OpenJob(stored, await source.hosts(jid));
      for (const host of open.hosts.values()) host.mayHaveLeft = host.record.sentAt !== undefined;
      open.isAdopted = true;
      this.track(open);
    }
  }

  resume(): void {
    this.reviewAll();
    this.sweeper ??= every(this.parts.clock, SWEEP_MS, () => this.reviewAll());
  }

  reviewAll(): void {
    for (const open of this.jobs.values()) this.reviewJob(open);
  }

  /** Forgets every job, and stores nothing. */
  drop(): void {
    this.notes.unwritten.clear();
    for (const open of this.jobs.values()) {
      this.untrack(open);
      for (const watcher of open.watchers) watcher.onLost?.();
    }
  }

  /** These three are for what another master has stored. */
  adoptJob(stored: StoredJob, hosts: readonly HostRecord[]): void {
    const open = new OpenJob(stored, hosts);
    open.isAdopted = true;
    if (open.unfinished === 0) return;
    this.track(open);
    this.reviewJob(open);
  }

  adoptChange(job: JobRecord): void {
    const open = this.jobs.get(job.jid);
    if (open) this.amend([open], job).announce();
  }

  /** Gives the job, unless that is no news. */
  adoptHost(jid: string, record: HostRecord, body: Uint8Array | undefined): OpenJob | undefined {
    const host = this.jobs.get(jid)?.hosts.get(record.minion);
    if (!host || isFinal(host.record)) return undefined;
    this.notes.unwritten.delete(host);
    this.settle(host, record, body, []);
    return host.open;
  }

  async close(): Promise<void> {
    this.sweeper?.cancel();
    for (const open of this.jobs.values()) open.timer?.cancel();
    await this.notes.write();
    // Or else the other masters' news would lead to further writes. A cluster that is closed takes no outcomes.
    if (this.parts.cluster) this.drop();
  }

  /** Resolves once the job is durable. `keyless` hosts are `offline` from the start. */
  async add(stored: StoredJob, minions: readonly string[], keyless: readonly string[] = []): Promise<void> {
    const { listener } = this.parts;
    const { job } = stored;
    let places = job.batch?.sizes[0] ?? minions.length;
    const records = minions.map((minion) => {
      const record = this.firstRecord(stored, minion, places > 0 ? "now" : "later");
      if (record.sentAt !== undefined) places--;
      return record;
    });
    const noKey = { status: "offline", cause: "No accepted key has this id.", changedAt: job.createdAt } as const;
    const hosts = [...records, ...keyless.map((minion) => ({ minion, ...noKey }))];
    const finished = hosts.filter(isFinal).map((record) => listener.hostFinished(stored, record, undefined));
    await this.open(stored, hosts, [listener.jobAdded(stored, minions, keyless), ...finished], keyless);
  }

  /** Adds a job that is past being sent: its host started it, or it was skipped. */
  addStarted(stored: StoredJob, host: HostRecord): Promise<void> {
    return this.open(stored, [host], isFinal(host) ? [this.parts.listener.hostFinished(stored, host, undefined)] : []);
  }

  private async open(
    stored: StoredJob,
    hosts: readonly HostRecord[],
    news: readonly News[],
    keyless?: readonly string[],
  ): Promise<void> {
    const open = new OpenJob(stored, hosts);
    const done = this.parts.store.write([
      { op: "addJob", job: stored.job, call: stored.call, hosts, ...(keyless && { keyless }) },
      ...news.flatMap(({ changes }) => changes),
    ]);
    // Tracked at once, so that a key deleted during the write takes its host with it.
    this.track(open);
    for (const host of open.hosts.values()) host.writing = { record: host.record, done };
    try {
      await done;
    } catch (error) {
      this.untrack(open);
      throw error;
    }
    for (const host of open.hosts.values()) host.writing = undefined;
    for (const { announce } of news) announce();
    if (open.unfinished === 0) this.untrack(open);
    else this.reviewJob(open);
  }

  /** Cancels the job and, unless `isAlone`, all that it led to. False if those have finished everywhere. */
  cancel(jid: string, isAlone = false): Promise<boolean> {
    return retryingStale(() => this.cancelNow(jid, isAlone));
  }

  private async cancelNow(jid: string, isAlone: boolean): Promise<boolean> {
    const family = () => [this.jobs.get(jid) ?? [], isAlone ? [] : this.descendants(jid)].flat();
    const wasOpen = family().length > 0;
    // A job that is started during the write is caught by the next round.
    for (let left = family(); left.length > 0; left = family().filter(({ job }) => !job.isCancelled)) {
      const { changes, announce } = this.amend(left, { isCancelled: true });
      await this.parts.store.write(changes);
      announce();
    }
    return wasOpen;
  }

  private amend(jobs: readonly OpenJob[], fields: Partial<JobRecord>): News {
    return {
      changes: jobs.map(({ job }) => ({ op: "updateJob", job: { ...job, ...fields } })),
      announce: () => {
        for (const open of jobs) {
          open.job = { ...open.job, ...fields };
          this.reviewJob(open);
        }
      },
    };
  }

  /** With nobody left to judge it, a rollout goes no further. Commands that are under way are not broken off. */
  private haltOrphans({ job }: OpenJob, record: HostRecord): News[] {
    if (!isMasterJob(job) || !isFinal(record) || record.status === "returned") return [];
    const haltCause = `Job ${job.jid}, which started this one, ended as ${record.status}.`;
    return [this.amend(this.descendants(job.jid), { haltCause })];
  }

  /** The store does the same in the transaction that deletes the key. */
  forget(minion: string): void {
    for (const host of this.hostsByMinion.get(minion) ?? []) {
      host.isKeyDeleted = true;
      this.review(host);
    }
  }

  onReceipt(minion: string, jid: string, phase: Phase, pid?: number): void {
    const host = this.sentHost(minion, jid);
    if (host) this.note(host, withPhase({ ...host.record, pid }, phase, this.parts.clock.wallMs()));
  }

  onOutput(minion: string, jid: string, text: Uint8Array): void {
    const { cluster, store } = this.parts;
    const open = this.sentHost(minion, jid)?.open;
    open?.showOutput(minion, text);
    if (open?.isAdopted && store.writesWaiting() < limits.feedOutputWritesMax)
      cluster?.tell({ op: "output", jid: open.job.jid, minion, text: Uint8Array.from(text) });
  }

  /** Resolves to whether the minion may forget the outcome: it is stored, was stored before, or is not wanted. */
  async onOutcome(minion: string, jid: string, outcome: Outcome, body: Uint8Array): Promise<boolean> {
    const { cluster, clock } = this.parts;
    for (;;) {
      // A job that this master does not have may be one that it has not heard of yet.
      if (cluster && !this.sentHost(minion, jid)) await cluster.catchUp().catch(() => {});
      if (cluster?.trouble) return false;
      const host = this.sentHost(minion, jid);
      if (!host) return true;
      host.outcomesWaiting++;
      while (host.writing) await host.writing.done.catch(() => {});
      host.outcomesWaiting--;
      if (this.sentHost(minion, jid) !== host) this.review(host);
      else {
        const result = await this.commit(host, finalRecord(host.record, outcome, body, clock.wallMs()), body);
        if (result !== "stale") return result === "stored";
      }
    }
  }

  private firstRecord({ job }: StoredJob, minion: string, turn: Facts["turn"]): HostRecord {
    const blank: HostRecord = { minion, status: "queued", cause: "", changedAt: job.createdAt };
    if ((this.hostsByMinion.get(minion)?.size ?? 0) >= limits.openJobsPerHostMax) {
      return withStatus(
        blank,
        "skipped",
        `The host already has ${limits.openJobsPerHostMax} unfinished jobs.`,
        job.createdAt,
      );
    }
    const action = decide(job, blank, this.facts(job.jid, minion, undefined, turn));
    return action.kind === "wait" ? blank : action.record;
  }

  private facts(jid: string, minion: string, host: OpenHost | undefined, turn: Facts["turn"]): Facts {
    const { roster, clock } = this.parts;
    return {
      now: clock.wallMs(),
      link: this.reach.linkFacts(jid, minion, host),
      isExpected: roster.isExpected(minion),
      absence: () => roster.absence(minion),
      presence: roster.record(minion)?.presence,
      isKeyDeleted: host?.isKeyDeleted ?? false,
      turn,
    };
  }

  private review(host: OpenHost): void {
    const { open } = host;
    this.reach.noteWhereabouts(host);
    if (!open.job.batch) {
      this.step(host, "now");
    } else if (!open.isReviewDue) {
      // In a batch one host's news moves the others, and one look at them all serves a whole commit's worth.
      open.isReviewDue = true;
      open.timer?.cancel();
      open.timer = this.parts.clock.after(0, () => this.reviewJob(open));
    }
  }

  private reviewJob(open: OpenJob): void {
    open.isReviewDue = false;
    open.timer?.cancel();
    if (this.jobs.get(open.job.jid) !== open) return;
    const { clock } = this.parts;
    const { batch, timeoutMs, expiresAt = 0 } = open.job;
    const now = clock.wallMs();
    const hosts = [...open.hosts.values()];
    for (const host of hosts) if (!batch || host.record.sentAt !== undefined) this.step(host, "now");
    let wakeAt = expiresAt > now ? expiresAt : Number.POSITIVE_INFINITY;
    if (batch) {
      const records = hosts.map((host) => host.batchRecord);
      let { places, halted, changesAt } = batchState(batch, timeoutMs, records, now);
      for (const host of hosts) {
        if (host.batchRecord.sentAt !== undefined) continue;
        this.step(host, halted ? { halted } : places > 0 ? "now" : "later");
        if (host.batchRecord.sentAt !== undefined) places--;
      }
      wakeAt = Math.min(wakeAt, changesAt);
    }
    if (Number.isFinite(wakeAt)) open.timer = clock.after(wakeAt - now, () => this.reviewJob(open));
  }

  private step(host: OpenHost, turn: Facts["turn"]): void {
    const { job } = host.open;
    this.reach.noteWhereabouts(host);
    if (host.isBusy || isFinal(host.record) || this.jobs.get(job.jid) !== host.open || !this.reach.decides(host))
      return;
    const { minion } = host.record;
    this.perform(host, decide(job, host.record, this.facts(job.jid, minion, host, turn)));
    const link = this.reach.linkOf(host);
    if (job.isCancelled && link && host.syncedLink === link && host.cancelledLink !== link) {
      host.cancelledLink = link;
      link.send({ type: "cancel", jid: job.hostJid ?? job.jid });
    }
  }

  private perform(host: OpenHost, action: Action): void {
    if (action.kind === "wait") return;
    if (action.kind === "commit" || !this.reach.mayNote(host)) void this.commit(host, action.record);
    else this.note(host, action.record);
    if (action.kind !== "sync") return;
    const link = this.reach.linkOf(host);
    host.syncedLink = link;
    if (this.parts.cluster) host.open.awaited.add(host);
    host.mayHaveLeft = true;
    if (!action.isToSend) link?.inquire?.(host.open.job.jid);
    if (!link || !action.isToSend) return;
    const { job, call } = host.open;
    const { deliverBy, startBy } = deadlines(job, host.record.sentAt ?? 0);
    const { jid, fun, user, follow } = job;
    link.send(
      { type: "job", jid, fun, user, follow, deliverByMs: link.clockAt(deliverBy), startByMs: link.clockAt(startBy) },
      call,
    );
  }

  private async commit(host: OpenHost, record: HostRecord, given?: Uint8Array): Promise<"stored" | "stale" | "failed"> {
    const { store, clock, log, listener } = this.parts;
    const { open } = host;
    const body = record.hasBody ? given : undefined;
    const news = isFinal(record) ? [listener.hostFinished(open, record, body), ...this.haltOrphans(open, record)] : [];
    const update = { op: "updateHost", jid: open.job.jid, host: record, body } as const;
    const isMoreDue = isFinal(record) && open.awaited.delete(host) && open.awaited.size > 0;
    const done = store.write([update, ...news.flatMap(({ changes }) => changes)], isMoreDue);
    host.writing = { record, done };
    try {
      await done;
    } catch (error) {
      host.writing = undefined;
      const isStale = error instanceof Stale;
      if (isStale) await error.applied;
      else if (this.jobs.get(open.job.jid) === open)
        log.error(messageOf(error), { jid: open.job.jid, minion: record.minion });
      clock.after(isStale ? 0 : limits.storeRetryMs, () => this.review(host));
      return isStale ? "stale" : "failed";
    }
    host.writing = undefined;
    this.settle(host, record, body, news);
    return "stored";
  }

  /** The record is in the store. */
  private settle(host: OpenHost, record: HostRecord, body: Uint8Array | undefined, news: readonly News[]): void {
    const { open } = host;
    this.show(host, record, body);
    if (isFinal(record)) {
      open.awaited.delete(host);
      this.release(host);
      if (--open.unfinished === 0) this.untrack(open);
    }
    for (const { announce } of news) announce();
    if (open.unfinished > 0) this.review(host);
  }

  private note(host: OpenHost, record: HostRecord): void {
    const isNews = record !== host.record;
    if (isNews) this.show(host, record, undefined);
    // An earlier note may have had to wait for the link to be claimed.
    if (isNews || this.notes.unwritten.has(host)) this.notes.add(host);
  }

  private show(host: OpenHost, record: HostRecord, body: Uint8Array | undefined): void {
    host.record = record;
    for (const watcher of host.open.watchers) watcher.onHost(record, body);
  }
}
