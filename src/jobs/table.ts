// The jobs that a host holds, from their arrival until the master acknowledges their outcome. It knows no disk,
// process or socket: those are the runner's and the link's.
import { limits } from "../config/limits.ts";
import type { Clock, Timer } from "../host/clock.ts";
import type { Logger } from "../host/log.ts";
import { messageOf } from "../value/failure.ts";
import type { Body } from "../wire/channel.ts";
import { NO_BODY } from "../wire/frame.ts";
import { type JobMessage, type Outcome, type Phase, type ToMaster, unfinished } from "../wire/messages.ts";
import type { Order } from "./order.ts";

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
  readonly order: Order;
  readonly call: Uint8Array;
  readonly job: RunningJob;
}

export interface JobRunner {
  /** The jobs that an earlier minion process left in the journal, whether they still run or not. */
  recover(): Promise<Recovered[]>;
  /** The outcome, if the function is one that the minion answers itself. */
  answerAtOnce(order: Order, call: Uint8Array): Finished | undefined;
  /**
   * Journals the job durably, then starts it. Undefined if it was journaled before. If it throws, as it does for a job
   * that is cancelled meanwhile, nothing started.
   */
  launch(order: Order, call: Uint8Array, isCancelled: () => boolean): Promise<RunningJob | undefined>;
  /** Journals an outcome for a job that never started, so that it survives a restart. */
  keep(order: Order, call: Uint8Array, outcome: Outcome): Promise<void>;
  /** Drops all but the memory of having seen the job. */
  retire(order: Order): Promise<void>;
}

export interface JobLink {
  /** Resolves to whether it left; that is not yet an acknowledgement. */
  send(message: ToMaster, body: Body): Promise<boolean>;
  /**
   * Puts a job of the host's own in the master's record. Resolves to whether it is there. An outcome that could not be
   * spooled goes along, since a crash before it followed would leave the record open for ever.
   */
  announce?(order: Order, call: Uint8Array, pid: number | undefined, unspooled?: Outcome): Promise<boolean>;
}

export interface HeldJob {
  readonly jid: string;
  /** Undefined for a job that was cancelled before it arrived. */
  readonly order: Order | undefined;
  call: Uint8Array;
  stage: "waiting" | "starting" | "running" | "declining" | "finished";
  isJournaled: boolean;
  running?: RunningJob | undefined;
  finished?: Finished;
  finishedAt?: number;
  isCancelled?: boolean;
  timer?: Timer;
  /** For a job of the host's own: whether the master has it, as far as this link goes. */
  announced?: Promise<boolean> | undefined;
}

interface TableParts {
  readonly runner: JobRunner;
  readonly clock: Clock;
  readonly log: Logger;
  readonly runningMax: number;
  readonly spoolBytesMax: number;
  /** Why the host will not run this job, if it will not. */
  readonly refusal?: ((order: Order) => string | undefined) | undefined;
  /** Told of every outcome, before it can be acknowledged and its files removed. */
  onFinished?(order: Order, call: Uint8Array, finished: Finished): void;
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

  /** Jobs that have started carry on. The master's that wait are dropped, and it sends them again. */
  async close(): Promise<void> {
    this.isClosing = true;
    for (const held of this.waiting)
      if (held.order?.own) this.decline(held, "skipped", "The minion stopped while the job waited for a free slot.");
    await Promise.all(this.launches);
  }

  /** What the master must hear before it sends any job on a new link. It never sends the host's own. */
  inventory(): Map<string, Phase> {
    const sent = this.jobs.values().filter((held) => !held.order?.own);
    return new Map(sent.map((held) => [held.jid, phaseOf(held)]));
  }

  /** Undefined when the link is lost. Whatever was not acknowledged is sent again on the next. */
  setLink(link: JobLink | undefined): void {
    this.link = link;
    this.withdrawn.clear();
    for (const held of this.unacknowledged) this.unsent.add(held);
    this.unacknowledged.clear();
    for (const held of this.jobs.values()) {
      held.announced = undefined;
      if (held.running) void this.announce(held);
    }
    this.sendOutcomes();
  }

  onMessage(message: JobMessage, body: Uint8Array): void {
    if (message.type === "job") this.onOrder(message, body);
    else if (message.type === "ack") this.onAck(message.jid);
    else if (message.type === "defer") this.onDefer(message.jid);
    else this.onCancel(message.jid);
  }

