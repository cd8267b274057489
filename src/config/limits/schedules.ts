import { MINUTE, SECOND } from "./units.ts";

export default {
  // Schedules
  /** Scheduled jobs on one daemon. A further one is refused, or logged and left out. */
  schedulesMax: 1000,
  /** The length of a scheduled job's name. */
  scheduleNameLengthMax: 128,
  /** The longest that a scheduler sleeps, and so how late it notices a step of the clock or a suspend. */
  scheduleSleepMsMax: 15 * SECOND,
  /** A clock that is set back by more than this was wrong, and times of day that it has passed come round again. */
  scheduleSetBackMsMax: 180 * MINUTE,
  /** Missed times of `cron` and `when` are counted up to this many. */
  scheduleMissedCountMax: 500,
  /** Skips in a row for one reason that each get a record. Later ones share records. */
  scheduleSkipsSingly: 100,
  /** The time between those shared records. */
  scheduleSkipsSharedMs: 60 * MINUTE,
  /** How long `schedule.*` waits for the daemon. An edit then goes ahead without it. */
  scheduleAskMsMax: 10 * SECOND,
  /** A run that fell due while a cluster had no leader starts at most this late. An older one is recorded as missed. */
  scheduleHandOverMsMax: 120 * SECOND,
  /** Scheduled runs and skips that wait for a cluster's database. */
  scheduleOwedMax: 5000,
};
