// A Salt minion's subscription, as a link. Salt gives no receipt, so the minion is asked what has become of each job.
import { limits } from "../../config/limits.ts";
import { functionsOf } from "../../formats/call.ts";
import type { Timer } from "../../host/clock.ts";
import { SALT_JOURNAL } from "../../store/records.ts";
import type { Value } from "../../value/value.ts";
import { encodedField } from "../../wire/checked.ts";
import { NO_BODY } from "../../wire/frame.ts";
import { type JobOrder, type Phase, type ToMinion, unfinished } from "../../wire/messages.ts";
import type { Core } from "../core.ts";
import type { HostLink } from "../roster.ts";
import { field } from "./fields.ts";
import type { Subscriber } from "./subscriber.ts";

/** 20 digits that nobody can guess. They start with a year that no real jid has. */
export const secretJid = (): string =>
  `0${(crypto.getRandomValues(new BigUint64Array(1))[0] ?? 0n).toString().padStart(19, "0").slice(-19)}`;

interface Watched {
  timer?: Timer;
  /** The jid of the question that has not been answered yet. */
  question?: string;
  /** Since when the minion has said that it does not run the job. */
  disownedAt?: number | undefined;
  isCancelled?: boolean;
}

const UNKNOWN = "The Salt minion does not run the job, and has sent no return, so the outcome is unknown.";

export class SaltLink implements HostLink {
  readonly journalId = SALT_JOURNAL;
  readonly inventory: ReadonlyMap<string, Phase> = new Map();
  private readonly watched = new Map<string, Watched>();

  constructor(
    private readonly id: string,
    readonly subscriber: Subscriber,
    private readonly core: Core,
  ) {}

  clockAt(wallMs: number): number {
    return wallMs;
  }

  send(message: ToMinion, call = NO_BODY): void {
    if (message.type === "job") this.sendJob(message, call);
    if (message.type !== "cancel") return;
    this.watched.getOrInsert(message.jid, {}).isCancelled = true;
    this.askAfter(message.jid, 0);
  }

  inquire(jid: string): void {
    this.askAfter(jid, 0);
  }

  /** False if the return is not the answer to one of our questions. */
  takeAnswer(question: string, answer: Uint8Array): boolean {
    const [jid, watched] = this.watched.entries().find(([, each]) => each.question === question) ?? [];
    if (jid === undefined || !watched) return false;
    const { board, clock } = this.core;
    const pid = field(answer, "pid");
    watched.question = "";
    watched.disownedAt = typeof pid === "number" ? undefined : (watched.disownedAt ?? clock.steadyMs());
    if (typeof pid === "number") board.onReceipt(this.id, jid, "running", pid);
    if (watched.isCancelled && typeof pid === "number") this.publish(secretJid(), "saltutil.term_job", [jid]);
    // A return that is on its way has until then.
    const patienceMs = watched.isCancelled ? limits.killGraceMs : limits.saltReturnMsMax;
    if (watched.disownedAt !== undefined && clock.steadyMs() - watched.disownedAt >= patienceMs) {
      const outcome = watched.isCancelled
        ? unfinished("cancelled", "An operator cancelled the job.")
        : unfinished("died", UNKNOWN);
      void board.onOutcome(this.id, jid, outcome, NO_BODY);
    }
    this.askAfter(jid, watched.isCancelled ? limits.killGraceMs / 2 : limits.saltFindJobMs);
    return true;
  }

  forget(jid: string): void {
    this.watched.get(jid)?.timer?.cancel();
    this.watched.delete(jid);
  }

  close(): void {
    for (const jid of this.watched.keys()) this.forget(jid);
  }

  private sendJob({ jid, fun, user }: JobOrder, call: Uint8Array): void {
    const names = functionsOf(fun);
    const passed = ["metadata", "ret_config", "ret_kwargs"].map((name) => [name, encodedField(call, name)]);
    const further = { ...Object.fromEntries(passed), ret: encodedField(call, "ret") ?? "", user };
    this.publish(jid, names.length > 1 ? names : fun, encodedField(call, "arg") ?? [], further);
    this.askAfter(jid, limits.saltFindJobMs / 10);
  }

  private askAfter(jid: string, delayMs: number): void {
    const watched = this.watched.getOrInsert(jid, {});
    watched.timer?.cancel();
    watched.timer = this.core.clock.after(delayMs, () => {
      if (!this.core.board.jobOf(this.id, jid)) return this.forget(jid);
      watched.question = secretJid();
      this.publish(watched.question, "saltutil.find_job", [jid]);
      this.askAfter(jid, limits.saltReturnMsMax);
    });
  }

  /** It names its one target, so that it is of no use to whoever copies it to another minion. */
  private publish(jid: string, fun: Value, arg: Value, further: Record<string, Value | undefined> = {}): void {
    this.subscriber.publish({ jid, fun, arg, tgt: [this.id], tgt_type: "list", ...further });
  }
}
