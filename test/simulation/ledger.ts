// What truly happened to each job on each host, and the promises that the store is held to.
import { limits } from "../../src/config/limits.ts";
import type { Finished } from "../../src/jobs/table.ts";
import { type HostRecord, isFinal, type JobRecord } from "../../src/store/records.ts";
import type { SqliteDatabase } from "../../src/store/sqlite/database.ts";
import { HEARTBEAT_MS } from "./network.ts";
import { EPOCH_MS, type World } from "./world.ts";

/** How much faster or slower than the master's a minion's clock may run: ten times a poor crystal's error. */
export const DRIFT_MAX = 0.001;
/** What that drift adds up to over the longest deadline, and the age of the readings that it was translated by. */
const DRIFT_MS = 200_000 * DRIFT_MAX;

interface Run {
  starts: number;
  announcements: number;
  arrivedAt?: number;
  startedAt?: number;
  spooledAt?: number;
  isRunning?: boolean;
  wasKilled?: boolean;
  wasJournaled?: boolean;
}

export interface Planned {
  readonly job: JobRecord;
  readonly minions: readonly string[];
  readonly returnBytes: number;
  readonly failing: readonly string[];
  isAccepted?: boolean;
  wasCancelled?: boolean;
  /** Its one host starts it, and the master gives it another jid. */
  isOwn?: boolean;
}

export class Ledger {
  readonly jobs = new Map<string, Planned>();
  readonly wipes: { minion: string; at: number }[] = [];
  /** The longest that a reading of a minion's clock took to arrive. A job may expire that much too soon. */
  stalestReadingMs = 0;
  private readonly runs = new Map<string, Run>();
  /** When the master last could not reach each host. */
  private readonly outOfReachUntil = new Map<string, number>();

  constructor(
    private readonly world: World,
    readonly minions: readonly string[],
  ) {}

  run(jid: string, minion: string): Run {
    const key = `${jid} ${minion}`;
    if (!this.runs.has(key)) this.runs.set(key, { starts: 0, announcements: 0 });
    return this.runs.get(key);
  }

  returnOf(jid: string, minion: string): Finished {
    const { returnBytes, failing } = this.jobs.get(jid);
    const outcome = {
      status: "returned",
      cause: "",
      retcode: Number(failing.includes(minion)),
      success: true,
    } as const;
    return { outcome, body: Buffer.alloc(returnBytes, `${jid} ${minion} `) };
  }

  setReachable(minion: string, isReachable: boolean): void {
    const until = this.outOfReachUntil.get(minion) ?? -1;
    this.outOfReachUntil.set(minion, isReachable ? Math.min(until, this.world.now) : Number.POSITIVE_INFINITY);
  }

  started(jid: string, minion: string): void {
    const { world } = this;
    const { job, minions } = this.jobs.get(jid);
    const run = Object.assign(this.run(jid, minion), { startedAt: world.now, isRunning: true });
    world.say(`${jid} starts on ${minion}`);
    world.require(++run.starts === 1, `${jid} started twice on ${minion}`);
    if (!job.batch) return;
    const wasInReach = (id) => (this.outOfReachUntil.get(id) ?? -1) < job.createdAt - EPOCH_MS;
    const active = minions.filter((id) => this.run(jid, id).isRunning && wasInReach(id));
    world.require(active.length <= Math.max(...job.batch.sizes), `${jid} exceeded its batch size on ${active}`);
  }

  announced(jid: string, { minion }: HostRecord): void {
    this.world.require(++this.run(jid, minion).announcements === 1, `${jid} on ${minion} was announced twice`);
  }

  /** For when all is quiet. Gives every host's status. */
  audit(database: SqliteDatabase): string[] {
    const stored = database.jobs({ limit: 1000 }).map(({ job }) => job);
    return [...this.jobs].flatMap(([jid, planned]) => {
      if (planned.isOwn)
        return this.auditOwn(
          planned,
          stored.filter(({ hostJid }) => hostJid === jid),
          database,
        );
      const hosts = database.hosts(jid);
      const isAbsent = hosts.length === 0 && !planned.isAccepted;
      this.world.require(isAbsent || hosts.length === planned.minions.length, `${jid} lacks a record for a host`);
      for (const minion of isAbsent ? planned.minions : []) {
        this.world.require(this.run(jid, minion).starts === 0, `${jid} started on ${minion} with no record`);
      }
      for (const host of hosts) this.auditHost(planned, host, database.body(jid, host.minion));
      return hosts.map(({ status }) => status);
    });
  }

  private auditOwn(planned: Planned, records: readonly JobRecord[], database: SqliteDatabase): string[] {
    const { jid, createdAt } = planned.job;
    const [minion] = planned.minions;
    const mayBeUnknown = !this.run(jid, minion).wasJournaled || this.wasWiped(minion, createdAt);
    this.world.require(
      records.length === 1 || (records.length === 0 && mayBeUnknown),
      `${jid} has ${records.length} records`,
    );
    return records.map((record) => {
      const [host] = database.hosts(record.jid);
      this.auditHost(planned, host, database.body(record.jid, minion));
      return host.status;
    });
  }

  /** A job made just after a wipe may still be sent on the old link, until its silence is noticed. */
  private wasWiped(minion: string, createdAt: number): boolean {
    return this.wipes.some((wipe) => wipe.minion === minion && EPOCH_MS + wipe.at >= createdAt - 3 * HEARTBEAT_MS);
  }

  private auditHost({ job, wasCancelled, isOwn }: Planned, host: HostRecord, body: Uint8Array | undefined): void {
    const { minion, status, sentAt } = host;
    const run = this.run(job.jid, minion);
    const require = (isTrue, what) => this.world.require(isTrue, `${job.jid} on ${minion} is ${status}, but ${what}`);
    const wasWiped = this.wasWiped(minion, job.createdAt);
    require(isFinal(host), "the faults have long stopped");
    if (run.starts > 0 && !isOwn) {
      const isBy = (time, deadline) => EPOCH_MS + time <= deadline + DRIFT_MS;
      require(isBy(run.startedAt, job.expiresAt ?? sentAt + limits.startMs), "it started after its expiry");
      require(isBy(run.arrivedAt, job.expiresAt ?? sentAt + limits.deliverMs), "it arrived after its expiry, and ran");
    }
    if (run.spooledAt !== undefined)
      require(status === "returned" || (wasWiped && status === "died"), "its return is lost");
    if (status === "expired" && !isOwn) {
      const deadline = job.expiresAt ?? sentAt + limits.deliverMs;
      require(host.changedAt >= deadline - this.stalestReadingMs - DRIFT_MS, "it still had time");
    }
    if (status === "returned") {
      const expected = this.returnOf(job.jid, minion);
      require(run.spooledAt !== undefined || job.fun === "test.ping", "it never finished");
      require(body &&
        expected.body.equals(body) &&
        host.retcode === expected.outcome.retcode, "the return is not its own");
    } else if (status === "died") require(run.wasKilled || wasWiped, "nothing killed it");
    else if (status === "cancelled")
      require(wasCancelled && (sentAt !== undefined || run.starts === 0), "that is untrue");
    else if (isFinal(host)) require(run.starts === 0, "it started");
  }
}
