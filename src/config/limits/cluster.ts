import { KiB, MINUTE, MiB, SECOND } from "./units.ts";

export default {
  // Clusters

  /** Masters of one cluster. Each makes its own share of a millisecond's jids. */
  clusterMastersMax: 32,
  /** How long a connection to the database may take to open. */
  databaseConnectMs: 5 * SECOND,
  /** How long a statement may take. A write that gets no answer counts as the loss of the database. */
  databaseStatementMs: 1 * MINUTE,
  /** How often a master that has lost the database tries again. */
  databaseRetryMs: SECOND / 2,
  /** How long a command waits for such a master to get it back. */
  databaseWaitMs: 3 * SECOND,
  /** Writes that share one transaction have at most this much in returns and arguments, unless one alone has more. */
  databaseGroupBytesMax: 8 * MiB,
  /** How long a return waits to share a transaction with others of its job that the same master expects. */
  databaseGatherMs: SECOND / 10,
  /** Returns of this size in all wait no longer. It is below `storingBytesMax`, which they count against. */
  databaseGatherBytesMax: 1 * MiB,
  /** How often a master looks for the others' changes unasked. It is the most that a lost notification delays. */
  feedPollMs: SECOND / 2,
  /** How long changes stay in the feed. A master that falls further behind loads everything again. */
  feedKeepMs: 2 * MINUTE,
  /** Larger arguments are left out of the feed, and read from the job's row. */
  feedCallBytesMax: 64 * KiB,
  /** Live output goes to the other masters only while fewer writes than this wait. */
  feedOutputWritesMax: 256,
  /** How often a write is decided again because another master's came first. */
  staleTriesMax: 20,
};
