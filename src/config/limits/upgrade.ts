import { KiB, MINUTE, SECOND } from "./units.ts";

export default {
  // Upgrades

  /** A program's trial, in which it reads the host's configuration, keys and journal. */
  upgradeTrialMsMax: 30 * SECOND,
  /** What is kept of the output of a program that fails its trial or its probation. */
  upgradeOutputBytesMax: 2 * KiB,
  /** A minion on probation that is told to stop is killed after this time. */
  upgradeStopMsMax: 12 * SECOND,
  /** Beyond the probation, how long the job waits for the minion to answer again. */
  upgradeReturnMsMax: 1 * MINUTE,
  /** The longest that the master waits for a host that has left for an upgrade. */
  upgradeAbsenceMsMax: 180 * MINUTE,
  /** After a rollback, schedules start no upgrade for this time. One with `run_on_start` would otherwise never rest. */
  upgradeRetryMs: 10 * MINUTE,
};
