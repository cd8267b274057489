// A probe is a job with a secret jid, sent down one subscription. Its return shows whose the subscription is, that the
// minion works and has the shared key, and what its grains are.
import { limits } from "../../config/limits.ts";
import type { Clock, Timer } from "../../host/clock.ts";
import type { BoxKey } from "./boxes.ts";
import { type Subscriber, secretJid } from "./subscriber.ts";

/** The return of an older one is passed over. */
const REMEMBERED_MAX = 8;

interface Round {
  readonly jids: string[];
  timer?: Timer;
}

export class Probes {
  private readonly sent = new Map<string, { readonly subscriber: Subscriber; readonly key: BoxKey }>();
  private readonly rounds = new Map<Subscriber, Round>();

  constructor(private readonly clock: Clock) {}

  find(jid: string) {
    return this.sent.get(jid);
  }

  /** Probes until `stop`. */
  start(subscriber: Subscriber): void {
    if (this.rounds.has(subscriber) || subscriber.connection.signal.aborted) return;
    const round: Round = { jids: [] };
    this.rounds.set(subscriber, round);
    const probe = (pauseMs: number) => {
      const jid = secretJid();
      const key = subscriber.publish({ jid, fun: "grains.items", arg: [], tgt: "*", tgt_type: "glob" });
      this.sent.set(jid, { subscriber, key });
      if (round.jids.push(jid) > REMEMBERED_MAX) this.sent.delete(round.jids.shift() ?? "");
      round.timer = this.clock.after(pauseMs, () => probe(Math.min(2 * pauseMs, limits.saltProbeMsMax)));
    };
    probe(limits.saltProbeMs);
  }

  stop(subscriber: Subscriber): void {
    const round = this.rounds.get(subscriber);
    round?.timer?.cancel();
    for (const jid of round?.jids ?? []) this.sent.delete(jid);
    this.rounds.delete(subscriber);
  }
}
