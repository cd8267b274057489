import { KiB, MINUTE, MiB, SECOND } from "./units.ts";

export default {
  // Messages

  /** The largest return, argument list or pillar. */
  bodyBytesMax: 256 * MiB,
  /** Values in one body. Walking or decoding it costs by their number, and real data has far fewer than bytes. */
  bodyValuesMax: 2 ** 24,
  /** A body up to this size rides with its message; a larger one waits for credit. */
  inlineBodyBytesMax: 8 * KiB,
  /** One piece of a large body: small enough that heartbeats get through a slow link. */
  chunkBytes: 64 * KiB,
  /** What one grant of credit covers, and so the most that a ping can find ahead of it. */
  creditBytes: 512 * KiB,
  /** Large bodies that one peer may have on offer. One more closes its link. */
  offersMax: 64,
  /** Large bodies from one peer that hold credit at once, so that a few slow peers cannot take it all. */
  transfersAtOnce: 2,
  /** A transfer that makes no progress for this long closes its link. */
  transferStallMs: 60 * SECOND,
  /** Memory for what had arrived of bodies whose link was cut. One that finds no room starts from nothing. */
  remnantBytesMax: 64 * MiB,
  /** Such a part is dropped when nothing has been added to it for this long. */
  remnantMsMax: 10 * MINUTE,
  /** Messages waiting for one peer. One more closes its link. It covers a full redelivery several times over. */
  linkOutboxMessages: 4096,
  /** Messages read ahead from one peer. Past that, TCP holds the peer back. */
  linkInboxMessages: 32,
  /** From the TCP connection to the minion's hello. A slower connection is closed. */
  handshakeMsMax: 20 * SECOND,
  /** One of several masters has this long to answer before the next is tried. It doubles while none answers. */
  nextMasterMs: 2 * SECOND,
  /** Connections that have not said hello yet. Past that, the oldest is closed. */
  handshakesMax: 16384,
  /** One key's links: its daemon's, and those of `saltbox call` commands while no daemon runs. */
  linksPerMinionMax: 32,
  /** Connections to the join port whose offer has not arrived yet. Past that, the oldest is closed. */
  joinConnectionsMax: 4096,
  /** From the TCP connection to the whole offer. A slower connection is closed. */
  joinMsMax: 10 * SECOND,
  /** The longest pause between attempts to reach the master. Each pause is jittered down by up to half. */
  reconnectMsMax: 4 * SECOND,
  /** How often a minion whose key is pending asks again. */
  joinRetryMs: 1 * SECOND,
  /** A job waits this long for a lost master or minion before its request fails. */
  requestMsMax: 2 * MINUTE,
  /** Requests that one minion may have in progress at the master. The rest are told to try again. */
  requestsAtOnce: 16,

  // Local sockets

  /** Connections to a daemon's local socket. One more is refused. */
  localConnectionsMax: 1024,
  /** A frame that has begun must arrive within this time, or its connection is closed. */
  localReadMsMax: 30 * SECOND,
  /** A client that reads nothing for this long, while we have bytes for it, is dropped. */
  localWriteMsMax: 10 * SECOND,
  /** Events waiting for one listener. Past that, the listener is dropped. */
  listenerBytesMax: 8 * MiB,
  /** A command gives up on a connection whose daemon has answered nothing, not even a probe, for this long. */
  daemonSilenceMsMax: 15 * SECOND,
  /** A command that has lost the master in mid-job waits this long for it to come back. */
  masterReturnMsMax: 5 * MINUTE,
  /** Log lines waiting for a slow stderr. Past that, lines are dropped and counted. */
  logBacklogBytesMax: 1 * MiB,

  // Master

  /** Memory for all bodies on their way in. Senders wait for their share. */
  intakeBytesMax: 12 * MiB,
  /** A larger body is gathered on disk, so that a slow sender holds little memory. */
  memoryBodyBytesMax: 512 * KiB,
  /** Disk for bodies that are being gathered. */
  stagingBytesMax: 2048 * MiB,
  /** Memory for gathered bodies on their way to the store. A larger body goes alone. */
  largeBodiesBytesMax: 32 * MiB,
  /** Large returns that are at the store at once, and so the most that a small write finds ahead of it. */
  storingBytesMax: 6 * MiB,
  /** Bodies that a thread has finished with, before it collects them. */
  garbageBytesMax: 4 * MiB,
  /** Disk that the store sets aside, so that on a full disk it can still open, remove old jobs and delete a key. */
  storeReserveBytes: 8 * MiB,
  /** With less free disk than this, new jobs are refused: what is left is for the returns of those that run. */
  newJobDiskBytesMin: 1 * MiB,
  /** Memory for files and pillar on their way out. */
  repliesBytesMax: 64 * MiB,
  /** Keys waiting for a decision, denied ones included. Further offers are turned away, and try again. */
  pendingKeysMax: 2000,
  /** Keys in any state. */
  keysMax: 200_000,
  /** The grains of one minion, which the master keeps in memory for targeting. */
  grainsBytesMax: 256 * KiB,
  /** Compiled pillar kept in memory for targeting. What does not fit is compiled again when needed. */
  pillarCacheBytesMax: 128 * MiB,
  /** Keys of grains, pillar and labels whose values the master keeps decoded for targets. */
  targetKeysMax: 16,
  /** A larger value is decoded for each target. */
  targetFieldBytesMax: 128,
  /** One event from a minion or an operator. */
  eventBytesMax: 1 * MiB,
  /** Recent events that the master remembers while a runner runs: this much about jobs, and as much again of others. */
  eventHistoryBytesMax: 3 * MiB,
  /** Worker processes of each kind, files and pillar. */
  workersMax: 4,
  /** A worker that takes longer over one request is killed, and the request fails. */
  workerMsMax: 90 * SECOND,
  /** An idle worker ends after this time. */
  workerIdleMs: 60 * SECOND,
  /** And after this time, if another of its kind has worked since. */
  spareWorkerIdleMs: 5 * SECOND,

  // Jobs

  /** Without --deliver-within, a job that has not reached its host this long after it was sent expires. */
  deliverMs: 60 * SECOND,
  /** Without --deliver-within, a job that has waited this long for a free slot on its host expires. */
  startMs: 60 * MINUTE,
  /** The longest --deliver-within, and how long the master waits for an unreachable host's outcome. */
  openJobMsMax: 30 * 24 * 60 * MINUTE,
  /** Unfinished jobs for one host. A further one is skipped for that host. */
  openJobsPerHostMax: 1000,
  /** The arguments of all unfinished jobs, which the master keeps in memory. A further job is refused. */
  openArgumentBytesMax: 512 * MiB,
  /** Jobs that started one another, in one line. A further one is refused. */
  lineageMax: 16,
  /** Unfinished jobs in the master's record that one minion started by itself. It tells of further ones later. */
  ownOpenJobsMax: 128,
  /** The arguments of one such job, with its metadata. */
  ownCallBytesMax: 48 * KiB,
  /** Jobs that a minion holds, with their returns unsent, before it starts no more of its own. A week of minutes. */
  ownJobsHeldMax: 10_080,
  /** Returns that a minion has sent and that are not yet acknowledged. */
  unacknowledgedMax: 16,
  /** A write that the store or the spool refused is tried again after this time. */
  storeRetryMs: 1 * SECOND,
  /** A job keeps trying to spool its return on a full disk for this long. */
  spoolRetryMsMax: 24 * 60 * MINUTE,
  /** How long a cancellation waits for its note in the journal, before the job is signalled without one. */
  stopNoteMsMax: 1 * SECOND,
  /** Between SIGTERM and SIGKILL for a job that is cancelled. */
  killGraceMs: 2 * SECOND,
  /** A minion remembers a finished job for this long after the last moment at which it could be delivered. */
  tombstoneMs: 60 * MINUTE,
  /** Pieces of live output that a minion sends in one second. The rest are dropped, and the gap is marked. */
  outputPiecesPerSecond: 500,
  /** Pieces of live output that the master keeps for a job until its command begins to watch. */
  earlyOutputPiecesMax: 64,
  /** The end of a job's stderr, and of its command's output, that is kept for the report of its death. */
  stderrTailBytes: 4 * KiB,

  // Backups

  /** A backup waits this long for a store that a master is opening or closing. */
  backupStoreWaitMsMax: 10 * SECOND,
  /** A backup's manifest, and its list of checksums. */
  backupManifestBytesMax: 64 * KiB,
  /** A restore waits this long for a master that is stopping. */
  restoreLockMsMax: 1 * SECOND,
};
