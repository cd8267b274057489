// Every size and deadline, with its unit and reason. docs/limits.md is generated from this file.
const KiB = 1024;
const MiB = 1024 * KiB;
const SECOND = 1000;
const MINUTE = 60 * SECOND;

export const limits = {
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
  /** Messages waiting for one peer. One more closes its link. It covers a full redelivery several times over. */
  linkOutboxMessages: 4096,
  /** Messages read ahead from one peer. Past that, TCP holds the peer back. */
  linkInboxMessages: 32,
  /** From the TCP connection to the minion's hello. A slower connection is closed. */
  handshakeMsMax: 20 * SECOND,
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
  intakeBytesMax: 8 * MiB,
  /** A larger body is gathered on disk, so that a slow sender holds little memory. */
  memoryBodyBytesMax: 512 * KiB,
  /** Disk for bodies that are being gathered. */
  stagingBytesMax: 2048 * MiB,
  /** Memory for gathered bodies on their way to the store. A larger body goes alone. */
  largeBodiesBytesMax: 32 * MiB,
  /** Large returns that are at the store at once, and so the most that a small write finds ahead of it. */
  storingBytesMax: 2 * MiB,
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
  /** One event from a minion or an operator. */
  eventBytesMax: 1 * MiB,
  /** Worker processes of each kind, files and pillar. */
  workersMax: 4,
  /** A worker that takes longer over one request is killed, and the request fails. */
  workerMsMax: 90 * SECOND,
  /** An idle worker ends after this time. */
  workerIdleMs: 60 * SECOND,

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
  /** Returns that a minion has sent and that are not yet acknowledged. */
  unacknowledgedMax: 16,
  /** A write that the store or the spool refused is tried again after this time. */
  storeRetryMs: 1 * SECOND,
  /** A job keeps trying to spool its return on a full disk for this long. */
  spoolRetryMsMax: 24 * 60 * MINUTE,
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

  // Output

  /** Changed and failed states that the summary of a fleet run lists for one group: about a screenful. */
  summaryLinesMax: 20,
  /** Characters kept of each of those lines, so that a group costs a few kilobytes at most. */
  summaryLineCharsMax: 200,
  /** Hosts that the summary names for one group; the rest are counted. */
  summaryHostsMax: 50,

  // Commands

  /** The most that is kept of one output stream of a command. */
  commandOutputBytesMax: 128 * MiB,
  /** Between SIGTERM and SIGKILL for a command that has to stop: time to remove its lock and temporary files. */
  commandStopMsMax: 2 * SECOND,
  /** After a command exits, output from a child that it left behind, such as `tee`, is read for this long. */
  commandLingerMsMax: 100,
  /** A login profile, or a query to a system tool such as `systemctl` or `rpm`, that takes longer is stuck. */
  systemQueryMsMax: 1 * MINUTE,
  /** One of the system's tools gets this long to make a change, such as installing packages. */
  systemChangeMsMax: 120 * MINUTE,
  /** How long another program may hold the package lock. Unattended upgrades at first boot take several minutes. */
  packageLockMsMax: 15 * MINUTE,
  /** A query that may first have to download a repository's index, as dnf's do. */
  packageQueryMsMax: 15 * MINUTE,
  /** Grains wait this long for DNS when /etc/hosts lacks the host's name, then go on with the bare name. */
  hostLookupMsMax: 2 * SECOND,

  // HTTP and DNS

  /** An HTTP server that sends nothing for this long is given up on, however long the whole request may take. */
  httpSilenceMsMax: 2 * MINUTE,
  /** A response that is kept in memory. A download to a file has the setting `http_max_body` instead. */
  httpBodyBytesMax: 64 * MiB,
  /** Redirects in a row. Real chains have two or three. */
  httpRedirectsMax: 10,
  /** One name lookup, with the retries of its resolver. */
  dnsMsMax: 20 * SECOND,
  /** Trying whether an address that was looked up takes connections. */
  probeMsMax: 2 * SECOND,
  /** The longest wait that `network.connect` or `network.ping` may be given. The kernel gives up sooner. */
  reachMsMax: 5 * MINUTE,
  /** The longest span over which `ps.top` and `ps.cpu_percent` measure. More is likely milliseconds given as seconds. */
  samplingMsMax: 10 * MINUTE,
  /** From `system.reboot` or its kind to the shutdown itself: time for the job's return to be spooled and sent. */
  powerDelayMs: 3 * SECOND,
  /** What a blocking task gets beyond its own deadline, to start up and to report. */
  blockingGraceMs: 10 * SECOND,
  /** The most addresses that are listed for one network: a /12. */
  networkAddressesMax: 2 ** 20,

  // Rendering

  /** The largest configuration, SLS, pillar or template file. */
  sourceBytesMax: 32 * MiB,
  /** Processor time for one template with all that it imports. Waiting for a command does not count. */
  renderCpuMsMax: 20 * SECOND,
  /** All the time for one pillar on the master. It is below `workerMsMax`, so that the error can name its place. */
  pillarMsMax: 80 * SECOND,
  /** How far one template may raise the peak memory of its process. */
  renderMemoryBytesMax: 1024 * MiB,
  /** Macro calls, includes and imports inside one another. Salt runs out of stack at about this depth. */
  templateDepthMax: 256,
  /** Renders started by functions that templates call, inside one another. */
  nestedRendersMax: 32,
  /** Brackets and tags inside one another, so that parsing cannot run out of stack. */
  templateNestingMax: 200,
  /** The longest `range()`, as in Jinja's sandbox. */
  templateRangeMax: 100_000,
  /** The longest list that a template builds, and the most items in a value that it prints. */
  templateItemsMax: 5_000_000,
  /** Characters in a template's output, or in one string that it builds. */
  templateTextLengthMax: 64 * MiB,
  /** The largest integer that a template computes: several times what Python agrees to print. */
  templateIntegerBitsMax: 65_536,
  /** Compiled templates that one process keeps. */
  templatesCachedMax: 1_000,
  /** Decrypting one value with gpg, which otherwise waits for ever on a passphrase or a locked keyring. */
  gpgMsMax: 30 * SECOND,
  /** What the aliases of one YAML document may stand for. A few nested ones can otherwise mean gigabytes. */
  yamlAliasBytesMax: 64 * MiB,
  /** Compiled regular expressions that a process keeps. A tree uses far fewer; targets from users never end. */
  regexCacheEntriesMax: 512,
  /** A template's search that could take more steps than this, some seconds' worth, is first tried in a child process. */
  regexUntriedStepsMax: 1e10,
  /** The time for that trial. */
  regexTrialMsMax: 10 * SECOND,

  // Files and pillar

  /** The most that `file.read` and the searching functions hold of a file on the host. */
  fileReadBytesMax: 128 * MiB,
  /** The built-in zip reader holds one member at a time in memory. A larger one needs the unzip program. */
  zipMemberBytesMax: 1024 * MiB,
  /** A change to the grains file or the extensions waits this long for another job's change to end. */
  changeLockMsMax: 30 * SECOND,
  /** The extension files that one sync delivers, which it holds in memory. */
  extensionBytesMax: 32 * MiB,
  /** Nesting in the data that an extension gives: far above real data, and soon reached by data that holds itself. */
  extensionDepthMax: 100,
  /** File content in one reply from the master. */
  fileBatchBytes: 1 * MiB,
  /** Paths in one request to the file server, which bounds the work that one request can cause. */
  filePathsMax: 4096,
  /** Characters in a path or environment name from a minion: Linux's own limit. */
  pathLengthMax: 4096,
  /** Pillar files that include one another in a chain: far above real use, far below the stack. */
  pillarIncludeDepthMax: 100,
  /** File content in one job of `saltbox cp`. The master holds a job's arguments in memory while it sends them. */
  copyPieceBytes: 4 * MiB,
  /** Paths visited for one listing. Links between folders can multiply a small tree without limit. */
  listEntriesMax: 1_000_000,
  /** File hashes that one process remembers, at about 200 bytes each. */
  hashCacheEntriesMax: 50_000,
  /** The coarsest file times in common use. The hash of a file changed more recently is not remembered. */
  fileTimeGrainMs: 2 * SECOND,
  /** A root folder that is missing just after its parent changed is being swapped, and gets this long to return. */
  rootSwapMsMax: 100,
  /** A minion's cache of served files drops the least recently used beyond this size, and any unused for this long. */
  fileCacheBytesMax: 2048 * MiB,
  fileCacheIdleMsMax: 30 * 24 * 60 * MINUTE,
  /** A cached file used within this time is kept whatever the cache's size, since a job may still need it. */
  fileCacheGraceMs: 60 * MINUTE,
  /** Brackets and `not`s around one word of a compound target: far above real use, far below the stack. */
  targetDepthMax: 100,

  // States

  /** SLS files that include one another in a chain: far above real trees, far below the stack. */
  includeDepthMax: 500,
  /** Misspelt names in one run that get a suggestion. Each costs a pass over every known name. */
  stateSuggestionsMax: 20,
  /** States that one message lists, from a requisite cycle or a set of failed requisites. */
  statesListedMax: 20,
  /** A run with queue=True gives up after waiting this long: enough for a line of slow highstates. */
  stateQueueMsMax: 6 * 60 * MINUTE,
  /** How often a queued run looks for its turn. */
  stateQueueCheckMs: 50,
  /** `parallel` states that run at once, each a process. The next waits for one of them to end. */
  parallelStatesMax: 128,
  /** A `parallel` state is ended after this long, so that a forgotten one cannot hold the run for ever. */
  parallelStateMsMax: 12 * 60 * MINUTE,

  /** A larger file is replaced without a diff, which would swell the return. */
  diffBytesMax: 2 * MiB,
  /** Nor is there a diff for more lines than this, old and new together: its cost grows with their square. */
  diffLinesMax: 40_000,
};

export type Limits = typeof limits;
