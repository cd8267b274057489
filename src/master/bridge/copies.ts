// A Salt minion with several masters sends each event to them all, and nothing marks the copies. So each master that
// acts on one tells the others, and each of those passes over one like it. An event that is sent twice counts twice.
import { limits } from "../../config/limits.ts";
import { retryingStale } from "../../store/stale.ts";
import type { Core } from "../core.ts";
import type { Deliveries } from "./deliveries.ts";

export class Copies {
  /** The least recently taken comes first. */
  private readonly expected = new Map<string, { readonly count: number; readonly until: number }>();

  constructor(
    private readonly core: Core,
    deliveries: Deliveries,
  ) {
    core.words?.hear("salt.taken", ({ id, key, isStart }) => {
      // A minion says that it has started before its subscription is known.
      if (!isStart && !deliveries.isSubscribed(id)) return;
      const count = this.countOf(key) + 1;
      const now = core.clock.steadyMs();
      this.expected.delete(key);
      this.expected.set(key, { count, until: now + limits.saltCopyMs });
      for (const [oldest, { until }] of this.expected) {
        if (until > now && this.expected.size <= limits.saltCopiesMax) break;
        this.expected.delete(oldest);
      }
    });
  }

  /** False if another master has acted on this. `parts` are what all copies have in common. */
  async isFirst(id: string, parts: readonly (string | Uint8Array | undefined)[], isStart = false): Promise<boolean> {
    const { words, cluster } = this.core;
    if (!words || cluster?.members.length === 1) return true;
    const hasher = new Bun.CryptoHasher("sha256");
    for (const part of [id, ...parts]) hasher.update(`${part?.length} `).update(part ?? "");
    const key = hasher.digest("base64");
    return await retryingStale(async () => {
      const [count, until = 0] = [this.countOf(key), this.expected.get(key)?.until];
      if (count > 0) this.expected.set(key, { count: count - 1, until });
      else await words.sayFirst("salt.taken", { id, key, isStart }, key);
      return count === 0;
    });
  }

  private countOf(key: string): number {
    const { count = 0, until = 0 } = this.expected.get(key) ?? {};
    return until > this.core.clock.steadyMs() ? count : 0;
  }
}
