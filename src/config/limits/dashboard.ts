import { KiB, MiB, SECOND } from "./units.ts";

export default {
  // The dashboard

  /** One look through the jobs keeps the store from other work for about this long. */
  overviewSliceMs: 5,
  /** A search of the jobs answers with what it has after this long, and says where to go on. */
  jobSearchMsMax: 500,
  /** Jobs in the tree of one job's page. The oldest of the deepest are left out. */
  jobTreeJobsMax: 500,
  /** A larger return is not shown, and the page names the command that prints it. */
  shownReturnBytesMax: 16 * MiB,
  /** Characters of one diff, comment or value on a page. The rest is cut off. */
  shownTextLengthMax: 256 * KiB,
  /** Characters of all the states of one return. Past that, their texts are cut short. */
  shownStatesLengthMax: 2 * MiB,
  /** States of one return on a page. Unchanged ones are left out first. */
  shownStatesMax: 5000,
  /** The live stream gathers news for this long into one message. */
  liveGatherMs: 400,
  /** Events in one such message. The older ones are counted and dropped. */
  liveEventsMax: 50,
  /** The live stream asks the master, and sends a heartbeat, this often. */
  liveHeartbeatMs: 3 * SECOND,
  /** How long a host, or the master, has to tell the dashboard its schedule. */
  scheduleAnswerMsMax: 8 * SECOND,
};
