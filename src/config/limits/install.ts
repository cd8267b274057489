import { KiB, SECOND } from "./units.ts";

export default {
  // Installing

  /** How long systemd gives a daemon to become ready, which includes migrating a large store. */
  serviceStartMsMax: 300 * SECOND,
  /** Any other program that an install runs: a question to systemd, a stop, or the trial of the copied binary. */
  installCommandMsMax: 60 * SECOND,
  /** A file or an input that holds a join token. */
  tokenInputBytesMax: 4 * KiB,
  /** The wait for that input, long enough to paste it at a terminal. */
  tokenInputMsMax: 120 * SECOND,
};
