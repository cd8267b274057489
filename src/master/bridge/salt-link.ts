// A Salt minion's subscription, as a link. Salt gives no receipt, so the minion is asked what has become of each job.
import { limits } from "../../config/limits.ts";
import { functionsOf } from "../../formats/call.ts";
import type { Clock, Timer } from "../../host/clock.ts";
import { SALT_JOURNAL } from "../../store/records.ts";
import { decode } from "../../value/codec.ts";
import { isDict, type Value } from "../../value/value.ts";
import { encodedField } from "../../wire/checked.ts";
import { NO_BODY } from "../../wire/frame.ts";
import { type JobOrder, type Phase, type ToMinion, unfinished } from "../../wire/messages.ts";
import type { HostLink } from "../hosts/roster.ts";
import type { JobBoard } from "../jobs/board.ts";
import { field } from "./fields.ts";
import { secretJid } from "./subscriber.ts";

export interface LinkParts {
  readonly id: string;
  readonly board: JobBoard;
  readonly clock: Clock;
  /** The jobs that are stored as sent, and are held back. The minion's next link takes them over. */
  readonly unsent: Map<string, JobOrder>;
  /** If the minion cannot be sent anything yet, `resume` is called when it can. */
  isReady(): boolean;
  publish(fields: Record<string, Value | undefined>): void;
  /** The process that the minion says it is. */
  daemonPid(): Value | undefined;
}

interface Watched {
  timer?: Timer;
  /** The jid of the last question about the job, until it is answered. */
  question?: string | undefined;
  /** Since when the minion has said that it does not run the job. */
  disownedAt?: number | undefined;
  pid?: number;
  signalledAt?: number;
}

/** The pause while a job is about to start or to end. */
const SOON_MS = 1000;

const EMPTY_MAPPING_BYTES_MAX = 5;

const VANISHED =
  "The job started, but the Salt minion no longer runs it and has sent no return. It was killed or its return was lost, so the outcome is unknown.";
const UNHEARD_OF =
  "The Salt minion does not run the job, and has sent no return. It never got the job, or the job or its return was lost, so the outcome is unknown. It is not sent again.";

export class SaltLink implements HostLink {
  readonly journalId = SALT_JOURNAL;
  readonly inventory: ReadonlyMap<string, Phase> = new Map();
  private readonly watched = new Map<string, Watched>();

  /** Without `multiprocessing`, Salt finds none of its jobs. That is asked once a job has been missing for a while. */
  private hasThreads: boolean | undefined;
  private threadsQuestion: string | undefined;

  constructor(private readonly parts: LinkParts) {}

  clockAt(wallMs: number): number {
    return wallMs;
  }

  send(message: ToMinion): void {
    if (message.type === "job") this.parts.unsent.set(message.jid, message);
    if (message.type === "job" || message.type === "cancel") this.attend(message.jid);
  }

  inquire(jid: string): void {
    const { board, unsent } = this.parts;
    // Its place may have gone to another host.
    if (unsent.has(jid) && board.jobs.get(jid)?.job.batch)
      this.end(jid, "skipped", "The Salt minion's link closed at its turn in the batch, before the job was sent.");
    else this.attend(jid);
  }

  resume(): void {
    for (const jid of [...this.parts.unsent.keys()]) this.attend(jid);
  }

  /** False if the return is not the answer to one of our questions. */
  takeAnswer(question: string, answer: Uint8Array): boolean {
    if (question === this.threadsQuestion) {
      this.hasThreads = answer.length === 1 && decode(answer) === false;
      return true;
    }
    const [jid, watched] = this.watched.entries().find(([, each]) => each.question === question) ?? [];
    if (jid === undefined || !watched) return false;
    watched.question = undefined;
    const pid = field(answer, "pid");
    if (typeof pid === "number" && Number.isSafeInteger(pid)) this.onRunning(jid, watched, pid);
    else if (answer.length <= EMPTY_MAPPING_BYTES_MAX && isDict(decode(answer))) this.onDisowned(jid, watched);
    // An error's text, as in a blackout, says nothing of the job.
    else this.attendAfter(jid, limits.saltFindJobMs);
    return true;
  }

  forget(jid: string): void {
    this.watched.get(jid)?.timer?.cancel();
    this.watched.delete(jid);
    this.parts.unsent.delete(jid);
  }

  close(): void {
    for (const { timer } of this.watched.values()) timer?.cancel();
    this.watched.clear();
  }

