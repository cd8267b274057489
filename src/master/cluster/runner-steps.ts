// The step that a runner is at is in its own master's journal, so the others ask for it.
import { limits } from "../../config/limits.ts";
import { MASTER_HOST } from "../../store/records.ts";
import type { Core } from "../core.ts";
import type { JobBoard } from "../jobs/board.ts";

/** The unfinished runners of the master that has this journal. */
export const runnersOf = (board: JobBoard, journal: string) =>
  board.jobsOn(MASTER_HOST).filter(({ jid }) => board.jobs.get(jid)?.records[0]?.journalId === journal);

/** What it returns gives the steps of the other masters' runners by jid, without those of a master that is slow. */
export function runnerSteps({ board, ownHost, clock, cluster, words }: Core): () => Promise<Map<string, string>> {
  words?.answer("runners.steps", async () => {
    const steps = runnersOf(board, ownHost.journalId).map(async ({ jid }): Promise<[string, string][]> => {
      const step = await ownHost.stepOf(jid).catch(() => undefined);
      return step ? [[jid, step]] : [];
    });
    return (await Promise.all(steps)).flat();
  });

  const patience = { clock, waitMs: limits.runnerStepsMsMax, isWanted: () => true };
  return async () => {
    const busy = cluster?.members.filter(
      ({ id, journal }) => id !== cluster.id && runnersOf(board, journal).length > 0,
    );
    const answers = await Promise.all((busy ?? []).map(({ id }) => words?.ask(id, "runners.steps", null, patience)));
    return new Map(answers.flatMap((steps) => steps ?? []));
  };
}
