import { SECOND } from "./units.ts";

export default {
  // Moving a minion from Salt

  /** Hosts that one `migrate` runner may work on at a time. */
  movesAtOnceMax: 100,
  /** How often a move asks whether a host's link has come or gone. */
  movePollMs: SECOND / 4,
  /** How often a moved minion looks for a running salt-minion. Salt takes longer than this to start its schedule. */
  standbyPollMs: SECOND / 2,
  /** A daemon that no service manager runs must have ended this long after it is told to. */
  moveStopMsMax: 30 * SECOND,
};
