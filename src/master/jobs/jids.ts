import type { Clock } from "../../host/clock.ts";
import { jidAt, jidTimeMs } from "../../value/jid.ts";

/** Jids that only grow, even when the clock steps back, since a minion refuses one that it has seen. */
export function jidSource(clock: Clock, newest: string | undefined): () => string {
  let lastMicroseconds = newest ? jidTimeMs(newest) * 1000 + 999 : 0;
  return () => {
    lastMicroseconds = Math.max(
      lastMicroseconds + 1,
      clock.wallMs() * 1000 + Math.floor((clock.steadyMs() % 1) * 1000),
    );
    return jidAt(Math.floor(lastMicroseconds / 1000), lastMicroseconds % 1000);
  };
}
