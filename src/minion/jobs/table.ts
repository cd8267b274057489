// The jobs that a minion holds, from their arrival until the master acknowledges their outcome. It knows no disk,
// process or socket: those are the runner's and the link's.
import { limits } from "../../config/limits.ts";
import type { Clock, Timer } from "../../host/clock.ts";
import type { Logger } from "../../host/log.ts";
import { messageOf } from "../../value/failure.ts";
import type { Body } from "../../wire/channel.ts";
import { NO_BODY } from "../../wire/frame.ts";
import { type JobOrder, type Outcome, type Phase, type ToMaster, unfinished } from "../../wire/messages.ts";

export interface Finished {
  readonly outcome: Outcome;
  readonly body: Body;
}

export interface RunningJob {
  readonly pid: number | undefined;
  /** Never rejects: a job that died has an outcome too. */
  readonly finished: Promise<Finished>;
  /** Ends the job and its commands. Unless it has finished first, its outcome is `cancelled`, with this cause. */
  stop(cause: string, signal?: "SIGTERM" | "SIGKILL"): void;
}

export interface Recovered {
  readonly order: JobOrder;
  readonly call: Uint8Array;
  readonly job: RunningJob;
}

export interface JobRunner {
  /** The jobs that an earlier minion process left in the journal, whether they still run or not. */
  recover(): Promise<Recovered[]>;
  /** The outcome, if the function is one that the minion answers itself. */
  answerAtOnce(order: JobOrder, call: Uint8Array): Finished | undefined;
  /**
   * Journals the job durably, then starts it. Undefined if it was journaled before. If it throws, as it does for a job
   * that is cancelled meanwhile, nothing started.
   */
  launch(order: JobOrder, call: Uint8Array, isCancelled: () => boolean): Promise<RunningJob | undefined>;
  /** Drops all but the memory of having seen the job. */
  retire(order: JobOrder): Promise<void>;
}

export interface JobLink {
  /** Resolves to whether it left; that is not yet an acknowledgement. */
  send(message: ToMaster, body: Body): Promise<boolean>;
}

export interface HeldJob {
  readonly jid: string;
  /** Undefined for a job that was cancelled before it arrived. */
  readonly order: JobOrder | undefined;
  call: Uint8Array;
  stage: "waiting" | "starting" | "running" | "finished";
  isJournaled: boolean;
  running?: RunningJob | undefined;
  finished?: Finished;
  finishedAt?: number;
  isCancelled?: boolean;
  timer?: Timer;
}

interface TableParts {
  readonly runner: JobRunner;
  readonly clock: Clock;
  readonly log: Logger;
  readonly runningMax: number;
  readonly spoolBytesMax: number;
}

/** They must get through when every slot is taken, since they are how an operator frees one. */
const JUMPS_THE_QUEUE =
  /^saltutil\.(?:running|find_job|is_running|signal_job|term_job|kill_job|term_all_jobs|kill_all_jobs)$/;

const REFUSED = "The host refused the job:";
const CANCELLED = "An operator cancelled the job.";
const CANCELLED_UNSTARTED = "An operator cancelled the job before it started.";

export class JobTable {
  readonly jobs = new Map<string, HeldJob>();
  spoolBytes = 0;
  private readonly waiting = new Set<HeldJob>();
  private readonly unsent = new Set<HeldJob>();
  private readonly unacknowledged = new Set<HeldJob>();
  /** Cancellations that overtook a job's large arguments. The job can only follow on the same link. */
  private readonly withdrawn = new Set<string>();
  private readonly launches = new Set<Promise<void>>();
  private slotsTaken = 0;
  private link: JobLink | undefined;
  private isClosing = false;

  constructor(private readonly parts: TableParts) {}

  async recover(): Promise<void> {
    for (const { order, call, job } of await this.parts.runner.recover()) {
      const held: HeldJob = { jid: order.jid, order, call, stage: "running", isJournaled: true };
      this.jobs.set(held.jid, held);
      this.slotsTaken++;
      this.follow(held, job);
    }
  }

  /** Jobs that have started carry on. Those that wait are dropped, and the master sends them again. */
  async close(): Promise<void> {
    this.isClosing = true;
    await Promise.all(this.launches);
  }

  /** What the master must hear before it sends any job on a new link. */
  inventory(): Map<string, Phase> {
    return new Map(Array.from(this.jobs.values(), (held) => [held.jid, phaseOf(held)]));
  }

  /** Undefined when the link is lost. Whatever was not acknowledged is sent again on the next. */
  setLink(link: JobLink | undefined): void {
    this.link = link;
    this.withdrawn.clear();
    for (const held of this.unacknowledged) this.unsent.add(held);
    this.unacknowledged.clear();
    this.sendOutcomes();
  }

  onOrder(order: JobOrder, call: Uint8Array): void {
    const { clock, runner, spoolBytesMax } = this.parts;
    const { jid } = order;
    if (this.isClosing || this.jobs.has(jid) || this.withdrawn.has(jid)) return;
    const held: HeldJob = { jid, order, call, stage: "waiting", isJournaled: false };
    this.jobs.set(jid, held);
    const isLate = clock.steadyMs() >= order.deliverByMs;
    const answer = isLate ? undefined : runner.answerAtOnce(order, call);
    const isSpoolFull = this.spoolBytes > spoolBytesMax;
    if (isLate) this.decline(held, "expired", "The job reached the host too late.");
    else if (answer) this.finish(held, answer);
    else if (isSpoolFull) this.decline(held, "skipped", `${REFUSED} its unsent returns exceed ${spoolBytesMax} bytes.`);
    else if (JUMPS_THE_QUEUE.test(order.fun)) this.start(held, order);
    else this.enqueue(held, order);
  }

