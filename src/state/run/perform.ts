// Performs one state whose requisites are met. This is the only place that tells a dry run from a real one.
import type { Context } from "../../declare/context.ts";
import type { Outcome, Plan, StateContext, StateDefinition } from "../../declare/state.ts";
import { applySteps } from "../../declare/steps.ts";
import { ArgumentFailure, explain, Missing } from "../../value/failure.ts";
import { repr } from "../../value/repr.ts";
import type { Dict } from "../../value/value.ts";
import type { Chunk } from "../compile/chunks.ts";
import { located } from "../problems.ts";
import { placeOfComplaint, splitArguments, stateNameOf } from "../signature.ts";
import { Conditions, judgedByCommands } from "./conditions.ts";
import { type Retry, readOptions, readRetry } from "./options.ts";
import { failed, hasChanges, type Report, succeeded, withWarnings } from "./result.ts";
import { innerJob, silenced, withUmask } from "./scope.ts";
import { fillSlots } from "./slots.ts";

export interface Task {
  readonly chunk: Chunk;
  readonly required: readonly Chunk[];
  readonly upcoming: readonly Chunk[];
  readonly isDry: boolean;
  /** An earlier state of this dry run would have changed the host, so what is missing now may not be in a real run. */
  readonly followsPending: boolean;
  readonly notes: readonly Dict[];
  /** After a `watch`, a state reacts if it changed nothing by itself. After a `listen`, it only reacts. */
  readonly trigger?: { readonly by: "watch" | "listen"; readonly tags: readonly string[] } | undefined;
}

export class Performance {
  private readonly context: Context;
  private readonly own: Dict;
  private readonly global: Dict;
  private readonly warnings = new Set<string>();
  private readonly warn = (message: string) => void this.warnings.add(located(this.task.chunk.locate(), message));

  constructor(
    private readonly task: Task,
    private readonly definition: StateDefinition,
    context: Context,
  ) {
    this.context = task.chunk.isHidden ? silenced(context) : context;
    ({ own: this.own, global: this.global } = splitArguments(task.chunk, definition));
  }

  /** Whatever goes wrong fails this state only. */
  run(): Report {
    const retry = readRetry(this.global.get("retry"), this.warn);
    const report = retry && !this.task.isDry ? this.attemptUntil(retry) : this.attempt();
    return withWarnings(report, [...this.warnings]);
  }

  /** The report of a state that its conditions keep from running, or else undefined. */
  heldBack(): Report | undefined {
    const report = this.guarded(() => this.objection(this.context));
    return report && withWarnings(report, [...this.warnings]);
  }

  private attemptUntil({ attempts, until, interval, splay }: Retry): Report {
    const history: string[] = [];
    for (let number = 1; ; number++) {
      const report = this.attempt();
      if (report.result === until || number >= attempts) {
        return { ...report, comment: [...history, report.comment].join("\n") };
      }
      history.push(`Attempt ${number} gave ${repr(report.result)}: ${report.comment}`);
      Bun.sleepSync((interval + Math.random() * splay) * 1000);
    }
  }

  private attempt(): Report {
    return this.guarded(() => {
      const { chunk } = this.task;
      const { runas, umask, saltenv, check_cmd } = readOptions(this.global);
      const context: StateContext = {
        ...this.context,
        runas,
        job: innerJob(this.context.job),
        id: chunk.id,
        sls: chunk.sls,
        saltenv: saltenv ?? chunk.saltenv ?? "base",
        triggered: false,
        triggers: [],
        notes: this.task.notes,
        required: this.task.required,
        upcoming: this.task.upcoming,
      };
      const report = this.objection(context) ?? withUmask(umask, () => this.act(context));
      return judgedByCommands(report, check_cmd, context);
    });
  }

  private objection(context: Context): Report | undefined {
    const objection = new Conditions(this.task.chunk.args, this.global, context, this.warn).objection();
    return objection === undefined ? undefined : succeeded(objection);
  }

  private act(context: StateContext): Report {
    const { trigger } = this.task;
    const args = fillSlots(this.own, context, this.warn);
    const follow = (own: StateContext, plan = this.definition.prepare(args, own)): Report => {
      for (const warning of plan.warnings ?? []) this.warnings.add(warning);
      return { name: plan.name ?? args.get("name"), note: plan.note, ...this.outcome(plan, own) };
    };
    const react = () => follow({ ...context, triggered: true, triggers: trigger?.tags ?? [] });
    if (trigger?.by === "listen") return react();
    const plan = this.definition.prepare(args, context);
    const report = follow(context, plan);
    if (!trigger || (hasChanges(report) && !plan.stillReacts)) return report;
    const reaction = react();
    if (!hasChanges(report)) return reaction;
    const changes = new Map([...report.changes, ...reaction.changes]);
    return { ...reaction, comment: `${report.comment}\n${reaction.comment}`, changes };
  }

  private outcome(plan: Plan, context: StateContext): Outcome {
    const { isDry } = this.task;
    switch (plan.kind) {
      case "unchanged":
        return succeeded(plan.comment);
      case "refused":
        return failed(plan.comment);
      case "blocked":
        return isDry ? { result: null, comment: plan.comment, changes: plan.changes } : failed(plan.comment);
      case "change": {
        const work = isDry ? plan.rehearsal : plan;
        return work ? work.applied(applySteps(work.steps, context)) : plan.predicted;
      }
    }
  }

  private guarded<T>(action: () => T): T | Report {
    try {
      return action();
    } catch (error) {
      if (error instanceof Missing && this.task.followsPending) {
        return { result: null, comment: `${error.message} An earlier state may provide it.`, changes: new Map() };
      }
      if (!(error instanceof ArgumentFailure)) return failed(explain(error));
      const { chunk } = this.task;
      const message = `Wrong arguments for ${stateNameOf(chunk)}: ${error.message}`;
      return failed(located(placeOfComplaint(chunk, error.message), message));
    }
  }
}
