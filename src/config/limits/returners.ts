import { KiB, MiB, SECOND } from "./units.ts";

export default {
  // Returners

  /** Processes that one returner has at once. Each returner has its own, so one that hangs holds up no other. */
  returnerProcessesMax: 2,
  /** Outcomes that wait for one returner, each with an open file. A further one is logged, and not passed to it. */
  returnerQueueMax: 100,
  /** The memory that those may hold in all: their arguments, and the returns that are not in the spool. */
  returnerQueueBytesMax: 16 * MiB,
  /** The names of a job's returners, together. */
  returnerNamesBytesMax: KiB,
  /** How long a returner waits for the pillar, before it does without the settings there. */
  returnerPillarMsMax: 10 * SECOND,
  /** A longer syslog message goes without its return. It fits the default buffer of a local socket. */
  syslogMessageBytesMax: 64 * KiB,
};
