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
  /** The least pause between two readings of a master's trees, which `saltbox status` compares. */
  treeSurveyMs: 2 * SECOND,
  /** For a large tree, the pause is this many times the reading, and under a minute. */
  treeSurveyRest: 30,
  /** How often a master compares its clock with the database's. */
  clockSurveyMs: 30 * SECOND,
  /** A greater difference is warned of. */
  clockSkewMsMax: 2 * SECOND,
  /** For this long, a Salt minion's event that one master has fired is expected at the others too. */
  saltCopyMs: 15 * SECOND,
  /** Such events that a master remembers. Past that, the oldest may count twice. */
  saltCopiesMax: 50_000,
  /** How long a move waits for the master that has the host's link to answer. */
  moveLookMs: 10 * SECOND,
  /** How long changes stay in the feed. A master that falls further behind loads everything again. */
  feedKeepMs: 2 * MINUTE,
  /** Larger arguments are left out of the feed, and read from the job's row. */
  feedCallBytesMax: 64 * KiB,
  /** Live output goes to the other masters only while fewer writes than this wait. */
  feedOutputWritesMax: 256,
  /** How often a write is decided again because another master's came first. */
  staleTriesMax: 20,
};
