// The unfinished jobs that a master holds in memory, by jid and by host.
import { isFinal, type JobRecord, type StoredJob } from "../../store/records.ts";
import type { OpenHost, OpenJob } from "./open-job.ts";

/** A minion's own jobs have limits of their own, so that it cannot use up the room for an operator's. */
const sharedBytes = ({ job, call }: StoredJob): number => (job.hostJid === undefined ? call.length : 0);

export class OpenJobs {
  readonly jobs = new Map<string, OpenJob>();
  callBytes = 0;
  protected readonly hostsByMinion = new Map<string, Set<OpenHost>>();

  hasJobsOn(minion: string): boolean {
    return this.hostsByMinion.has(minion);
  }

  /** The host's unfinished jobs. */
  jobsOn(minion: string): JobRecord[] {
    return Array.from(this.hostsByMinion.get(minion) ?? [], ({ open }) => open.job);
  }

  /** The journals, or Salt's lack of one, that the host's unfinished jobs were sent to. */
  journalsOn(minion: string): string[] {
    return [...(this.hostsByMinion.get(minion) ?? [])].flatMap(({ record }) => record.journalId ?? []);
  }

  /** The unfinished job that the minion knows by this jid. */
  jobOf(minion: string, jid: string): JobRecord | undefined {
    return this.sentHost(minion, jid)?.open.job;
  }

  protected descendants(jid: string): OpenJob[] {
    return [...this.jobs.values()].filter(({ job }) => job.lineage?.includes(jid));
  }

  /** A minion speaks only of jobs that were sent to it. */
  protected sentHost(minion: string, jid: string): OpenHost | undefined {
    const own = () =>
      this.hostsByMinion
        .get(minion)
        ?.values()
        .find(({ open }) => open.job.hostJid === jid);
    const host = this.jobs.get(jid)?.hosts.get(minion) ?? own();
    return host?.record.sentAt !== undefined && !isFinal(host.record) && !host.isKeyDeleted ? host : undefined;
  }

  protected track(open: OpenJob): void {
    this.jobs.set(open.job.jid, open);
    this.callBytes += sharedBytes(open);
    for (const [minion, host] of open.hosts) {
      if (isFinal(host.record)) continue;
      this.hostsByMinion.set(minion, (this.hostsByMinion.get(minion) ?? new Set<OpenHost>()).add(host));
    }
  }

  protected untrack(open: OpenJob): void {
    open.timer?.cancel();
    if (this.jobs.get(open.job.jid) !== open) return;
    this.jobs.delete(open.job.jid);
    this.callBytes -= sharedBytes(open);
    for (const host of open.hosts.values()) this.release(host);
  }

  protected release(host: OpenHost): void {
    const hosts = this.hostsByMinion.get(host.record.minion);
    if (hosts?.delete(host) && hosts.size === 0) this.hostsByMinion.delete(host.record.minion);
  }
}
