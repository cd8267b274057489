// The dashboard's JSON routes. Types only, and no imports, so that browser code can use them.
//
// Each is under /saltbox/data/ and needs the login of the REST interface. A GET takes its request as the query, and a
// POST as a JSON body. Times are milliseconds since 1970. Every string may come from a minion, and is only text.

export interface DataRoutes {
  "GET me": Route<None, Me>;
  "GET fleet": Route<FleetQuery, FleetPage>;
  "GET host": Route<{ id: string }, HostDetail>;
  "GET jobs": Route<JobsQuery, JobsPage>;
  "GET job": Route<{ jid: string }, JobDetail>;
  "GET return": Route<{ jid: string; host: string }, HostReturn>;
  "POST preview": Route<Target, Preview>;
  "POST run": Route<RunRequest, Started>;
  "POST cancel": Route<{ jid: string }, { wasOpen: boolean }>;
  /** Runs the job again where it did not succeed. */
  "POST retry": Route<{ jid: string; requestId?: string }, Started>;
  "GET keys": Route<KeysQuery, KeysPage>;
  /** 409 if the id no longer has a key with this state and fingerprint. */
  "POST key": Route<Key & { action: KeyAction }, None>;
  /** Without `host`, the master's. A host is asked with a job, which is why this is a POST. */
  "POST schedules": Route<{ host?: string }, Schedules>;
  /** Server-sent events, each with one message as its `data`. `tag` is a glob that narrows `events`. */
  "GET live": Route<{ tag?: string }, LiveMessage>;
}

interface Route<Request, Response> {
  request: Request;
  response: Response;
}

type None = Record<string, never>;

/** The body with 400, 401 (log in), 403, 404, 409, 413, 429 or 503 (the master does not answer). */
export interface Problem {
  status: number;
  /** The message, as everywhere in the REST interface. */
  return: string;
}

/** Hints for what to offer. The master decides each request. */
export interface Me {
  user: string;
  eauth: string;
  expiresAt?: number | undefined;
  /** The master's version. */
  version: string;
  /** As they are written in the configuration, in YAML. Empty for the master's owner. */
  permissions: string;
  may: {
    run: boolean;
    runRunners: boolean;
    seeAllHosts: boolean;
    /** Without it, only the user's own jobs are listed. */
    readJobs: boolean;
    listKeys: boolean;
    acceptKeys: boolean;
    rejectKeys: boolean;
    deleteKeys: boolean;
    readMasterSchedules: boolean;
  };
}

/** `expected`: it was connected when the master stopped, and still has time to come back. */
export type HostPresence = "connected" | "expected" | "disconnected" | "never";

/** `drifted`: nothing failed, and the run made changes or, as a dry run, found some to make. */
export type Health = "failed" | "drifted" | "clean" | "unknown";

export interface StateCounts {
  total: number;
  failed: number;
  changed: number;
  /** Changes that a dry run would make. */
  pending: number;
  isDryRun: boolean;
}

/** A run that did not compile has a total of 0 and one failure. Its job may have been removed since. */
export interface LastRun extends StateCounts {
  jid: string;
  at: number;
}

export interface FleetQuery {
  /** Words that must all occur, in any case, in the id, version, a label (`role:db`) or a listed grain. */
  search?: string;
  presence?: HostPresence;
  health?: Health;
  /** By id unless given. `health` has the worst first, and `lastRun` the newest. */
  sort?: "id" | "health" | "presence" | "version" | "lastRun";
  offset?: number;
  /** 100 unless given; at most 1,000. */
  limit?: number;
}

/** Which program a host runs as its minion. */
export type HostKind = "salt" | "saltbox";

export interface Host {
  id: string;
  kind: HostKind;
  presence: HostPresence;
  lastSeenAt?: number | undefined;
  closeReason?: string | undefined;
  version?: string | undefined;
  address?: string | undefined;
  labels: Record<string, string>;
  /** Those of `os`, `osrelease`, `cpuarch` and `fqdn` that it has. */
  grains: Record<string, string>;
  health: Health;
  lastRun?: LastRun | undefined;
}

export interface FleetPage {
  hosts: Host[];
  /** How many match the query. */
  matched: number;
  /** These three are of all the hosts that the user sees. */
  total: number;
  byPresence: Record<HostPresence, number>;
  byHealth: Record<Health, number>;
}

/** Its jobs are `GET jobs` with `host`. */
export interface HostDetail extends Host {
  clockSkewMs?: number | undefined;
  /** All of them, as YAML. Only for a user who may run `grains.items` there. */
  allGrains?: Text | undefined;
}

/** `ok` and `failed` are returns, with a return code of 0 or another. The first four are not final. */
export type HostStatus =
  | "queued"
  | "sent"
  | "running"
  | "unreachable"
  | "ok"
  | "failed"
  | "offline"
  | "died"
  | "cancelled"
  | "expired"
  | "skipped";

export type StatusCounts = Partial<Record<HostStatus, number>>;

export type OriginKind = "schedule" | "startup" | "reaction" | "peer";

export interface JobsQuery {
  /** The `next` of the page before. */
  before?: string;
  /** 50 unless given; at most 200. */
  limit?: number;
  /** Text that occurs in the jid, function, target or user. */
  search?: string;
  host?: string;
  /** `failed`: some host has ended other than `ok`. */
  status?: "open" | "failed" | "ok";
  /** `user`: somebody asked for it. */
  origin?: OriginKind | "user";
}

