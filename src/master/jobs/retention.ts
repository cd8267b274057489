// Keeps the store within its limits of age and size.
import type { MasterConfig } from "../../config/master.ts";
import type { Clock, Timer } from "../../host/clock.ts";
import type { Logger } from "../../host/log.ts";
import type { Store } from "../../store/store.ts";
import { messageOf } from "../../value/failure.ts";

/** A pass that finds nothing to do is one indexed query, so it can be frequent, and the size limit tight. */
const BUSY_PASS_MS = 100;
const IDLE_PASS_MS = 2000;
/** The share of its limit from which a store counts as busy even while nothing arrives. */
const NEARLY_FULL = 0.8;
/** The watchdog sees only the event loop. Passes never stop, so they are what notices a disk that hangs. */
const STALL_MS = 10_000;

export function startRetention(
  store: Store,
  config: MasterConfig,
  clock: Clock,
  log: Logger,
  isOurs: () => boolean,
): Timer {
  let isStopped = false;
  let lastBytes = 0;
  let timer = clock.after(0, pass);

  /** Resolves to the pause before the next pass. */
  async function prune(): Promise<number> {
    if (!isOurs()) return IDLE_PASS_MS;
    const { keep_jobs_seconds, keep_jobs_bytes } = config;
    const finishedBefore = keep_jobs_seconds === 0 ? 0 : clock.wallMs() - keep_jobs_seconds * 1000;
    const [removed, bytes] = await Promise.all([
      store.prune({ finishedBefore, bytesMax: keep_jobs_bytes }),
      store.sizeBytes(),
    ]);
    const isChanging = bytes !== lastBytes;
    lastBytes = bytes;
    if (removed > 0) return 0;
    return isChanging || bytes > NEARLY_FULL * keep_jobs_bytes ? BUSY_PASS_MS : IDLE_PASS_MS;
  }

  async function pass() {
    const stall = clock.after(STALL_MS, () =>
      log.error(`The store has not answered for ${STALL_MS / 1000} s. Jobs and returns wait for it. Check its disk.`),
    );
    const pauseMs = await prune().catch((error) => {
      if (isOurs()) log.error(`Cannot remove old jobs from the store: ${messageOf(error)}`);
      return IDLE_PASS_MS;
    });
    stall.cancel();
    if (!isStopped) timer = clock.after(pauseMs, pass);
  }
  return {
    cancel() {
      isStopped = true;
      timer.cancel();
    },
  };
}
