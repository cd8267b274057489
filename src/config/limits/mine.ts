import { KiB, MINUTE, MiB, SECOND } from "./units.ts";

export default {
  // Mine and peers

  /** One minion's data in the mine. A function that would pass it is left out, and logged. */
  mineBytesMax: 2 * MiB,
  /** One minion's functions in the mine, and the functions that one `mine.get` may name. */
  mineFunctionsMax: 128,
  /** An update that finds the last one still running tries again after this time. */
  mineRetryMs: 2 * SECOND,
  /** One answer to `mine.get` or `publish.*`. A larger one is refused. */
  askedAnswerBytesMax: 32 * MiB,
  /** A minion's request with its target and arguments, or the names and `allow_tgt` of its mine functions. */
  askedRequestBytesMax: 64 * KiB,
  /** One step of matching a minion's target. Past that, the worker is killed and the request fails. */
  askedTargetMsMax: 5 * SECOND,
  /** A target that took too long is refused untried for this time. */
  askedTargetBanMs: 1 * MINUTE,
  /** How long a minion's target waits for pillar to be compiled. The minion then asks again. */
  askedPillarMsMax: 30 * SECOND,
  /** A pillar that failed, or found no room in memory, is not compiled for minions' targets again within this time. */
  askedPillarRetryMs: 10 * MINUTE,
  /** Jobs that one minion has published and that still run. A further one is refused. */
  peerOpenJobsMax: 16,
  /** An argument that is longer, as text, fits no pattern in `peer` or `peer_run`. */
  permittedArgumentLengthMax: 1024,
  /** Minions whose grains or mine an operator reads from the master in one request. */
  cacheIdsMax: 128,
};
