import { MiB, SECOND } from "./units.ts";

export default {
  // The reactor
  /** Events that wait for one reaction file. Past it, a sender is refused, and the master's own events get no reaction. */
  reactorEventsMax: 50_000,
  /** The size of those events. */
  reactorBytesMax: 256 * MiB,
  /** How many of them may be from one minion. */
  reactorMinionEventsMax: 2000,
  /** The size of those from one minion. */
  reactorMinionBytesMax: 16 * MiB,
  /** Worker processes that render reactions. A file uses one at a time, so this many slow files delay the others. */
  reactorWorkersMax: 16,
  /** All the time for rendering one file for one event. It is below `workerMsMax`, so that the error can name its line. */
  reactionMsMax: 60 * SECOND,
  /** Reactions that one file may give for one event. */
  reactionsMax: 10_000,
  /** Tries at starting a reaction's job while the master cannot, as on a full disk. The pause doubles from a second. */
  reactionTriesMax: 12,
  /** How often a cluster's leader tells the other masters which queues are full, while any is. */
  reactorFullTellMs: SECOND / 2,
  /** How long `jobs.master` waits for another master to say which steps its runners are at. */
  runnerStepsMsMax: 2 * SECOND,
  /** The reactor logs the same error at most once in this time. */
  reactorRepeatMs: 10 * SECOND,
};
