// Runs compiled states in order, and collects their results.
import type { Context } from "../../declare/context.ts";
import type { StateDefinition } from "../../declare/state.ts";
import { compileFnmatch } from "../../formats/fnmatch.ts";
import { explain } from "../../value/failure.ts";
import { type Dict, dict, isTruthy } from "../../value/value.ts";
import type { Chunk } from "../compile/chunks.ts";
import { disabledPatterns } from "../disabled.ts";
import { type Dangling, Graph } from "../graph.ts";
import { CONDITIONS } from "../keywords.ts";
import { located, problemText } from "../problems.ts";
import type { Session } from "../session.ts";
import { stateNameOf, strayArguments, strayArgumentText, unknownStateText } from "../signature.ts";
import { type Turn, type Visitor, type Wait, Walk } from "../walk.ts";
import { sendStateEvent } from "./events.ts";
import { heldByRequisites, watchTriggers } from "./gate.ts";
import { cannotListenText, findListeners, listenErrorOf } from "./listen.ts";
import type { ParallelStates } from "./parallel.ts";
import { Performance, type Task } from "./perform.ts";
import { prefetchSources } from "./prefetch.ts";
import {
  failed,
  hasChanges,
  hidden,
  type Report,
  resultLine,
  resultValue,
  Start,
  succeeded,
  withWarnings,
} from "./result.ts";

/** A warning may quote a value, and which state that belongs to is not known. */
const HIDDEN_WARNING = "A warning is hidden, since this SLS uses no_log. saltbox lint shows it.";

export class Runner implements Visitor {
  /** By tag, in the order in which the states began. */
  private readonly results: Dict = new Map();
  private readonly reports = new Map<Turn, Report>();
  private readonly notes: Dict[] = [];
  private readonly graph: Graph;
  private readonly walk: Walk;
  /** Each goes into the first result of its SLS, which is where a remote operator can see it. */
  private readonly compileWarnings: Map<string | undefined, string[]> = new Map();
  private readonly disabled: readonly string[];
  private parallel: ParallelStates | undefined;
  private hasPending = false;
  private hasPendingBeyondEdits = false;
  private hasFailedHard = false;
  private hasFailedToReload = false;

  constructor(
    chunks: readonly Chunk[],
    private readonly session: Session,
    private readonly isMock = false,
  ) {
    this.graph = new Graph(chunks);
    this.walk = new Walk(this.graph, this);
    this.disabled = disabledPatterns(this.context.grains);
    const withStates = new Set(chunks.map(({ sls }) => sls));
    const withHidden = new Set(chunks.filter(({ isHidden }) => isHidden).map(({ sls }) => sls));
    for (const warning of session.problems.takeWarnings()) {
      const sls = withStates.has(warning.sls) ? warning.sls : chunks[0]?.sls;
      const message = withHidden.has(warning.sls) && warning.place ? HIDDEN_WARNING : warning.message;
      this.compileWarnings.getOrInsert(sls, []).push(problemText({ ...warning, message }));
    }
  }

  private get context(): Context {
    return this.session.context;
  }

  /** Runs every state, and then the listeners, which Salt runs even after `failhard`. */
  runAll(): Dict {
    this.runOnly(this.graph.chunks);
    if (!this.hasFailedToReload) this.runListeners();
    return this.results;
  }

  /** Runs these states and all that they depend on. */
  runOnly(chunks: readonly Chunk[]): Dict {
    if (!this.isMock) prefetchSources(chunks, this.context);
    for (const chunk of chunks) this.walk.reach(chunk);
    this.parallel?.waitForAll();
    for (const unshown of this.compileWarnings.values()) {
      for (const warning of unshown.splice(0)) this.context.log.warning(warning);
    }
    return this.results;
  }

  isStopped(): boolean {
    this.parallel?.collect();
    return this.hasFailedHard || this.hasFailedToReload;
  }

  dangling(turn: Turn, dangling: readonly Dangling[]): void {
    this.settle(turn, failed(dangling.map((one) => this.danglingText(turn.chunk, one)).join("\n")));
  }

  cyclic(turn: Turn, message: string): void {
    this.settle(turn, failed(located(turn.chunk.locate(), message)));
  }

  ready(turn: Turn, waits: readonly Wait[]): void {
    if (waits.length === 0) {
      this.perform(turn, undefined);
      return;
    }
    const settled = waits.map(({ kind, turns }) => ({
      kind,
      targets: turns.map((awaited) => ({ chunk: awaited.chunk, report: this.reportOf(awaited) })),
    }));
    if (this.isStopped()) return;
    const held = heldByRequisites(settled);
    const tags = watchTriggers(settled);
    const required = waits.find(({ kind }) => kind === "require")?.turns.map(({ chunk }) => chunk);
    if (held) this.settle(turn, held);
    else this.perform(turn, tags && { by: "watch", tags }, required);
  }

  /** The turn has begun, but a `parallel` one may still be running. */
  private reportOf(turn: Turn): Report {
    this.parallel?.waitUntil(() => this.reports.has(turn));
    const report = this.reports.get(turn);
    if (!report) throw new Error(`The state ${turn.chunk.tag} has no report`);
    return report;
  }

  private runListeners(): void {
    const { listeners, dangling } = findListeners(this.graph, (chunk) => {
      const report = this.reports.get(this.walk.turnOf(chunk));
      return report !== undefined && hasChanges(report);
    });
    this.hasFailedHard = false;
    for (const chunk of listeners) {
      if (!this.isStopped()) this.perform(this.walk.turnOf(chunk), { by: "listen", tags: [] });
    }
    this.parallel?.waitForAll();
    for (const { holder, ...one } of dangling) {
      const comment = this.danglingText(holder, one);
      // Salt passes over an entry that names no module.
      if (one.reference.module === "id") {
        this.context.log.warning(comment);
        continue;
      }
      const { tag, name } = listenErrorOf(one.reference);
      this.results.set(tag, dict({ name, changes: new Map(), result: false, comment, __run_num__: this.results.size }));
    }
  }