  onOrder(order: Order, call: Uint8Array): void {
    const { clock, runner, spoolBytesMax } = this.parts;
    const { jid } = order;
    if (this.isClosing || this.jobs.has(jid) || this.withdrawn.has(jid)) return;
    const held: HeldJob = { jid, order, call, stage: "waiting", isJournaled: false };
    this.jobs.set(jid, held);
    const isLate = clock.steadyMs() >= order.deliverByMs;
    const refusal = this.parts.refusal?.(order);
    // Nobody would send the host's own job again, so it goes through the journal.
    const answer = isLate || refusal || order.own ? undefined : runner.answerAtOnce(order, call);
    const isSpoolFull = this.spoolBytes > spoolBytesMax;
    if (isLate) this.decline(held, "expired", "The job reached the host too late.");
    else if (refusal) this.decline(held, "skipped", `${REFUSED} ${refusal}`);
    else if (answer) this.finish(held, answer);
    else if (isSpoolFull) this.decline(held, "skipped", `${REFUSED} its unsent returns exceed ${spoolBytesMax} bytes.`);
    else if (order.isNested || JUMPS_THE_QUEUE.test(order.fun)) this.start(held, order);
    else this.enqueue(held, order);
  }

  /** Records that a job of the host's own was due, and did not start. */
  skip(order: Order, call: Uint8Array, cause: string): void {
    const held: HeldJob = { jid: order.jid, order, call, stage: "waiting", isJournaled: false };
    this.jobs.set(held.jid, held);
    this.decline(held, "skipped", cause);
  }

  private enqueue(held: HeldJob, { jid, startByMs }: Order): void {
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

  /** Also for when `runningMax` has grown. */
  startWaiting(): void {
    for (const held of this.waiting) {
      if (this.isClosing || this.slotsTaken >= this.parts.runningMax || !held.order) return;
      if (this.parts.clock.steadyMs() >= held.order.startByMs) this.expire(held);
      else this.start(held, held.order);
    }
  }

  private start(held: HeldJob, order: Order): void {
    this.waiting.delete(held);
    held.timer?.cancel();
    held.stage = "starting";
    this.slotsTaken++;
    this.awaitAtClose(this.launch(held, order));
  }

  private awaitAtClose(work: Promise<void>): void {
    const launch = work.finally(() => this.launches.delete(launch));
    this.launches.add(launch);
  }

  private async launch(held: HeldJob, order: Order): Promise<void> {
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
    if (held.order?.own) void this.announce(held);
    else this.tell({ type: "receipt", jid: held.jid, phase: "running", pid: job.pid });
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
    const { runner, log } = this.parts;
    const finished = { outcome: unfinished(status, cause), body: NO_BODY };
    if (!held.order?.own?.isReturned) {
      this.finish(held, finished);
      return;
    }
    this.waiting.delete(held);
    held.timer?.cancel();
    held.stage = "declining";
    const kept = runner.keep(held.order, held.call, finished.outcome).then(
      () => (held.isJournaled = true),
      (error) => log.error(`Cannot spool an outcome: ${messageOf(error)}`, { jid: held.jid }),
    );
    this.awaitAtClose(kept.then(() => this.finish(held, finished)));
  }

  private finish(held: HeldJob, finished: Finished): void {
    this.waiting.delete(held);
    held.timer?.cancel();
    held.stage = "finished";
    held.finished = finished;
    held.finishedAt = this.parts.clock.steadyMs();
    held.running = undefined;
    const { jid, order, call } = held;
    if (order) this.parts.onFinished?.(order, call, finished);
    if (!order?.own) held.call = NO_BODY;
    this.spoolBytes += finished.body.length;
    this.unsent.add(held);
    if (order?.own?.isReturned === false) this.onAck(jid);
    else this.sendOutcomes();
  }

  private sendOutcomes(): void {
    const { link } = this;
    for (const held of this.unsent) {
      if (!link || !held.finished || this.unacknowledged.size >= limits.unacknowledgedMax) return;
      this.unsent.delete(held);
      this.unacknowledged.add(held);
      const { outcome, body } = held.finished;
      const send = () => link.send({ type: "outcome", jid: held.jid, ...outcome }, body);
      void (held.order?.own ? this.announce(held).then((isKnown) => isKnown && send()) : send()).then((hasLeft) => {
        if (!hasLeft && this.link === link) this.onDefer(held.jid);
      });
    }
  }

  /** The master acknowledges the outcome of a job that it does not know, and drops it. So this has to come first. */
  private async announce(held: HeldJob): Promise<boolean> {
    const { order, call, running } = held;
    if (!order?.own?.isReturned) return false;
    held.announced ??= this.link?.announce?.(
      order,
      call,
      running?.pid,
      held.isJournaled ? undefined : held.finished?.outcome,
    );
    const { announced } = held;
    if (await announced) return true;
    if (held.announced === announced) held.announced = undefined;
    return false;
  }

  private tell(message: ToMaster): void {
    void this.link?.send(message, NO_BODY);
  }
}

/** Only a journaled job counts as running: the master must stay free to send any other again. */
const phaseOf = (held: HeldJob): Phase => (held.isJournaled ? "running" : "waiting");
