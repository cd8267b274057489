// What masters say to each other, and ask of each other, through the feed. None of it is stored.
import { type Clock, every } from "../../host/clock.ts";
import type { MinionKind, MoveResults } from "../../wire/move-operations.ts";
import type { Whereabouts } from "../link/clones.ts";
import type { Cluster } from "./cluster.ts";

interface Statements {
  /** A host was refused as a clone. */
  clone: { id: string; clone: Whereabouts; holder: Whereabouts };
  /** A Salt minion has subscribed at a master that does not have its link. */
  "salt.standby": { id: string };
  /** One copy of something that a Salt minion may have sent to every master has been acted on. */
  "salt.taken": { id: string; key: string; isStart: boolean };
  /** For each reaction file, the minions that have no room in its queue, where "" stands for all. */
  "reactor-full": [file: string, sources: string[]][];
}

interface Questions {
  /** Answered with a refusal, or with "" if no link of the id is alive. */
  "link.contest": [{ id: string; own: Whereabouts; lastLink: string | undefined }, string];
  "moves.look": [{ id: string; favour: MinionKind | undefined }, MoveResults["moves.look"]];
  "runners.steps": [null, [jid: string, step: string][]];
}

interface Exchange {
  readonly to: number;
  readonly number: string;
  readonly content: unknown;
}

const ANSWER = "answer";
const GIVE_UP_CHECK_MS = 100;

export class Words {
  private readonly listeners = new Map<string, (data: never) => void>();
  private readonly waiting = new Map<string, (answer: unknown) => void>();

  constructor(private readonly cluster: Cluster) {
    cluster.onNews((change) => change.op === "word" && this.listeners.get(change.topic)?.(change.data as never));
    this.listeners.set(ANSWER, ({ number, content }: Exchange) => this.waiting.get(number)?.(content));
  }

  say<Topic extends keyof Statements>(topic: Topic, data: Statements[Topic]): void {
    this.cluster.tell({ op: "word", topic, data });
  }

  /** It fails as `Stale` if another master has said something on this subject that has not been heard here. */
  sayFirst<Topic extends keyof Statements>(topic: Topic, data: Statements[Topic], subject: string): Promise<void> {
    return this.cluster.store.write([{ op: "word", topic, data, subject }]);
  }

  hear<Topic extends keyof Statements>(topic: Topic, listener: (data: Statements[Topic]) => void): void {
    this.listeners.set(topic, listener);
  }

  answer<Topic extends keyof Questions>(
    topic: Topic,
    answerer: (question: Questions[Topic][0]) => Questions[Topic][1] | Promise<Questions[Topic][1]>,
  ): void {
    this.listeners.set(topic, async ({ to, number, content }: Exchange) => {
      if (to !== this.cluster.id) return;
      const answer = await answerer(content as Questions[Topic][0]);
      this.cluster.tell({ op: "word", topic: ANSWER, data: { number, content: answer } });
    });
  }

  /** Undefined if the time runs out first, or `isWanted` ceases to hold. */
  async ask<Topic extends keyof Questions>(
    to: number,
    topic: Topic,
    content: Questions[Topic][0],
    { clock, waitMs, isWanted }: { readonly clock: Clock; readonly waitMs: number; isWanted(): boolean },
  ): Promise<Questions[Topic][1] | undefined> {
    const { promise, resolve } = Promise.withResolvers<unknown>();
    const number = crypto.randomUUID();
    const deadline = clock.steadyMs() + waitMs;
    const timer = every(clock, GIVE_UP_CHECK_MS, () => {
      if (clock.steadyMs() > deadline || !isWanted()) resolve(undefined);
    });
    this.waiting.set(number, resolve);
    this.cluster.tell({ op: "word", topic, data: { to, number, content } satisfies Exchange });
    const answer = await promise;
    timer.cancel();
    this.waiting.delete(number);
    return answer as Questions[Topic][1] | undefined;
  }
}