  private enqueue(held: HeldJob, { jid, startByMs }: JobOrder): void {
    const { clock } = this.parts;
    this.waiting.add(held);
    this.startWaiting();
    if (held.stage !== "waiting") return;
    this.tell({ type: "receipt", jid, phase: "waiting" });
    held.timer = clock.after(startByMs - clock.steadyMs(), () => this.expire(held));
  }

  onCancel(jid: string): void {
    const held = this.jobs.get(jid) ?? { jid, order: undefined, call: NO_BODY, stage: "waiting", isJournaled: false };
    if (!held.order) this.withdrawn.add(jid);
    this.jobs.set(jid, held);
    held.isCancelled = true;
    if (held.stage === "waiting") this.decline(held, "cancelled", CANCELLED_UNSTARTED);
    else held.running?.stop(CANCELLED);
  }

  onAck(jid: string): void {
    const held = this.jobs.get(jid);
    if (!held?.finished) return;
    this.jobs.delete(jid);
    this.spoolBytes -= held.finished.body.length;
    this.unsent.delete(held);
    this.unacknowledged.delete(held);
    if (held.isJournaled && held.order) {
      this.parts.runner.retire(held.order).catch((error) => this.parts.log.error(messageOf(error), { jid }));
    }
    this.sendOutcomes();
  }

  /** The master could not store the outcome. It keeps its place in the window meanwhile, which paces the retries. */
  onDefer(jid: string): void {
    const held = this.jobs.get(jid);
    const { link } = this;
    if (!held) return;
    this.parts.clock.after(limits.storeRetryMs, () => {
      if (this.link !== link || !this.unacknowledged.delete(held)) return;
      this.unsent.add(held);
      this.sendOutcomes();
    });
  }

  private startWaiting(): void {
    for (const held of this.waiting) {
      if (this.isClosing || this.slotsTaken >= this.parts.runningMax || !held.order) return;
      if (this.parts.clock.steadyMs() >= held.order.startByMs) this.expire(held);
      else this.start(held, held.order);
    }
  }

  private start(held: HeldJob, order: JobOrder): void {
    this.waiting.delete(held);
    held.timer?.cancel();
    held.stage = "starting";
    this.slotsTaken++;
    const launch = this.launch(held, order).finally(() => this.launches.delete(launch));
    this.launches.add(launch);
  }

  private async launch(held: HeldJob, order: JobOrder): Promise<void> {
    const { runner, log } = this.parts;
    try {
      const job = await runner.launch(order, held.call, () => held.isCancelled === true);
      if (job) return this.follow(held, job);
      this.decline(held, "died", "The host has seen this job before and has no return for it. It is not run again.");
    } catch (error) {
      if (held.isCancelled) {
        this.decline(held, "cancelled", CANCELLED_UNSTARTED);
      } else {
        log.error(`Refused a job: ${messageOf(error)}`, { jid: held.jid });
        this.decline(held, "skipped", `${REFUSED} ${messageOf(error)}`);
      }
    }
    this.freeSlot();
  }

  private follow(held: HeldJob, job: RunningJob): void {
    held.stage = "running";
    held.running = job;
    held.isJournaled = true;
    this.tell({ type: "receipt", jid: held.jid, phase: "running", pid: job.pid });
    if (held.isCancelled) job.stop(CANCELLED);
    void job.finished.then((finished) => {
      this.finish(held, finished);
      this.freeSlot();
    });
  }

  private freeSlot(): void {
    this.slotsTaken--;
    this.startWaiting();
  }

  private expire(held: HeldJob): void {
    this.decline(held, "expired", "The job expired while it waited for a free slot on the host.");
  }

  private decline(held: HeldJob, status: Parameters<typeof unfinished>[0], cause: string): void {
    this.finish(held, { outcome: unfinished(status, cause), body: NO_BODY });
  }

  private finish(held: HeldJob, finished: Finished): void {
    this.waiting.delete(held);
    held.timer?.cancel();
    held.stage = "finished";
    held.finished = finished;
    held.finishedAt = this.parts.clock.steadyMs();
    held.running = undefined;
    held.call = NO_BODY;
    this.spoolBytes += finished.body.length;
    this.unsent.add(held);
    this.sendOutcomes();
  }

  private sendOutcomes(): void {
    const { link } = this;
    for (const held of this.unsent) {
      if (!link || !held.finished || this.unacknowledged.size >= limits.unacknowledgedMax) return;
      this.unsent.delete(held);
      this.unacknowledged.add(held);
      void link
        .send({ type: "outcome", jid: held.jid, ...held.finished.outcome }, held.finished.body)
        .then((hasLeft) => {
          if (!hasLeft && this.link === link) this.onDefer(held.jid);
        });
    }
  }

  private tell(message: ToMaster): void {
    void this.link?.send(message, NO_BODY);
  }
}

/** Only a journaled job counts as running: the master must stay free to send any other again. */
const phaseOf = (held: HeldJob): Phase => (held.isJournaled ? "running" : "waiting");
