import { KiB, MINUTE, MiB, SECOND } from "./units.ts";

const DAY = 24 * 60 * MINUTE;

export default {
  // Join tokens

  /** The longest life that a token can be given. */
  tokenMsMax: 365 * DAY,
  /** A token is listed for this long after its expiry, and then removed when another is made. */
  tokenKeptMs: 7 * DAY,
  /** Tokens in the store. Those that can no longer be used make room; past that, a further one is refused. */
  tokensMax: 20_000,
  /** The labels of one token. */
  tokenLabelsBytesMax: 4 * KiB,

  // Clones

  /** How long a link has to answer when its own host opens another. Past that, the new one replaces it. */
  ownLinkProbeMs: 2 * SECOND,
  /** When the other link is from elsewhere, it has one heartbeat longer, up to this. */
  linkProbeMsMax: 10 * SECOND,
  /** A known clone is refused for this long after the link closed, so that a restart does not lose a host its place. */
  cloneTakeoverMs: 10 * SECOND,
  /** A clone is shown for this long after its last attempt. */
  cloneShownMs: 30 * SECOND,
  /** The clones of one id that are named and remembered. Further ones are refused all the same. */
  clonesNamedMax: 16,

  // Doctor

  /** One look-up, connection or question to a daemon or a disk. Past that, the check is a fault. */
  doctorWaitMs: 5 * SECOND,
  /** Less free disk than this is a fault. */
  doctorDiskBytesMin: 16 * MiB,
  /** Less than this is a warning. */
  doctorDiskBytesLow: 256 * MiB,
  /** A clock that is further from the master's is a fault. */
  doctorSkewMsMax: 30 * SECOND,
};
