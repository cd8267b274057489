// The scheduler for as long as one master leads its cluster. A run is stored with the progress that leads past it, and
// only then submitted. So the next leader finds each tick still to come, or owed, or done.
import { limits } from "../../config/limits.ts";
import type { Run } from "../../schedule/job.ts";
import type { JobProgress, Progress } from "../../schedule/progress.ts";
import { Scheduler } from "../../schedule/scheduler.ts";
import type { PostgresStore } from "../../store/postgres/store.ts";
import { Failure, messageOf } from "../../value/failure.ts";
import { Unavailable } from "../../wire/local.ts";
import type { Core } from "../core.ts";
import { inTurns } from "./in-turns.ts";
import { notStarted, type Order, orderOf, submitOrder, unfinishedRuns } from "./runs.ts";

export const STANDING = "schedule/standing";
const FORMAT = 1;

export interface Standing {
  readonly progress: Progress;
  readonly owed: readonly Order[];
}

export async function readStanding(store: PostgresStore): Promise<Standing | undefined> {
  const data = (await store.shared(STANDING)).get(STANDING);
  if (!data) return undefined;
  const stored: { format: number; jobs: [string, JobProgress][]; owed: Order[] } = JSON.parse(
    new TextDecoder().decode(data),
  );
  if (stored.format === FORMAT) return { progress: new Map(stored.jobs), owed: stored.owed };
  throw new Failure(`The schedule's progress is not of format ${FORMAT}. It may be from a newer saltbox.`);
}

interface TermParts {
  readonly core: Core;
  readonly store: PostgresStore;
  readonly earlier: Standing;
  readonly isTakeOver: boolean;
  onStored(progress: Progress): void;
}

export class Term {
  readonly scheduler: Scheduler;
  /** Resolves once all that the scheduler has done so far is stored and submitted. */
  readonly flush = inTurns(() => this.storeAndSubmit());
  private readonly owed: Set<Order>;
  private storedText = "";
  private isOver = false;
  private isFailing = false;

  constructor(private readonly parts: TermParts) {
    const { core, earlier, isTakeOver } = parts;
    this.owed = new Set(earlier.owed);
    const owe = (run: Run, skipCause?: string) => {
      if (this.owed.size >= limits.scheduleOwedMax)
        throw new Failure(`${limits.scheduleOwedMax} scheduled runs wait for the store already.`);
      this.owed.add(orderOf(run, core.clock.wallMs(), skipCause));
    };
    const unfinished = (name: string) => unfinishedRuns(core, name, this.owed);
    this.scheduler = new Scheduler({
      clock: core.clock,
      log: core.log,
      launcher: { role: "master", start: owe, skip: owe, unfinished },
      earlier: earlier.progress,
      isTakeOver,
      onProgress: () => this.save(),
      random: Math.random,
    });
  }

  /** It goes on trying in the background. */
  save(): void {
    const { clock, log } = this.parts.core;
    this.flush().then(
      () => {
        this.isFailing = false;
      },
      (error) => {
        if (this.isOver) return;
        if (!this.isFailing) log.error(`Scheduled jobs wait for the store. ${messageOf(error)}`);
        this.isFailing = true;
        clock.after(limits.storeRetryMs, () => this.save());
      },
    );
  }

  /** If this master is still a member, it leaves to the next leader what it has not stored yet. */
  end(isMember: boolean): void {
    this.scheduler.close();
    if (isMember) this.storeStanding().catch(() => {});
    this.isOver = true;
  }

  private async storeAndSubmit(): Promise<void> {
    const orders = [...this.owed];
    await this.storeStanding();
    await Promise.all(orders.map((order) => this.submit(order)));
    // Or a leader could submit them again after retention has removed their jobs.
    await this.storeStanding();
  }

  private async storeStanding(): Promise<void> {
    const { store, onStored } = this.parts;
    const progress = this.scheduler.progress();
    const text = JSON.stringify({ format: FORMAT, jobs: [...progress], owed: [...this.owed] });
    // After a rejoin the store would take this master's writes again, though another leads.
    if (this.isOver) throw new Unavailable("This master no longer leads its cluster.");
    if (text === this.storedText) return;
    await store.write([{ op: "putShared", name: STANDING, data: Buffer.from(text) }]);
    this.storedText = text;
    onStored(progress);
  }

  private async submit(order: Order): Promise<void> {
    const { core } = this.parts;
    if (this.isOver) return;
    const isLate = core.clock.wallMs() - order.at > limits.scheduleHandOverMsMax;
    const missed = `The job missed the run due at ${new Date(order.at).toISOString()}: no master could start it in time.`;
    try {
      await submitOrder(core, isLate ? { ...order, skipCause: order.skipCause ?? missed } : order);
    } catch (error) {
      if (this.isOver || error instanceof Unavailable) throw error;
      await submitOrder(core, notStarted(order, error)).catch((error) => {
        if (this.isOver || error instanceof Unavailable) throw error;
        core.log.error(`Cannot record a scheduled job. ${messageOf(error)}`, { schedule: order.name });
      });
    }
    this.owed.delete(order);
  }
}
