import { MINUTE, MiB, SECOND } from "./units.ts";

export default {
  // Other users

  /** The arguments of a call that the master holds against permissions, which it has to decode. */
  checkedCallBytesMax: 5 * MiB,
  /** The calls that one such call may lead to through its arguments. More are refused. */
  checkedCallsMax: 256,
  /** Unfinished jobs of one user who is not the master's owner. A further one is refused. */
  callerOpenJobsMax: 1000,
  /** Logins of one user. A further one ends the oldest. */
  sessionsPerUserMax: 1000,
  /** API tokens in all. A further one is refused. */
  apiTokensMax: 1000,
  /** A stream follows a change of its user's rights within this time. */
  rightsCheckMs: 1 * SECOND,
  /** A change of a local account's groups takes effect within this time. */
  accountCacheMs: 10 * SECOND,
  /** Connections to the socket for other local users. One more is refused. */
  sharedConnectionsMax: 96,
  /** Requests in progress there. One more is told to try again. */
  sharedRequestsMax: 128,
  /** One user may have one part in so many of those connections and requests. */
  sharedParts: 4,
  /** One request there, with room for a piece of `saltbox cp`. A larger one closes its connection. */
  sharedFrameBytesMax: 5 * MiB,

  // The audit log

  /** Entries that wait for the disk. Further ones are dropped, and counted. */
  auditBacklogBytesMax: 8 * MiB,
  /** Full files that are kept beside the current one. */
  auditFilesKept: 4,
  /** The hosts that an entry lists. It has the count of all. */
  auditHostsMax: 1000,
  /** Longer text in an entry is cut. */
  auditTextLengthMax: 1024,
  /** The use of a token from one address is noted once in this time. Each job names its token besides. */
  auditTokenUseMs: 10 * MINUTE,
};
