// Masters decide from memory, and a write holds only if no other master has changed what it was decided on.
import { limits } from "../config/limits.ts";
import { Failure } from "../value/failure.ts";

/** Nothing was written. It is thrown before the other master's change reaches memory, so undoing is safe. */
export class Stale extends Failure {
  override name = "Stale";

  /** `applied` resolves once memory has that change. */
  constructor(readonly applied: Promise<unknown>) {
    super("Another master changed the same thing at the same moment. Try again.");
  }
}

/** `decideAndWrite` must start from what memory holds at the time. */
export async function retryingStale<Result>(decideAndWrite: () => Promise<Result>): Promise<Result> {
  for (let tries = 1; ; tries++) {
    try {
      return await decideAndWrite();
    } catch (error) {
      if (!(error instanceof Stale) || tries >= limits.staleTriesMax) throw error;
      await error.applied;
    }
  }
}
