// Keeps up what a master tells the others of itself, so that they can be compared: its trees, its clock, its Salt key.
import { limits } from "../../config/limits.ts";
import type { Clock, Timer } from "../../host/clock.ts";
import type { Query } from "../../store/postgres/connections.ts";
import { decode, encode } from "../../value/codec.ts";
import { messageOf } from "../../value/failure.ts";
import { dict } from "../../value/value.ts";
import { ensureSaltMasterKey, publicKeyOf } from "../../wire/salt-keys.ts";
import type { Core } from "../core.ts";
import { WorkerPool } from "../workers/pool.ts";
import type { Cluster } from "./cluster.ts";
import { TREES } from "./status.ts";

/** How far this host's clock is ahead of the database's, at the least: the question's own time is not held against it. */
export async function clockSkewMs(query: Query, clock: Pick<Clock, "wallMs">): Promise<number> {
  const askedAt = clock.wallMs();
  const [row] = await query<{ at: number }>("SELECT (extract(epoch FROM clock_timestamp()) * 1000)::float8 AS at");
  const at = row?.at ?? askedAt;
  return Math.round(Math.max(0, askedAt - at) + Math.min(0, clock.wallMs() - at));
}

export function startSurvey({ config, reloads, clock, log }: Core, cluster: Cluster): { close(): void } {
  const { details } = cluster;
  const pool = new WorkerPool("trees", encode(config.options), log, 1);
  const timers = new Map<() => Promise<number>, Timer>();
  const troubles = new Map<string, string | undefined>();
  let isClosed = false;

  /** `work` gives the pause until its next turn. */
  async function repeat(work: () => Promise<number>): Promise<void> {
    const pauseMs = await work();
    if (!isClosed)
      timers.set(
        work,
        clock.after(pauseMs, () => void repeat(work)),
      );
  }

  function warnOnce(about: string, trouble: string | undefined, fields = {}): void {
    if (trouble !== undefined && trouble !== troubles.get(about) && !isClosed) log.warning(trouble, fields);
    troubles.set(about, trouble);
  }

  async function readTrees(): Promise<number> {
    const startedAt = clock.steadyMs();
    for (const tree of TREES) {
      if (isClosed) break;
      try {
        const task = { operation: "trees.digest", minion: "", labels: undefined };
        const digest = decode(await pool.run(task, encode(dict({ tree })), new AbortController().signal));
        details[tree] = typeof digest === "string" ? digest : undefined;
        warnOnce(tree, undefined);
      } catch (error) {
        details[tree] = undefined;
        warnOnce(tree, `Cannot compare ${tree} with the other masters'. ${messageOf(error)}`);
      }
    }
    // The first turn starts the worker and reads every file, so it says nothing of what the next will cost.
    const spentMs = timers.has(readTrees) ? clock.steadyMs() - startedAt : 0;
    // A worker that ended for being idle would take its hashes with it.
    return Math.min(Math.max(limits.treeSurveyMs, spentMs * limits.treeSurveyRest), 0.9 * limits.workerIdleMs);
  }

  async function readClock(): Promise<number> {
    const skew_ms = await clockSkewMs(cluster.store.query, clock).catch(() => undefined);
    if (skew_ms === undefined) return limits.clockSurveyMs;
    details.clock_skew_ms = skew_ms;
    const trouble = "This master's clock differs from the database's. Schedules and deadlines need them to agree.";
    warnOnce("clock", Math.abs(skew_ms) > limits.clockSkewMsMax ? trouble : undefined, { skew_ms });
    return limits.clockSurveyMs;
  }

  if (config.salt_minions)
    details.salt_key = Bun.CryptoHasher.hash("sha256", publicKeyOf(ensureSaltMasterKey(config.pki_dir)), "hex").slice(
      0,
      16,
    );
  reloads.follow("any", () => void pool.renew(encode(config.options)));
  for (const work of [readTrees, readClock]) void repeat(work);
  return {
    close() {
      isClosed = true;
      for (const timer of timers.values()) timer.cancel();
      pool.stop();
    },
  };
}