export interface Job {
  jid: string;
  /** A runner's is `runner.NAME`, and its one host is "the master". */
  fun: string;
  /** As on a command line, and cut short if they are long. */
  args: string;
  target: string;
  targetType: string;
  user: string;
  createdAt: number;
  /** When a host's status last changed: its end, unless it is open. */
  changedAt: number;
  isOpen: boolean;
  isCancelled: boolean;
  counts: StatusCounts;
  origin?: { kind: OriginKind; name: string } | undefined;
  parent?: string | undefined;
  retryOf?: string | undefined;
}

export interface JobsPage {
  /** Newest first. */
  jobs: Job[];
  /** Absent at the end. A search looks only so far at a time, so a short or empty page may have one. */
  next?: string | undefined;
}

export interface JobHost {
  id: string;
  status: HostStatus;
  cause?: string | undefined;
  durationMs?: number | undefined;
  states?: StateCounts | undefined;
}

export interface JobNode extends Job {
  children: JobNode[];
}

/** A state of an orchestration. `jids` are those of the children that it started. */
export interface Step {
  id: string;
  fun: string;
  result: StateResult | "running";
  comment: string;
  durationMs?: number | undefined;
  jids: string[];
}

export interface JobDetail extends JobNode {
  /** By id. */
  hosts: JobHost[];
  haltCause?: string | undefined;
  batchSizes?: number[] | undefined;
  /** In run order. While the orchestration runs, there is only the step that it is at. */
  steps: Step[];
  /** Whether the tree has more jobs than are given. */
  isTreeCut: boolean;
}

export interface Text {
  text: string;
  isCut: boolean;
}

export type StateResult = "failed" | "changed" | "pending" | "unchanged";

export interface State {
  id: string;
  /** Such as `file.managed`. */
  fun: string;
  name: string;
  sls?: string | undefined;
  result: StateResult;
  comment: Text;
  /** As YAML, without the diff. */
  changes?: Text | undefined;
  /** A unified diff, or a note such as "New file". */
  diff?: Text | undefined;
  /** After the first state's start. */
  startMs?: number | undefined;
  durationMs?: number | undefined;
  /** The job that a step of an orchestration started. */
  jid?: string | undefined;
}

export interface HostReturn extends JobHost {
  job: Job;
  retcode?: number | undefined;
  startedAt?: number | undefined;
  changedAt: number;
  /** For a state run, in run order. For one that was cut off, those that had finished. */
  results?: State[] | undefined;
  /** How many states are left out for size. Unchanged ones go first. */
  resultsLeftOut: number;
  /** Any other return: text as it is, and the rest as YAML. */
  value?: Text | undefined;
  /** The ends of what a job that was cut off had printed. */
  output?: Text | undefined;
  stderr?: Text | undefined;
}

export interface Target {
  target: string;
  /** `glob` unless given. A list has commas. */
  targetType?:
    | "glob"
    | "pcre"
    | "list"
    | "grain"
    | "grain_pcre"
    | "pillar"
    | "pillar_pcre"
    | "label"
    | "ipcidr"
    | "nodegroup"
    | "compound";
}

export interface Preview {
  /** The first 1,000, by id. */
  hosts: { id: string; isConnected: boolean }[];
  matched: number;
  connected: number;
  warnings: string[];
}

export interface RunRequest extends Target {
  /** A function and its arguments, quoted as for a shell. `runner.NAME ...` runs on the master, with no target. */
  command: string;
  /** Adds `test=True`. It is refused for a function that has no dry run. */
  isDryRun?: boolean;
  /** As for `--batch`: `10`, `25%` or `1,25%`. */
  batch?: string;
  /** With `batch`: no further host starts once this many have failed. */
  failuresMax?: number;
  /** A repeat with the same one, of at most 64 characters, is the same job. */
  requestId?: string;
}

export interface Started {
  /** Absent if no host matched or, for a retry, had failed. */
  jid?: string | undefined;
  warnings: string[];
}

export type KeyState = "pending" | "denied" | "rejected" | "accepted";
export type KeyAction = "accept" | "reject" | "delete";

export interface Key {
  id: string;
  kind: HostKind;
  state: KeyState;
  fingerprint: string;
}

export interface KeysQuery {
  state?: KeyState;
  /** Text that occurs in the id or fingerprint. */
  search?: string;
  offset?: number;
  /** 100 unless given; at most 1,000. */
  limit?: number;
}

export interface KeysPage {
  /** By state, in the order of `KeyState`, then by id. */
  keys: Key[];
  matched: number;
  byState: Record<KeyState, number>;
}

export interface Schedule {
  name: string;
  fun: string;
  /** Its timing options, such as `minutes: 30`. */
  when: string;
  isEnabled: boolean;
  /** Why it cannot run. */
  error?: string | undefined;
  /** All of its options, as YAML. */
  definition: Text;
}

export interface Schedules {
  isEnabled: boolean;
  schedules: Schedule[];
  /** Why there is no answer, as from a host that is not connected. */
  cause?: string | undefined;
}

export interface LiveEvent {
  tag: string;
  at: number;
  /** As YAML. */
  data: Text;
}

export type LiveMessage =
  /** The first message, and then one every `everyMs`, each after the master has answered. Silence means it is lost. */
  | { type: "heartbeat"; everyMs: number }
  /** At most a few a second. */
  | {
      type: "update";
      /** Oldest first. Under load only the newest are kept, and `dropped` counts the rest. */
      events: LiveEvent[];
      dropped: number;
      /** Jobs that are new, or whose counts have changed. */
      jobs: Job[];
      /** What is worth fetching again. `jobs` is there when more changed than are given. */
      stale: ("fleet" | "keys" | "jobs")[];
    }
  /** The last message. With `login`, the user must log in again. */
  | { type: "end"; reason: "master" | "login"; error: string };