  private danglingText(chunk: Chunk, dangling: Dangling): string {
    return located(chunk.locate(dangling.kind), this.graph.danglingText(dangling, this.session.problems));
  }

  private perform(turn: Turn, trigger: Task["trigger"], required: readonly Chunk[] = []): void {
    const { chunk, isForecast } = turn;
    const { registry, config } = this.context;
    const name = stateNameOf(chunk);
    const definition = registry.findState(name);
    const disabledBy = this.disabled.find((pattern) => compileFnmatch(pattern)(name));
    const refuse = (message: string) => this.settle(turn, failed(located(chunk.locate(), message)));
    if (!definition) refuse(unknownStateText(chunk, registry, this.session.problems));
    else if (disabledBy) refuse(`${name} is disabled on this host. To allow it, run: state.enable '${disabledBy}'`);
    else if (trigger?.by === "listen" && !definition.reacts) refuse(cannotListenText(chunk));
    else if (this.isMock) this.settle(turn, succeeded("Not run, because mock=True."));
    else {
      const mayBeProvidedFor = definition.onlyEdits ? this.hasPendingBeyondEdits : this.hasPending;
      const dryness = { isDry: config.test || isForecast, followsPending: config.test && mayBeProvidedFor };
      // For a state that cannot react, `watch` is `require`.
      const task = { chunk, required, ...dryness, notes: this.notes, trigger: definition.reacts ? trigger : undefined };
      this.performTask(turn, { ...task, upcoming: definition.looksAhead ? this.after(chunk) : [] }, definition);
    }
  }

  private after(chunk: Chunk): Chunk[] {
    const { chunks } = this.graph;
    return chunks.slice(chunks.indexOf(chunk) + 1).filter(({ tag }) => !this.results.has(tag));
  }

  private performTask(turn: Turn, task: Task, definition: StateDefinition): void {
    const { chunk } = task;
    const start = this.begin(turn);
    const finish = (report: Report, parallelMs?: number) => {
      const warnings = strayArguments(chunk, definition).map((key) =>
        located(chunk.locate(key), strayArgumentText(chunk, definition, key, this.session.problems)),
      );
      const reloaded = turn.isForecast ? report : this.reload(chunk, report);
      this.settle(turn, withWarnings(reloaded, warnings), start, parallelMs);
    };
    const performance = new Performance(task, definition, this.context);
    if (turn.isForecast || !isTruthy(chunk.args.get("parallel"))) {
      finish(performance.run());
      return;
    }
    // Conditions are checked here, before later states can change what they look at.
    const held = performance.heldBack();
    if (held) finish(held);
    else this.startParallel(withoutConditions(task, definition), finish);
  }

  private startParallel(task: Task, finish: (report: Report, parallelMs?: number) => void): void {
    const { ParallelStates }: typeof import("./parallel.ts") = require("./parallel.ts");
    this.parallel ??= new ParallelStates();
    try {
      this.parallel.start(task, this.context, ({ report, durationMs }) => finish(report, durationMs));
    } catch (error) {
      finish(failed(`Cannot start a process for the state: ${explain(error)}`));
    }
  }

  /** `reload_modules` needs nothing: modules look at the host on every call. */
  private reload({ args }: Chunk, report: Report): Report {
    try {
      if (isTruthy(args.get("reload_grains"))) this.session.reloadGrains();
      if (isTruthy(args.get("reload_pillar"))) this.session.reloadPillar();
      return report;
    } catch (error) {
      this.hasFailedToReload = true;
      const comment = `${report.comment}\nThe run stops here, because reloading failed: ${explain(error)}`;
      return { ...report, result: false, comment };
    }
  }

  private begin({ chunk, isForecast }: Turn): Start {
    const start = new Start(this.results.size);
    if (isForecast) return start;
    this.results.set(chunk.tag, null);
    this.context.job.stateStarted?.(chunk.tag);
    return start;
  }

  private settle(turn: Turn, report: Report, start = this.begin(turn), parallelMs?: number): void {
    this.reports.set(turn, report);
    if (report.note) this.notes.push(report.note);
    if (turn.isForecast) return;
    const { chunk } = turn;
    const { job, config, registry } = this.context;
    if (report.result === null) {
      this.hasPending = true;
      this.hasPendingBeyondEdits ||= !registry.findState(stateNameOf(chunk))?.onlyEdits;
    }
    const warnings = this.compileWarnings.get(chunk.sls)?.splice(0) ?? [];
    const shown = chunk.isHidden ? hidden(chunk, report) : report;
    const result = resultValue(chunk, withWarnings(shown, warnings), start, parallelMs);
    this.results.set(chunk.tag, result);
    job.stateFinished(chunk.tag, result);
    if (job.isFollowed) job.output(resultLine(chunk, shown));
    sendStateEvent(chunk, result, this.graph.chunks.length, this.context);
    if (report.result === false && !config.test && isTruthy(chunk.args.get("failhard") ?? config.failhard)) {
      this.hasFailedHard = true;
    }
  }
}

function withoutConditions(task: Task, definition: StateDefinition): Task {
  const args = new Map(task.chunk.args);
  for (const key of CONDITIONS) if (!Object.hasOwn(definition.args, key)) args.delete(key);
  return { ...task, chunk: { ...task.chunk, args } };
}
