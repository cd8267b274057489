import { KiB, MINUTE } from "./units.ts";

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
};
