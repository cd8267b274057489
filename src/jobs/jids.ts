import { limits } from "../config/limits.ts";
import type { Clock } from "../host/clock.ts";
import { jidAt, jidTimeMs } from "../value/jid.ts";

/**
 * Jids that only grow, even when the clock steps back, since a minion refuses one that it has seen. The master's are
 * even and those of a minion's own jobs odd, so that the two never meet in a journal. Each master of a cluster has a
 * `slot`, and makes only its share of the even ones.
 */
export function jidSource(clock: Clock, role: "master" | "minion", newest?: string, slot?: () => number): () => string {
  const stride = slot ? 2 * limits.clusterMastersMax : 2;
  let lastMicroseconds = newest ? jidTimeMs(newest) * 1000 + 999 : 0;
  return () => {
    const next = Math.max(lastMicroseconds + 1, clock.wallMs() * 1000 + Math.floor((clock.steadyMs() % 1) * 1000));
    const remainder = role === "master" ? 2 * (slot?.() ?? 0) : 1;
    lastMicroseconds = next + ((remainder - (next % stride) + stride) % stride);
    return jidAt(Math.floor(lastMicroseconds / 1000), lastMicroseconds % 1000);
  };
}
