import { MINUTE, MiB, SECOND } from "./units.ts";

export default {
  // Beacons

  /** Beacons that a minion runs. Each `inotify` beacon takes one of the kernel's 128 instances for a user. */
  beaconsMax: 100,
  /** Events that one beacon may send at once. Past that, those over its rate are dropped and counted. */
  beaconBurstMax: 500,
  /** The rate of one beacon, in events a second. */
  beaconEventsPerSecond: 20,
  /** Events that wait in the minion's memory for the master. Past it, the oldest are dropped and counted. */
  beaconQueueMax: 1000,
  /** The size of those events together. */
  beaconQueueBytesMax: 8 * MiB,
  /** Between tries to send an event that the master could not take. A new link tries at once. */
  beaconRetryMs: 5 * SECOND,
  /** Dropped events are logged at once, and then as a count this often. */
  beaconDropLogMs: 10 * SECOND,
  /** Changes to files are sent once there has been none for this long, so that one edit is one event. */
  beaconSettleMs: 50,
  /** The longest that a change waits for that, or for its writer to close the file. */
  beaconSettleMsMax: 400,
  /** Folders that one `inotify` beacon watches. */
  beaconWatchesMax: 65_536,
  /** A command that a reading runs, such as `systemctl`, is ended after this long. */
  beaconReadingMsMax: 5 * SECOND,
  /** A beacon whose readings took longer than this rests ten times as long as they took, to leave the others time. */
  beaconSlowMs: 2 * SECOND,
  /** The beacons' process shows this often that it is alive. */
  beaconHeartbeatMs: 5 * SECOND,
  /** It is replaced after a silence this long. */
  beaconSilenceMsMax: 15 * SECOND,
  /** A beacon in whose work that process hung is left out for this long. */
  beaconPauseMs: 5 * MINUTE,
  /** The wait before a new process doubles, up to this, while they keep ending. */
  beaconRestartMsMax: 30 * SECOND,
};
