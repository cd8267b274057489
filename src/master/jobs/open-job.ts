// A job that still has a host whose status is not final, as the master holds it in memory.
import { limits } from "../../config/limits.ts";
import type { Timer } from "../../host/clock.ts";
import { type HostRecord, isFinal, isMasterJob, type JobRecord, type StoredJob } from "../../store/records.ts";
import type { HostLink } from "../hosts/roster.ts";

export interface JobWatcher {
  /** A final record has been stored by now. Its body comes along while it is still at hand. */
  onHost(record: HostRecord, body: Uint8Array | undefined): void;
  onOutput(minion: string, text: Uint8Array): void;
  /** The master has lost its database, and will tell no more of this job. */
  onLost?(): void;
}

export class OpenHost {
  /** The write that is under way. Nothing else is decided about the host until it ends. */
  writing: { readonly record: HostRecord; readonly done: Promise<unknown> } | undefined;
  /** Outcomes that wait behind that write. They hold off decisions too. */
  outcomesWaiting = 0;
  /** The link that is known to have the job, and the one that was told to cancel it. */
  syncedLink: HostLink | undefined;
  cancelledLink: HostLink | undefined;
  isKeyDeleted = false;
  /** The job has been handed to a link, or may have been by an earlier master. */
  mayHaveLeft = false;

  constructor(
    readonly open: OpenJob,
    public record: HostRecord,
  ) {}

  get isBusy(): boolean {
    return this.writing !== undefined || this.outcomesWaiting > 0;
  }

  /** For counting a batch: a host takes its place as soon as that is decided, and frees it only once that is stored. */
  get batchRecord(): HostRecord {
    return this.record.sentAt === undefined ? (this.writing?.record ?? this.record) : this.record;
  }
}

export class OpenJob implements StoredJob {
  job: JobRecord;
  readonly call: Uint8Array;
  readonly hosts = new Map<string, OpenHost>();
  readonly watchers = new Set<JobWatcher>();
  /** In a cluster, the hosts that have it from this master and whose outcome has not come. */
  readonly awaited = new Set<OpenHost>();
  unfinished = 0;
  timer: Timer | undefined;
  isReviewDue = false;
  /** Another master took it from its caller. */
  isAdopted = false;
  /** A quick job prints before the command that made it has begun to watch. Undefined once one has. */
  private earlyOutput: [minion: string, text: Uint8Array][] | undefined = [];

  constructor({ job, call }: StoredJob, records: readonly HostRecord[]) {
    this.job = job;
    this.call = call;
    for (const record of records) this.hosts.set(record.minion, new OpenHost(this, record));
    this.unfinished = records.filter((record) => !isFinal(record)).length;
  }

  addWatcher(watcher: JobWatcher): void {
    this.watchers.add(watcher);
    for (const [minion, text] of this.earlyOutput ?? []) watcher.onOutput(minion, text);
    this.earlyOutput = undefined;
  }

  showOutput(minion: string, text: Uint8Array): void {
    if (
      (this.job.follow || isMasterJob(this.job)) &&
      this.earlyOutput &&
      this.earlyOutput.length < limits.earlyOutputPiecesMax
    )
      this.earlyOutput.push([minion, text]);
    for (const watcher of this.watchers) watcher.onOutput(minion, text);
  }

  get records(): HostRecord[] {
    return Array.from(this.hosts.values(), (host) => host.record);
  }
}
