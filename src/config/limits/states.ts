import { MINUTE, MiB, SECOND } from "./units.ts";

export default {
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
