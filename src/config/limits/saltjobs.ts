import { MINUTE, SECOND } from "./units.ts";

export default {
  // Jobs on Salt minions

  /** A minion that has to sign in first may drop a probe. It gets another after this time, then after twice that. */
  saltProbeMs: 2 * SECOND,
  /** The longest pause between two probes, each of which costs the minion a process. */
  saltProbeMsMax: 32 * SECOND,
  /** A minion is first asked about a job after this time. The question costs it as much as a short job. */
  saltFirstQuestionMs: 3 * SECOND,
  /** A command waits this much longer than `-t` for a Salt minion to confirm a job, as with Salt's `gather_job_timeout`. */
  saltConfirmMs: 10 * SECOND,
  /** A minion with `multiprocessing: False` cannot say that it runs a job, so its return is awaited this long. */
  saltUnseenMsMax: 60 * MINUTE,
  /** When a second subscription proves an id, the first must answer a heartbeat in this time, or it is closed. */
  saltContestPingMs: 1 * SECOND,
  /** And it must return a probe in this time. Then the second is a clone's, and gets no jobs. */
  saltContestMs: 10 * SECOND,
  /** A state run whose return finds no free worker in this time is stored without counts. */
  saltCountMsMax: 2 * SECOND,
};
