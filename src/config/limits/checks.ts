import { MiB, SECOND } from "./units.ts";

export default {
  // Checking a Salt installation, and comparing highstates

  /** A larger file of Salt's minion cache or job cache is reported, and not read. */
  saltCacheFileBytesMax: 64 * MiB,
  /** How many entries of Salt's job cache `migrate check` reads. */
  saltJobsReadMax: 100_000,
  /** A template may take this long in `migrate check`, where it waits for nothing. */
  checkRenderMsMax: 20 * SECOND,
  /** How long `migrate compare` waits for each answer from salt-call. One of them is a whole compile. */
  saltAnswerMsMax: 900 * SECOND,
  /** A Salt minion that confirms no job of `migrate compare` for this long is given up. */
  compareReceiptMsMax: 60 * SECOND,
  /** Hosts that `migrate compare` works on at a time. */
  comparesAtOnceMax: 10,
  /** `migrate compare` shows this many characters of a value, around its first difference. */
  comparedCharactersMax: 300,
};
