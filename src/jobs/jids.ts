import type { Clock } from "../host/clock.ts";
import { jidAt, jidTimeMs } from "../value/jid.ts";

/**
 * Jids that only grow, even when the clock steps back, since a minion refuses one that it has seen. The master's are
 * even and those of a minion's own jobs odd, so that the two never meet in a journal.
 */
export function jidSource(clock: Clock, role: "master" | "minion", newest?: string): () => string {
  const parity = role === "master" ? 0 : 1;
  let lastMicroseconds = newest ? jidTimeMs(newest) * 1000 + 999 : 0;
  return () => {
    const next = Math.max(lastMicroseconds + 1, clock.wallMs() * 1000 + Math.floor((clock.steadyMs() % 1) * 1000));
    lastMicroseconds = next % 2 === parity ? next : next + 1;
    return jidAt(Math.floor(lastMicroseconds / 1000), lastMicroseconds % 1000);
  };
}
