// The step that a runner is at is in its own master's journal, so the others ask for it.
import { limits } from "../../config/limits.ts";
import { MASTER_HOST } from "../../store/records.ts";
import type { Core } from "../core.ts";
import type { Cluster } from "./cluster.ts";

const [QUESTION, ANSWER] = ["runner-steps?", "runner-steps"];

interface Answer {
  readonly question: string;
  readonly master: number;
  readonly steps: readonly (readonly [jid: string, step: string])[];
}

/** What it returns gives the steps of the other masters' runners by jid, without those of a master that is slow. */
export function runnerSteps({ board, ownHost, clock }: Core, cluster: Cluster): () => Promise<Map<string, string>> {
  const waiting = new Map<string, (answer: Answer) => void>();
  const runnersOf = (journal: string) =>
    board.jobsOn(MASTER_HOST).filter(({ jid }) => board.jobs.get(jid)?.records[0]?.journalId === journal);

  async function answer(question: string, masters: readonly number[]): Promise<void> {
    if (!masters.includes(cluster.id)) return;
    const read = async ({ jid }: { jid: string }) => [jid, await ownHost.stepOf(jid).catch(() => undefined)];
    const steps = (await Promise.all(runnersOf(ownHost.journalId).map(read))).filter(([, step]) => step);
    cluster.tell({ op: "word", topic: ANSWER, data: { question, master: cluster.id, steps } });
  }

  cluster.onNews((change) => {
    if (change.op !== "word") return;
    if (change.topic === QUESTION) void answer(...(change.data as [string, number[]]));
    if (change.topic === ANSWER) waiting.get((change.data as Answer).question)?.(change.data as Answer);
  });

  return async () => {
    const found = new Map<string, string>();
    const busy = cluster.members.filter(({ id, journal }) => id !== cluster.id && runnersOf(journal).length > 0);
    const left = new Set(busy.map(({ id }) => id));
    if (left.size === 0) return found;
    const question = crypto.randomUUID();
    const { promise, resolve } = Promise.withResolvers<void>();
    const deadline = clock.after(limits.runnerStepsMsMax, resolve);
    waiting.set(question, ({ master, steps }) => {
      for (const [jid, step] of steps) found.set(jid, step);
      if (left.delete(master) && left.size === 0) resolve();
    });
    cluster.tell({ op: "word", topic: QUESTION, data: [question, [...left]] });
    await promise;
    deadline.cancel();
    waiting.delete(question);
    return found;
  };
}
