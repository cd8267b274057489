import { MiB, SECOND } from "./units.ts";

export default {
  // Other users

  /** The arguments of a call that the master holds against permissions, which it has to decode. */
  checkedCallBytesMax: 4 * MiB,
  /** Logins of one user. A further one ends the oldest. */
  sessionsPerUserMax: 1000,
  /** API tokens in all. A further one is refused. */
  apiTokensMax: 1000,
  /** A stream follows a change of its user's rights within this time. */
  rightsCheckMs: 1 * SECOND,
};
