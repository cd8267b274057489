// What a function or state is handed. Nothing reaches it through globals.
import type { MinionConfig } from "../config/minion.ts";
import type { FileSource } from "../files/source.ts";
import type { Logger } from "../host/log.ts";

import type { Dict } from "../value/value.ts";
import type { BlockingMaster } from "../wire/blocking-master.ts";
import type { Requester } from "../wire/requester.ts";
import type { FunctionDefinition } from "./function.ts";
import type { StateDefinition } from "./state.ts";

/** `cmd.run` uses a shell for the first two only. */
export type Caller = "command" | "state" | "template";

export interface Registry {
  findFunction(name: string): FunctionDefinition | undefined;
  findState(name: string): StateDefinition | undefined;
  hasModule(name: string): boolean;
  /** These load every module: they are for `sys.*` and for suggestions. */
  functionNames(): string[];
  stateNames(): string[];
}

export interface PillarRequest {
  readonly saltenv?: string | undefined;
  readonly pillarenv?: string | undefined;
  /** Merged over the compiled pillar, and visible to its templates. A pillar with an override is never cached. */
  readonly override?: Dict | undefined;
}

/** What a job tells the outside while it runs. */
export interface JobReporter {
  readonly jid: string;
  /** Whether `output` is wanted, as when an operator is watching with `--follow`. */
  readonly isFollowed: boolean;
  /** Non-zero marks the job as failed. */
  retcode: number;
  /** Whether its states ran dry. Unset until it has begun on a tree of states. */
  isDryRun?: boolean;
  /** Live text, for `--follow` and for the report of a command that is cut off. It may be dropped. */
  output(text: string): void;
  /** Notes the state that is running, for a job whose current step can be asked for. */
  readonly stateStarted?: ((tag: string) => void) | undefined;
  /** Journals one finished state, so that it is still reported if the job dies. */
  stateFinished(tag: string, result: Dict): void;
}

/** A job that nobody follows and that keeps no journal. */
export const silentJob = (jid: string): JobReporter => ({
  jid,
  isFollowed: false,
  retcode: 0,
  output: () => undefined,
  stateFinished: () => undefined,
});

/** Where a job's data comes from: the master through the minion, or local folders. */
export interface Site {
  /** Each call starts a new snapshot. */
  openFiles(): FileSource;
  /** The pillar that was last compiled, compiling it if there is none. Throws on any pillar error. */
  cachedPillar(context: Context): Dict;
  /** Compiles afresh. A request for nothing but the defaults also replaces the cached pillar. Throws on any pillar error. */
  compilePillar(context: Context, request: PillarRequest): Dict;
  /** Makes changed grains known to the minion and the master, if they are there. */
  publishGrains(grains: Dict): void;
  /** The configuration for a state run: the minion's, with what the master dictates (`state_top`, `nodegroups`...). */
  stateConfig(config: MinionConfig): MinionConfig;
  /** The attributes that the operator set for this minion on the master. Empty when there is no master. */
  labels(): Dict;
  /** Undefined when there is no master (`--local`). */
  readonly master: Requester | undefined;
  /** Only on the master itself: the way to start jobs and to see the whole fleet. */
  readonly operator?: BlockingMaster | undefined;
}

/**
 * Functions are synchronous: they run in a job process, where waiting blocks nobody else.
 * A context is plain data, so a state run derives its own with `{ ...context, pillar, files, config }`.
 */
export interface Context {
  readonly config: MinionConfig;
  readonly grains: Dict;
  /** Lazy, since most commands never read the pillar. */
  readonly pillar: () => Dict;
  readonly files: FileSource;
  readonly caller: Caller;
  /** From a state's `runas`: the user for each command that names none. */
  readonly runas?: string | undefined;
  readonly registry: Registry;
  readonly site: Site;
  readonly job: JobReporter;
  readonly log: Logger;
}
