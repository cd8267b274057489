// What the `state` functions do around their own work: the lock, the snapshot and the return code.
import type { Context } from "../../declare/context.ts";
import { compileFnmatch } from "../../formats/fnmatch.ts";
import type { Chunk } from "../../state/compile/chunks.ts";
import { compile } from "../../state/compile/compile.ts";
import type { High } from "../../state/compile/high.ts";
import { Loader } from "../../state/compile/loader.ts";
import { matchTop } from "../../state/compile/top.ts";
import { disabledPatterns } from "../../state/disabled.ts";
import { Busy, inTurn } from "../../state/lock.ts";
import { nowhere, problemText } from "../../state/problems.ts";
import { Runner } from "../../state/run/runner.ts";
import { PillarFailure, Session, type SessionRequest } from "../../state/session.ts";
import { type Dict, dict, isDict, isTruthy, type Value } from "../../value/value.ts";
import { deliverTo } from "../extensions/deliver.ts";
import { KINDS } from "../extensions/folder.ts";
import { queue } from "./args.ts";

/** Salt's. */
const RETCODES = { compileError: 1, stateFailed: 2, pillarError: 5 };

export interface RunRequest extends SessionRequest {
  readonly queue: number | undefined;
  readonly concurrent: boolean;
  readonly state_events?: boolean | undefined;
  readonly mock?: boolean;
  readonly terse?: boolean;
  readonly exclude?: readonly Value[];
}

/** Errors in the tree take the place of the function's return, as a list of messages. */
export function withSession(
  context: Context,
  request: SessionRequest,
  settings: Dict,
  work: (session: Session) => Value,
): Value {
  let session: Session;
  try {
    session = new Session(context, request, settings);
  } catch (error) {
    if (!(error instanceof PillarFailure)) throw error;
    context.job.retcode = RETCODES.pillarError;
    return ["The pillar failed to compile, so no state was rendered:", error.message];
  }
  const value = work(session);
  for (const warning of session.problems.of("warning")) context.log.warning(problemText(warning));
  if (isSound(session)) return value;
  context.job.retcode = RETCODES.compileError;
  return session.problems.of("error").map(problemText);
}

export const isSound = ({ problems }: Session): boolean => problems.of("error").length === 0;

/** As `withSession`, in this host's turn, for work that returns the results of states. */
export function withRun(
  fun: string,
  context: Context,
  request: RunRequest,
  settings: Dict,
  work: (session: Session) => Dict | null,
): Value {
  const { config, job } = context;
  const aheadMax = request.queue ?? queue.read("state_queue", config.state_queue) ?? 0;
  const entrant = { fun, jid: job.jid, aheadMax, isConcurrent: request.concurrent };
  const allSettings = new Map([...settings, ...dict({ state_events: request.state_events })]);
  try {
    const value = inTurn(config.data_dir, entrant, () => withSession(context, request, allSettings, work));
    if (!isDict(value)) return value;
    const results = [...value].filter((entry): entry is [Value, Dict] => isDict(entry[1]));
    // As in Salt, a run with no states at all counts as failed.
    const hasFailed = results.length === 0 || results.some(([, result]) => result.get("result") === false);
    if (hasFailed) job.retcode = RETCODES.stateFailed;
    const isNotable = (result: Dict) => result.get("result") !== true || isTruthy(result.get("changes"));
    return request.terse ? new Map(results.filter(([, result]) => isNotable(result))) : value;
  } catch (error) {
    if (!(error instanceof Busy)) throw error;
    job.retcode = RETCODES.compileError;
    return [...error.runs];
  }
}

/** The functions that take SLS names read `base`, unless an argument or the configuration names an environment. */
export const oneEnvironment = ({ config }: Context): Dict => dict({ saltenv: config.saltenv ?? "base" });

export const loaderFor = ({ context, problems }: Session): Loader => new Loader(context, problems);

/** The top file says which environments' extensions to deliver, and their grains may then change what it says. */
export function matchWithExtensions(session: Session): Map<string, string[]> {
  const match = () => matchTop(session.context, session.problems);
  const matches = match();
  if (!session.context.config.autoload_dynamic_modules || !isSound(session)) return matches;
  if (!deliverTo(session, matches.keys(), KINDS)) return matches;
  const fresh = match();
  const isNew = (saltenv: string) => saltenv !== "base" && !matches.has(saltenv);
  if (isSound(session) && fresh.keys().some(isNew)) deliverTo(session, fresh.keys(), KINDS);
  return fresh;
}

export const loadSls = (session: Session, names: readonly string[]): High =>
  loaderFor(session).loadNames(new Map([[session.context.config.saltenv ?? "base", names]]));

/** Undefined if the tree has errors. One that did not load whole is not compiled, since more errors would follow. */
export function compileSound(session: Session, high: High): Chunk[] | undefined {
  const chunks = isSound(session) ? compile(high, session.problems) : undefined;
  return isSound(session) ? chunks : undefined;
}

export function runHigh(session: Session, high: High, { exclude = [], mock }: RunRequest): Dict | null {
  high.exclusions.push(...exclude);
  const chunks = compileSound(session, high);
  return chunks ? new Runner(chunks, session, mock).runAll() : null;
}

/** Records an error for each name that `state.disable` has switched off. */
export function refuseDisabled({ context, problems }: Session, names: readonly string[]): void {
  for (const pattern of disabledPatterns(context.grains)) {
    for (const name of names.filter(compileFnmatch(pattern))) {
      const message = `'${name}' is disabled on this host. To allow it, run: state.enable '${pattern}'`;
      problems.error("structure", message, nowhere);
    }
  }
}
