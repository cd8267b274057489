// Every size and deadline, with its unit and reason. docs/limits.md is generated from this file.
const KiB = 1024;
const MiB = 1024 * KiB;
const SECOND = 1000;
const MINUTE = 60 * SECOND;

export const limits = {
  // Messages

  /** The largest return, argument list or pillar. A daemon holds one body of this size at a time. */
  bodyBytesMax: 256 * MiB,
  /** A body up to this size rides with its message; a larger one waits for credit. */
  inlineBodyBytesMax: 16 * KiB,
  /** One piece of a large body: small enough that heartbeats get through a slow link. */
  chunkBytes: 64 * KiB,
  /** A lost master or minion is waited for this long before a request fails. */
  requestMsMax: 2 * MINUTE,

  // Commands

  /** The most that is kept of one output stream of a command. */
  commandOutputBytesMax: 128 * MiB,
  /** Between SIGTERM and SIGKILL for a command that has to stop: time to remove its lock and temporary files. */
  commandStopMsMax: 2 * SECOND,
  /** After a command exits, output from a child that it left behind, such as `tee`, is read for this long. */
  commandLingerMsMax: 100,
  /** A login profile, or a query to a system tool such as `systemctl` or `rpm`, that takes longer is stuck. */
  systemQueryMsMax: 1 * MINUTE,
  /** Grains wait this long for DNS when /etc/hosts lacks the host's name, then go on with the bare name. */
  hostLookupMsMax: 2 * SECOND,

  // Rendering

  /** The largest configuration, SLS, pillar or template file. */
  sourceBytesMax: 32 * MiB,
  /** Processor time for one template with all that it imports. Waiting for a command does not count. */
  renderCpuMsMax: 20 * SECOND,
  /** All the time for one template, the functions that it calls included. */
  renderMsMax: 15 * MINUTE,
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
  templateTextLengthMax: 128 * MiB,
  /** The largest integer that a template computes: several times what Python agrees to print. */
  templateIntegerBitsMax: 65_536,
  /** What the aliases of one YAML document may stand for. A few nested ones can otherwise mean gigabytes. */
  yamlAliasBytesMax: 64 * MiB,

  // Files and pillar

  /** File content in one reply from the master. */
  fileBatchBytes: 1 * MiB,
  /** Paths in one request to the file server, which bounds the work that one request can cause. */
  filePathsMax: 4096,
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
};

export type Limits = typeof limits;
