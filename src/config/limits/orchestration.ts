import { KiB, MINUTE, MiB } from "./units.ts";

export default {
  // Orchestration

  /** The hosts' returns that one step repeats in its changes. Further ones are judged by their return codes. */
  stepReturnsBytesMax: 32 * MiB,
  /** A return up to this size is repeated even then, since the note in its place would be no shorter. */
  stepSmallReturnBytes: 1 * KiB,
  /** The default `timeout` of a `salt.state` step that restarts its hosts. */
  rebootMsMax: 5 * MINUTE,
  /** The most that a function or state gets back from one request that it waits for, such as all the returns of a job. */
  blockingAnswerBytesMax: 512 * MiB,
};