  /** Takes the job's next step. Each sets the timer for another, so a lost question or a failed write is made good. */
  private attend(jid: string): void {
    const { id, board, clock, unsent } = this.parts;
    const job = board.jobOf(id, jid);
    const order = unsent.get(jid);
    if (!job) {
      this.forget(jid);
      return;
    }
    const watched = this.attendAfter(jid, SOON_MS);
    if (order && job.isCancelled) this.end(jid, "cancelled", "The job was cancelled before it was sent.");
    else if (order && clock.wallMs() >= order.deliverByMs)
      this.end(jid, "expired", "The Salt minion did not answer a probe in time, so the job was not sent.");
    else if (!this.parts.isReady()) return;
    else if (order) this.sendJob(order);
    else {
      watched.question = secretJid();
      this.publish(watched.question, "saltutil.find_job", [jid]);
      this.attendAfter(jid, limits.saltReturnMsMax);
    }
  }

  private attendAfter(jid: string, delayMs: number): Watched {
    const watched = this.watched.getOrInsert(jid, {});
    watched.timer?.cancel();
    watched.timer = this.parts.clock.after(delayMs, () => this.attend(jid));
    return watched;
  }

  private onRunning(jid: string, watched: Watched, pid: number): void {
    const { id, board, clock, daemonPid } = this.parts;
    if (watched.pid !== pid) board.onReceipt(id, jid, "running", pid);
    watched.pid = pid;
    watched.disownedAt = undefined;
    // Without `multiprocessing` a job is a thread, and the signal would end the minion.
    const isToEnd = board.jobOf(id, jid)?.isCancelled && pid !== daemonPid();
    const sinceMs = clock.steadyMs() - (watched.signalledAt ?? clock.steadyMs());
    const isPastGrace = sinceMs >= limits.killGraceMs;
    if (isToEnd && (watched.signalledAt === undefined || isPastGrace)) {
      this.publish(secretJid(), isPastGrace ? "saltutil.kill_job" : "saltutil.term_job", [jid]);
      watched.signalledAt ??= clock.steadyMs();
    }
    this.attendAfter(jid, isToEnd && sinceMs < limits.saltFindJobMs ? SOON_MS : limits.saltFindJobMs);
  }

  /** The job may be about to start, or its return may be on its way. */
  private onDisowned(jid: string, watched: Watched): void {
    const { id, board, clock } = this.parts;
    watched.disownedAt ??= clock.steadyMs();
    const sinceMs = clock.steadyMs() - watched.disownedAt;
    const wasSignalled = watched.signalledAt !== undefined;
    const patienceMs = this.hasThreads ? limits.saltUnseenMsMax : limits.saltReturnMsMax;
    const leftMs = (wasSignalled ? limits.killGraceMs : patienceMs) - sinceMs;
    if (this.hasThreads === undefined && sinceMs >= limits.saltFindJobMs) {
      this.threadsQuestion = secretJid();
      this.publish(this.threadsQuestion, "config.get", ["multiprocessing"]);
    }
    this.attendAfter(jid, Math.max(SOON_MS, Math.min(sinceMs, leftMs, limits.saltFindJobMs)));
    if (leftMs > 0) return;
    const hasStarted = board.jobs.get(jid)?.hosts.get(id)?.record.startedAt !== undefined;
    if (wasSignalled) this.end(jid, "cancelled", "An operator cancelled the job, and the Salt minion has ended it.");
    else this.end(jid, "died", hasStarted ? VANISHED : UNHEARD_OF);
  }

  private end(jid: string, ...[status, cause]: Parameters<typeof unfinished>): void {
    const { id, board, unsent } = this.parts;
    unsent.delete(jid);
    this.attendAfter(jid, SOON_MS);
    void board.onOutcome(id, jid, unfinished(status, cause), NO_BODY);
  }

  private sendJob({ jid, fun, user }: JobOrder): void {
    const { board, unsent } = this.parts;
    const call = board.jobs.get(jid)?.call ?? NO_BODY;
    const names = functionsOf(fun);
    const passed = ["metadata", "ret_config", "ret_kwargs"].map((name) => [name, encodedField(call, name)]);
    const further = { ...Object.fromEntries(passed), ret: encodedField(call, "ret") ?? "", user };
    unsent.delete(jid);
    this.attendAfter(jid, limits.saltFirstQuestionMs);
    this.publish(jid, names.length > 1 ? names : fun, encodedField(call, "arg") ?? [], further);
  }

  /** It names its one target, so that it is of no use to whoever copies it to another minion. */
  private publish(jid: string, fun: Value, arg: Value, further: Record<string, Value | undefined> = {}): void {
    this.parts.publish({ jid, fun, arg, tgt: [this.parts.id], tgt_type: "list", ...further });
  }
}
