// How a state is declared. It observes, then plans; only the engine reads `test` and applies the steps.
import type { ArgTable, ArgValues } from "../value/arg.ts";
import type { Dict, Value } from "../value/value.ts";
import { bind } from "./bind.ts";
import type { Context } from "./context.ts";
import type { Step, StepResult } from "./steps.ts";

export interface StateContext extends Context {
  /** The state's ID, its SLS (if any) and its environment. */
  readonly id: string;
  readonly sls: string | undefined;
  readonly saltenv: string;
  /** Whether a `watch` or `listen` requisite saw changes. Only states declared `reacts` are ever triggered. */
  readonly triggered: boolean;
  /** The tags of the states that triggered it. */
  readonly triggers: readonly string[];
  /** The `note` of each earlier state of the run that left one. */
  readonly notes: readonly Dict[];
  /** The states under its `require`, and those that name it in `require_in`. */
  readonly required: readonly RequiredState[];
  /** For a state declared `looksAhead`: the states that come after it, in order. */
  readonly upcoming?: readonly RequiredState[] | undefined;
}

export interface RequiredState {
  readonly module: string;
  readonly fun: string;
  readonly name: string;
  readonly saltenv: string | undefined;
  /** As they were written, global ones included. */
  readonly args: Dict;
}

export interface Outcome {
  /** Null in a dry run, for a change that is pending. */
  readonly result: boolean | null;
  readonly comment: string;
  readonly changes: Dict;
  /** What the state fetched, as opposed to changed. */
  readonly data?: Value | undefined;
  /** The job that the state started. */
  readonly jid?: string | undefined;
  /** Takes the place of the plan's `note`. */
  readonly note?: Dict | undefined;
}

interface Remarks {
  /** Takes the place of the state's name in the report. */
  readonly name?: Value | undefined;
  /** Its changes do not do what a reaction would, so a `watch` still triggers one. */
  readonly stillReacts?: boolean;
  readonly warnings?: readonly string[];
  /** Data for the later states of the run, dry or real. */
  readonly note?: Dict;
}

export type Plan = Remarks &
  (
    | { readonly kind: "unchanged"; readonly comment: string }
    | { readonly kind: "refused"; readonly comment: string }
    /** A prerequisite is missing that an earlier state may yet provide: pending in a dry run, failed in a real one. */
    | { readonly kind: "blocked"; readonly comment: string; readonly changes: Dict }
    | {
        readonly kind: "change";
        readonly steps: readonly Step[];
        /** What a dry run reports. */
        readonly predicted: Outcome;
        /** What a real run reports, given one result for each step. Not called if a step throws. */
        readonly applied: (results: readonly StepResult[]) => Outcome;
        /** Steps that the user declared harmless. A dry run applies them, and reports that in place of `predicted`. */
        readonly rehearsal?:
          | { readonly steps: readonly Step[]; readonly applied: (results: readonly StepResult[]) => Outcome }
          | undefined;
      }
  );

export const unchanged = (comment: string): Plan => ({ kind: "unchanged", comment });
export const refuse = (comment: string): Plan => ({ kind: "refused", comment });
export const blocked = (comment: string, changes: Dict = new Map()): Plan => ({ kind: "blocked", comment, changes });

/** The usual change, whose report is known before its steps run. */
export const change = (steps: readonly Step[], changes: Dict, comments: { pending: string; done: string }): Plan => ({
  kind: "change",
  steps,
  predicted: { result: null, comment: comments.pending, changes },
  applied: () => ({ result: true, comment: comments.done, changes }),
});

interface StateDescription<Table extends ArgTable = ArgTable> {
  readonly doc: string;
  /** A declared argument takes the place of the global one of that name, such as `check_cmd` or `runas`. */
  readonly args: Table;
  /** Salt's `mod_watch`: the state is planned again with `context.triggered` when a watched state changed. */
  readonly reacts?: boolean;
  /** It only changes the text of a file that exists, so it cannot provide what another such state misses. */
  readonly onlyEdits?: boolean;
  /** What it means depends on the states after it, so it gets `context.upcoming`. */
  readonly looksAhead?: boolean;
  /** Salt honours more arguments than this declares, so an undeclared one fails the state instead of warning. */
  readonly refusesStrays?: boolean;
  /** For a state with an `extra` argument: whether an undeclared one is meant. If not, it draws a warning. */
  readonly expectsExtra?: (name: string, keywords: Dict) => boolean;
}

export interface StateDefinition extends StateDescription {
  /** Reads the host and decides. It changes nothing. */
  prepare(keywords: Dict, context: StateContext): Plan;
}

export function defineState<const Table extends ArgTable, Found>(
  declaration: StateDescription<Table> & {
    /**
     * May read anything, and must write nothing. It throws `Missing` for a prerequisite that is not there: that fails
     * the state, except in a dry run in which an earlier state is pending.
     */
    observe(args: ArgValues<Table>, context: StateContext): Found;
    /** Pure. */
    plan(args: ArgValues<Table>, found: Found): Plan;
  },
): StateDefinition {
  return {
    ...declaration,
    prepare(keywords, context) {
      const args = bind(declaration.args, [], keywords);
      return declaration.plan(args, declaration.observe(args, context));
    },
  };
}
